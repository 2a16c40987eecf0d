# What `make test` and `make bench` add to build.yml.
channels: [conda-forge, nodefaults]
dependencies:
  # Servers that the tests start on loopback
  - minio-server=2025.01.20.14.49.07
  - mongodb=8.0.23
  - valkey-server=9.1.0
  # The Python package and the tests
  - astropy-base=8.0.1
  - cmocka=2.0.1
  - cramjam=2.11.0
  - docker-compose=5.5.1
  - fastavro=1.12.1
  - libparquet=24.0.0
  - matplotlib-base=3.11.2
  - numpy=2.5.4
  - pandas=3.0.6
  - pyarrow-core=24.0.0
  - pymongo=4.18.2
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python-confluent-kafka=2.14.0
  - redis-py=7.4.0
