mrf_add_test(properties SLOW mrf::formats)
add_dependencies(properties_test mrf_plugins)
