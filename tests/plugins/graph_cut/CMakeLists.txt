mrf_add_test(graph_cut graph_cut_parts)
add_dependencies(graph_cut_test graph_cut junction_tree)
# GCC wrongly finds something uninitialised in Boost's edge iterator.
target_compile_options(graph_cut_test PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
