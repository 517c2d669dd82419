mrf_add_test(process mrf_process)
