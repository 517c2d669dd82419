mrf_add_test(cli SLOW mrf_cli_output mrf_markov_chain mrf_faults nlohmann_json::nlohmann_json)
add_dependencies(cli_test mrf_program)
