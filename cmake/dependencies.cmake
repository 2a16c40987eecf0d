# Defines library_dependencies and program_dependencies.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARY REQUIRED IMPORTED_TARGET
                  libdeflate jansson libarchive zlib libprotobuf-c libcrypto cfitsio sqlite3 yaml-0.1
                  expat)
pkg_check_modules(PROGRAM REQUIRED IMPORTED_TARGET
                  rdkafka hiredis libmongoc-1.0 libcurl yaml-0.1)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)

# ONNX Runtime is opened at run time, so only its header is needed.
find_path(ONNXRUNTIME_INCLUDE onnxruntime_c_api.h REQUIRED
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)

find_program(PROTOC protoc REQUIRED)
find_program(PROTOC_GEN_C protoc-gen-c REQUIRED)
find_path(ONNX_PROTO_FOLDER onnx.proto REQUIRED
          PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES onnx lib/python3.12/site-packages/onnx)
# Generated while configuring, so that the linters find the header without a build.
set(generated ${CMAKE_BINARY_DIR}/generated)
if(${ONNX_PROTO_FOLDER}/onnx.proto IS_NEWER_THAN ${generated}/onnx.pb-c.c)
  file(MAKE_DIRECTORY ${generated})
  execute_process(COMMAND ${PROTOC} --plugin=${PROTOC_GEN_C} --c_out=${generated}
                          -I ${ONNX_PROTO_FOLDER} onnx.proto COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(onnx_proto STATIC ${generated}/onnx.pb-c.c)
target_include_directories(onnx_proto SYSTEM PUBLIC ${generated})
target_link_libraries(onnx_proto PUBLIC PkgConfig::LIBRARY)

add_library(library_dependencies INTERFACE)
target_include_directories(library_dependencies SYSTEM INTERFACE ${ONNXRUNTIME_INCLUDE})
target_link_libraries(library_dependencies INTERFACE
                      onnx_proto ${SNAPPY_LIBRARY} ${ICONV_LIBRARY} Threads::Threads
                      ${CMAKE_DL_LIBS} m)

add_library(program_dependencies INTERFACE)
target_link_libraries(program_dependencies INTERFACE PkgConfig::PROGRAM)
