mrf_add_test(options mrf_options)
