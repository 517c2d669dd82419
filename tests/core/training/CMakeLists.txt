find_library(LBFGS_LIBRARY lbfgs REQUIRED)
mrf_add_test(training BASELINE crf_parts ${LBFGS_LIBRARY})
