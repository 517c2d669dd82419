mrf_sources(sources)
add_library(mrf_reports STATIC ${sources})
target_include_directories(mrf_reports PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(mrf_reports PUBLIC mrf::mrf PRIVATE mrf::core)
