if(NOT MRF_SLOW_TESTS)
  return()
endif()

mrf_add_test(properties mrf::formats)
add_dependencies(properties_test mrf_plugins)
