# Sets STARLING_CUDA, cuda_objects and cuda_libraries. Only .cu files see CUDA's headers.
find_program(NVCC nvcc)
if(NVCC)
  set(nvcc_found ON)
else()
  set(nvcc_found OFF)
endif()
option(STARLING_CUDA "Build the CUDA kernels" ${nvcc_found})

if(STARLING_CUDA)
  # 90a adds Hopper's own matrix instructions; the PTX serves later GPUs.
  set(CMAKE_CUDA_ARCHITECTURES "80-real;86-real;89-real;90a-real;90-virtual" CACHE STRING "")
  set(CMAKE_CUDA_COMPILER ${NVCC} CACHE FILEPATH "")
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 17)
  set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
  set(CMAKE_CUDA_FLAGS_RELEASE "-O3 -lineinfo")
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-ffp-contract=off,-fno-exceptions>")
  if(STARLING_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
  endif()

  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS src/backend/cuda/*.cu)
  add_library(starling_cuda OBJECT ${cuda_sources})
  set(cuda_objects $<TARGET_OBJECTS:starling_cuda>)
  # The static runtime opens the driver on first use, so the program starts without one.
  find_package(CUDAToolkit REQUIRED)
  set(cuda_libraries $<LINK_ONLY:CUDA::cudart_static>)
endif()
