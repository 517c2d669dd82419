if(NOT MRF_FUZZ)
  return()
endif()

mrf_add_plugin(mouthpiece plugin/mouthpiece.cc)
set_target_properties(mouthpiece PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

mrf_sources(sources)
add_executable(mrf_fuzz ${sources} ${PROJECT_SOURCE_DIR}/host/cli/chain/transition_file.cc)
target_compile_options(mrf_fuzz PRIVATE -fsanitize=fuzzer)
target_link_options(mrf_fuzz PRIVATE -fsanitize=fuzzer)
target_compile_definitions(mrf_fuzz PRIVATE MRF_EXAMPLES="${PROJECT_SOURCE_DIR}/docs/examples"
                                            MRF_MOUTHPIECE="$<TARGET_FILE:mouthpiece>")
target_link_libraries(mrf_fuzz PRIVATE mrf_cli_output mrf_markov_chain mrf_formats_parts protobuf::libprotobuf)
add_dependencies(mrf_fuzz mrf_plugins mouthpiece)

add_test(NAME fuzz COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:mrf_fuzz> -seed=1 -runs=150)
