# What `make test` and `make lint` run, besides Rust and Chromium.
channels:
  - conda-forge
dependencies:
  - minio-server=2025.01.20.14.49.07
  - nodejs=24
  - pip=26
  - postgresql=18.6
  - python=3.12
  - shellcheck=0.11
