file(GLOB output_sources CONFIGURE_DEPENDS output/*.cc)
add_library(mrf_cli_output STATIC ${output_sources})
target_link_libraries(mrf_cli_output PUBLIC mrf_files mrf_reports fmt::fmt)
target_compile_options(mrf_cli_output PRIVATE $<$<CONFIG:Release>:-O2>) # It runs for every number that is printed.

add_library(mrf_markov_chain STATIC chain/markov_chain.cc chain/markov_chain_gibbs.cc)
target_link_libraries(mrf_markov_chain PUBLIC mrf::core PRIVATE Eigen3::Eigen)
target_compile_options(mrf_markov_chain PRIVATE $<$<CONFIG:Release>:-O2>)

mrf_sources(sources answer commands crf drawing flags training)
add_executable(mrf_cli ${sources} chain/transition_file.cc)
target_link_libraries(mrf_cli
  PRIVATE mrf_check mrf_cli_output mrf_formats_parts mrf_markov_chain mrf_process mrf_templates CLI11::CLI11)
set_target_properties(mrf_cli PROPERTIES OUTPUT_NAME mrf)

# CLI11 is slow to compile, and runs for microseconds.
set_source_files_properties(flags/arguments.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O0>)

add_custom_target(mrf_program)
add_dependencies(mrf_program mrf_cli mrf_plugins)
