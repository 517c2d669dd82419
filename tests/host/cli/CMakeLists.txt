if(NOT MRF_SLOW_TESTS)
  return()
endif()

mrf_add_test(cli mrf_cli_output mrf_markov_chain mrf_faults nlohmann_json::nlohmann_json)
add_dependencies(cli_test mrf_program)
