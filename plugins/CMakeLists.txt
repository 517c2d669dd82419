# mrf_bundled_plugin(NAME) builds the plugin in this folder. plugin.cc has its entry point; the rest is the static
# library NAME_parts, which tests may link too.
function(mrf_bundled_plugin name)
  set(target ${name})
  if(NOT PROJECT_IS_TOP_LEVEL)
    set(target mrf_plugin_${name}) # A parent project may have its own "chain".
  endif()
  mrf_sources(sources)
  list(FILTER sources EXCLUDE REGEX "/plugin\\.cc$")
  mrf_add_plugin(${target} plugin.cc)
  target_compile_definitions(${target} PRIVATE MRF_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PRIVATE mrf::core fmt::fmt)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${MRF_PLUGIN_FOLDER})
  add_dependencies(mrf_plugins ${target})
  set_property(GLOBAL APPEND PROPERTY MRF_BUNDLED_PLUGINS ${target})
  if(sources)
    add_library(${target}_parts STATIC ${sources})
    target_link_libraries(${target}_parts PUBLIC mrf::core fmt::fmt)
    target_link_libraries(${target} PRIVATE ${target}_parts)
  endif()
endfunction()

mrf_optimise_folder()
add_custom_target(mrf_plugins)
mrf_add_subdirectories()
