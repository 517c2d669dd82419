# The tests use the oracle and the drivers; only the program uses the rules.
mrf_optimise_folder()
mrf_sources(sources)
add_library(mrf_conformance STATIC ${sources})
target_link_libraries(mrf_conformance PUBLIC mrf::core mrf_options fmt::fmt ${CMAKE_DL_LIBS})

file(GLOB rule_sources CONFIGURE_DEPENDS check/*.cc)
add_library(mrf_check STATIC ${rule_sources})
target_link_libraries(mrf_check PUBLIC mrf_conformance PRIVATE mrf_process)
target_compile_options(mrf_check PRIVATE $<IF:$<CONFIG:Release>,-Og,-O0>) # Its time goes to the plugin and the oracle.
