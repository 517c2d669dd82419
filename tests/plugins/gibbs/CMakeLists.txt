mrf_add_test(gibbs BASELINE gibbs_parts mrf_markov_chain)
add_dependencies(gibbs_test gibbs)

add_executable(restore_image ${PROJECT_SOURCE_DIR}/docs/examples/restore_image.cc)
target_link_libraries(restore_image PRIVATE mrf::mrf)
add_dependencies(gibbs_test restore_image)
