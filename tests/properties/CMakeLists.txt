mrf_add_test(properties mrf::formats)
add_dependencies(properties_test mrf_plugins)
