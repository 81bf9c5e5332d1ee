# What `make test-engines` runs, besides the jars in nessie-suite/pom.xml.
channels:
  - conda-forge
dependencies:
  - maven=3.9
  - openjdk=17
  - trino-server=434
