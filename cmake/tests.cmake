# The `tests` and `benchmarks` targets: one program for each source file. pytest runs the tests.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
  return()
endif()

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PUBLIC tests)
target_link_libraries(test_support PUBLIC starling_program PkgConfig::CMOCKA)

function(add_programs target folder prefix)
  add_custom_target(${target})
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  if(NOT STARLING_CUDA)
    list(FILTER sources EXCLUDE REGEX "\\.cu$")
  endif()
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_executable(${prefix}${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${prefix}${name} PRIVATE test_support)
    set_target_properties(${prefix}${name} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/${folder})
    add_dependencies(${target} ${prefix}${name})
  endforeach()
endfunction()

add_programs(tests tests "" tests/unit/*.c tests/unit/*.cu tests/tools/*.c)
add_programs(benchmarks bench bench_ bench/*.c bench/*.cu)

# The fuzz targets, run by libFuzzer (see scripts/fuzz) or replayed by the tests.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*_targets.c)
foreach(name libfuzzer replay)
  add_executable(${name} EXCLUDE_FROM_ALL tests/fuzz/${name}.c ${fuzz_sources})
  target_link_libraries(${name} PRIVATE test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests)
endforeach()
target_link_options(libfuzzer PRIVATE -fsanitize=fuzzer)
add_dependencies(tests replay)
