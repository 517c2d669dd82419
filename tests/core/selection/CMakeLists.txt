mrf_add_test(selection BASELINE)
