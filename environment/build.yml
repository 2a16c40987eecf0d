# What builds and installs starling. After a change here or beside it, run `make lock`.
channels: [conda-forge, nodefaults]
dependencies:
  # Toolchain. The sysroot sets the oldest glibc that the binaries run on.
  - gcc=14.4.0
  - gxx=14.4.0
  - sysroot_linux-64=2.28
  - ccache=4.14
  - cmake=4.4.4
  - ninja=1.13.2
  - pkg-config=0.29.2
  - patchelf=0.19.2
  - cuda-version=12.9
  - cuda-nvcc=12.9.86
  - cuda-cudart-dev=12.9.79
  - cuda-cudart-static=12.9.79
  # Libraries
  - cfitsio=4.6.4
  - expat=2.8.5
  - jansson=2.15.0
  - libarchive=3.8.7=lgpl*  # the other build links LZO, which is under the GPL
  - libcurl=8.23.0
  - libdeflate=1.25
  - libduckdb=1.5.1
  - libhiredis=1.3.0
  - libiconv=1.18
  - libmongoc=1.23.2
  - librdkafka=2.14.1
  - onnx=1.21.0  # for its onnx.proto
  - onnxruntime-cpp=1.24.2=*cpu*
  - openssl=3.6.5
  - protobuf-c=1.5.2
  - snappy=1.2.2
  - sqlite=3.53.4
  - yaml=0.2.5
  - zlib=1.3.2
  - zstd=1.5.7
  # The archive and the wheel
  - python=3.12.15
  - pip=26.2.1
  - setuptools=84.0.0
  - wheel=0.48.0
