if(NOT MRF_SLOW_TESTS)
  return()
endif()

mrf_add_test(limits mrf::formats mrf_files)
add_dependencies(limits_test mrf_plugins)
