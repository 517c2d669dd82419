find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(stored ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/stored.py $<TARGET_FILE:mrf_cli>)
add_test(NAME stored_files COMMAND ${stored} open)
add_custom_target(store_files COMMAND ${stored} store ${PROJECT_VERSION} VERBATIM)
add_dependencies(store_files mrf_program)
