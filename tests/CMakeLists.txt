find_package(benchmark CONFIG REQUIRED)
find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

# Tests take longer to compile than to run. So they are little optimised, and share precompiled headers.
set(test_flags $<$<CONFIG:Release>:-Og>)
if(MRF_SANITIZE MATCHES address)
  set(test_flags -O1 -fno-sanitize=all) # The libraries are instrumented. The tests' own oracles would take minutes.
endif()
file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_executable(mrf_test_headers ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
target_compile_options(mrf_test_headers PRIVATE ${test_flags})
target_link_libraries(mrf_test_headers PRIVATE GTest::gmock_main fmt::fmt)
target_precompile_headers(mrf_test_headers PRIVATE <gmock/gmock.h> <fmt/format.h> <algorithm> <chrono> <cmath>
  <filesystem> <fstream> <mutex> <numeric> <random> <span> <thread>)

# mrf_add_test(NAME [BASELINE] [LIBRARY...]) builds this folder's sources as NAME_test.
# BASELINE runs it a second time, without the vector code.
function(mrf_add_test name)
  cmake_parse_arguments(test BASELINE "" "" ${ARGN})
  mrf_sources(sources)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE ${test_flags})
  target_link_libraries(${name}_test PRIVATE
    ${test_UNPARSED_ARGUMENTS} mrf_test_support GTest::gmock_main rapidcheck fmt::fmt)
  target_precompile_headers(${name}_test REUSE_FROM mrf_test_headers)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
  if(test_BASELINE AND NOT MRF_SANITIZE)
    add_test(NAME ${name}_baseline COMMAND ${name}_test)
    set_tests_properties(${name}_baseline PROPERTIES ENVIRONMENT "RC_PARAMS=seed=2;MRF_SIMD=baseline")
  endif()
endfunction()

mrf_add_subdirectories()
