mrf_add_test(crf_trainer BASELINE crf_parts)
