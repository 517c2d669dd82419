if(MRF_SANITIZE)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(baseline ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/baseline.py)
add_test(NAME abi_baseline COMMAND ${baseline} compare $<TARGET_FILE:mrf> $<TARGET_FILE:mrf_formats>)
add_test(NAME abi_comparison COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/baseline_test.py)
add_custom_target(renew_abi_baseline COMMAND ${baseline} renew VERBATIM)

add_test(NAME abi_plugins COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/plugins_test.sh $<TARGET_FILE:mrf_cli>)
