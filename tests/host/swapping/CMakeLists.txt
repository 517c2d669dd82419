# It needs only libmrf, the worker and small plugins, so that it is quick to build under a sanitizer.
mrf_sources(sources)
add_executable(swapping_test ${sources})
target_compile_options(swapping_test PRIVATE $<$<CONFIG:Release>:-Og>)
target_include_directories(swapping_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(swapping_test PRIVATE mrf::mrf mrf_faults GTest::gmock_main Threads::Threads)
add_dependencies(swapping_test enumeration)
add_test(NAME swapping COMMAND swapping_test)
