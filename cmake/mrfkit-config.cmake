# find_package(mrfkit) needs no other package, and gives
#   mrf::mrf          libmrf, with its C and C++ APIs
#   mrf::formats      libmrf_formats, which reads and writes other tools' files
#   mrf::plugin_api   the headers of the plugin ABI
#   mrf::cli          the mrf program
#   mrf_add_plugin()
# find_package(mrfkit COMPONENTS core) adds mrf::core, for C++ plugins, which needs Boost's headers. Unlike the rest,
# its interface may change in any release.
include(${CMAKE_CURRENT_LIST_DIR}/mrfkit-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/mrf_add_plugin.cmake)

foreach(mrfkit_component IN LISTS mrfkit_FIND_COMPONENTS)
  if(mrfkit_component STREQUAL "core")
    find_package(Boost 1.74 CONFIG QUIET)
    set(mrfkit_core_FOUND ${Boost_FOUND})
    if(mrfkit_core_FOUND)
      include(${CMAKE_CURRENT_LIST_DIR}/mrfkit-core-targets.cmake)
    endif()
  endif()
  if(mrfkit_FIND_REQUIRED_${mrfkit_component} AND NOT mrfkit_${mrfkit_component}_FOUND)
    set(mrfkit_FOUND FALSE)
    set(mrfkit_NOT_FOUND_MESSAGE
      "The component \"${mrfkit_component}\" is not available. The only one is core, which needs Boost 1.74 or later.")
  endif()
endforeach()
