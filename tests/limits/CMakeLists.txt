mrf_add_test(limits SLOW mrf::formats mrf_files)
add_dependencies(limits_test mrf_plugins)
