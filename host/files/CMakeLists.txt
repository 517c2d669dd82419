mrf_sources(sources)
add_library(mrf_files STATIC ${sources})
target_include_directories(mrf_files PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(mrf_files PUBLIC mrf::plugin_api PRIVATE Boost::iostreams FastFloat::fast_float fmt::fmt)
