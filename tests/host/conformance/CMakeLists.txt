if(NOT MRF_SLOW_TESTS)
  return()
endif()

mrf_add_plugin(nonconforming faulty/plugin.cc faulty/backend.cc faulty/trainer.cc)
target_include_directories(nonconforming PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(nonconforming PRIVATE MRF_PLUGIN_DIR="$<TARGET_FILE_DIR:enumeration>")
target_link_libraries(nonconforming PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(nonconforming PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

mrf_add_test(conformance nlohmann_json::nlohmann_json)
target_compile_definitions(conformance_test PRIVATE MRF_NONCONFORMING="$<TARGET_FILE:nonconforming>")
add_dependencies(conformance_test mrf_program nonconforming)

get_property(plugins GLOBAL PROPERTY MRF_BUNDLED_PLUGINS)
foreach(plugin IN LISTS plugins)
  add_test(NAME ${plugin}_conforms COMMAND mrf_cli plugin check $<TARGET_FILE:${plugin}>)
endforeach()
