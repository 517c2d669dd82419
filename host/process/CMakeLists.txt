mrf_sources(sources)
add_library(mrf_process STATIC ${sources})
target_link_libraries(mrf_process PUBLIC mrf_files Boost::headers PRIVATE fmt::fmt)
