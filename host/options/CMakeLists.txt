mrf_sources(sources)
add_library(mrf_options STATIC ${sources})
target_include_directories(mrf_options PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(mrf_options PUBLIC mrf::plugin_api PRIVATE fmt::fmt)
