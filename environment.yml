# Everything that builds, tests and checks starling. `make` creates it in .conda.
channels: [conda-forge, nodefaults]
dependencies:
  # Toolchain. The sysroot sets the oldest glibc that the binaries run on.
  - gcc=14.4.0
  - gxx=14.4.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2
  - patchelf=0.19.2
  - cuda-version=12.9
  - cuda-nvcc=12.9.86
  - cuda-cudart-dev=12.9.79
  - cuda-cudart-static=12.9.79
  # Libraries
  - icu=78.3
  - jansson=2.15.0
  - libarchive=3.8.7=lgpl*  # the other build links LZO, which is under the GPL
  - libcurl=8.23.0
  - libdeflate=1.25
  - libhiredis=1.3.0
  - libiconv=1.18
  - libmongoc=1.23.2
  - librdkafka=2.14.1
  - onnx=1.21.0
  - onnxruntime-cpp=1.24.2=*cpu*
  - openssl=3.6.5
  - protobuf-c=1.5.2
  - snappy=1.2.2
  - sqlite=3.53.4
  - yaml=0.2.5
  - zlib=1.3.2
  - zstd=1.5.7
  # Servers that the tests start on loopback
  - minio-server=2025.01.20.14.49.07
  - mongodb=8.0.23
  - valkey-server=9.1.0
  # The Python package and the tests
  - python=3.12.15
  - astropy-base=8.0.1
  - cmocka=2.0.1
  - cramjam=2.11.0
  - fastavro=1.12.1
  - matplotlib-base=3.11.2
  - numpy=2.5.4
  - pandas=3.0.6
  - pip=26.2.1
  - pymongo=4.18.2
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - python-build=1.6.1
  - python-confluent-kafka=2.14.0
  - redis-py=7.4.0
  - setuptools=84.0.0
  - wheel=0.48.0
  # Linters
  - clang-22=22.1.0
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - mypy=1.20.0
  - pandas-stubs=3.0.0.260204
  - ruff=0.16.9
