# What `make test` and `make lint` run, besides Rust and Chromium.
channels:
  - conda-forge
dependencies:
  - pip=26
  - postgresql=18.6
  - python=3.12
  - shellcheck=0.11
