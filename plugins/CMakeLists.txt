# mrf_bundled_plugin(NAME) builds the plugin in this folder, from the objects NAME_parts, which tests may link too.
function(mrf_bundled_plugin name)
  set(target ${name})
  if(NOT PROJECT_IS_TOP_LEVEL)
    set(target mrf_plugin_${name}) # A parent project may have its own "chain".
  endif()
  mrf_sources(sources)
  add_library(${target}_parts OBJECT ${sources})
  target_compile_definitions(${target}_parts PRIVATE MRF_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target}_parts PUBLIC mrf::core fmt::fmt)
  mrf_add_plugin(${target})
  target_link_libraries(${target} PRIVATE ${target}_parts)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${MRF_PLUGIN_FOLDER})
  add_dependencies(mrf_plugins ${target})
  set_property(GLOBAL APPEND PROPERTY MRF_BUNDLED_PLUGINS ${target})
endfunction()

mrf_optimise_folder()
add_custom_target(mrf_plugins)
mrf_add_subdirectories()
