find_package(benchmark CONFIG REQUIRED)
find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)

# mrf_add_test(NAME [BASELINE] [LIBRARY...]) builds this folder's sources as NAME_test.
# BASELINE runs it a second time, without the vector code.
function(mrf_add_test name)
  cmake_parse_arguments(test BASELINE "" "" ${ARGN})
  mrf_sources(sources)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O1>) # Tests take longer to compile than to run.
  target_link_libraries(${name}_test PRIVATE
    ${test_UNPARSED_ARGUMENTS} mrf_test_support GTest::gmock_main rapidcheck fmt::fmt)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
  if(test_BASELINE AND NOT MRF_SANITIZE)
    add_test(NAME ${name}_baseline COMMAND ${name}_test)
    set_tests_properties(${name}_baseline PROPERTIES ENVIRONMENT "RC_PARAMS=seed=2;MRF_SIMD=baseline")
  endif()
endfunction()

mrf_add_subdirectories()
