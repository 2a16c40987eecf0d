cmake_minimum_required(VERSION 3.25)
file(STRINGS include/starling.h version_line REGEX "define STARLING_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(starling VERSION ${version} LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(STARLING_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
option(STARLING_SIMD "Use the processor's own vector instructions where it has them" ON)
option(STARLING_WERROR "Treat warnings as errors" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# BOOM's float32 statistics are reproduced to the bit, so nothing is fused unless the code asks.
set(c_options -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wstrict-prototypes
    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers -Wno-format-truncation)
if(STARLING_WERROR)
  list(APPEND c_options -Werror)
endif()
if(STARLING_SANITIZE)
  list(APPEND c_options -fsanitize=${STARLING_SANITIZE} -fno-sanitize-recover=all
       -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${STARLING_SANITIZE})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
add_link_options(LINKER:--as-needed)
include_directories(include src)

include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/assets.cmake)

# The library. The program and the tests link it statically, to reach its internal functions.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
if(STARLING_CUDA)
  list(FILTER library_sources EXCLUDE REGEX "/cuda/absent\\.c$")
endif()
if(STARLING_SIMD AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_definitions($<$<COMPILE_LANGUAGE:C>:SL_SIMD_X86>)
else()
  list(FILTER library_sources EXCLUDE REGEX "/simd/x86/")
endif()
set_source_files_properties(src/backend/cpu/villar_avx2.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
add_library(starling_core STATIC ${library_sources} ${cuda_objects})
target_link_libraries(starling_core PUBLIC library_dependencies ${cuda_libraries})

add_library(starling_shared SHARED src/base/error.c)
target_link_libraries(starling_shared PRIVATE starling_core)
file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
target_sources(starling_shared PRIVATE ${api_sources})
target_link_options(starling_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(starling_shared PROPERTIES OUTPUT_NAME starling
                      VERSION ${PROJECT_VERSION} SOVERSION 0)

# What only the program needs: result files, servers, the worker, the report and the simulator.
file(GLOB_RECURSE program_sources CONFIGURE_DEPENDS app/*.c)
list(FILTER program_sources EXCLUDE REGEX "/app/cli/")
embed_assets(asset_source)
add_library(starling_program STATIC ${program_sources} ${asset_source})
target_include_directories(starling_program PUBLIC app)
target_link_libraries(starling_program PUBLIC starling_core program_dependencies)

file(GLOB cli_sources CONFIGURE_DEPENDS app/cli/*.c)
add_executable(starling ${cli_sources})
target_link_libraries(starling PRIVATE starling_program)

# What training/train_forecast.py loads.
add_library(training_inputs MODULE EXCLUDE_FROM_ALL training/inputs.c)
target_link_libraries(training_inputs PRIVATE starling_core)

include(cmake/tests.cmake)
include(cmake/install.cmake OPTIONAL)
