# The installed tree. It can be moved, since each part finds the others by a relative path. Its components are
#   runtime       the libraries, the plugins and the worker
#   program       mrf
#   development   headers, the core, schemas, and what CMake and pkg-config look for
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/mrfkit)
set(staging ${PROJECT_BINARY_DIR}/package)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

set_target_properties(mrf_formats PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS mrf mrf_formats mrf_plugin_api EXPORT mrfkit-targets
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

get_property(plugins GLOBAL PROPERTY MRF_BUNDLED_PLUGINS)
install(TARGETS ${plugins} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${MRF_PLUGIN_FOLDER} COMPONENT runtime)
set_target_properties(mrf_worker PROPERTIES INSTALL_RPATH $ORIGIN/..)
install(TARGETS mrf_worker DESTINATION ${CMAKE_INSTALL_LIBDIR}/mrfkit COMPONENT runtime)

set_target_properties(mrf_cli PROPERTIES EXPORT_NAME cli INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS mrf_cli EXPORT mrfkit-targets COMPONENT program)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(DIRECTORY plugin_api/include/ host/include/ host/formats/include/ TYPE INCLUDE)
install(DIRECTORY schemas/mrfkit DESTINATION ${CMAKE_INSTALL_DATADIR}/mrfkit/schemas PATTERN worker.proto EXCLUDE)
install(FILES LICENSE TYPE DOC COMPONENT runtime)

# The core's headers are included as "core/...", so they get a folder that only its users search.
install(TARGETS mrf_core EXPORT mrfkit-core-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mrfkit)
install(DIRECTORY core DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/mrfkit
  FILES_MATCHING PATTERN *.h PATTERN executor.h EXCLUDE)

install(EXPORT mrfkit-targets NAMESPACE mrf:: DESTINATION ${package_folder})
install(EXPORT mrfkit-core-targets NAMESPACE mrf:: DESTINATION ${package_folder})
write_basic_package_version_file(${staging}/mrfkit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/mrfkit-config.cmake ${staging}/mrfkit-config-version.cmake
              plugin_api/mrf_add_plugin.cmake plugin_api/plugin.map
  DESTINATION ${package_folder})

foreach(module mrfkit mrfkit-formats)
  configure_file(cmake/${module}.pc.in ${staging}/${module}.pc @ONLY)
  install(FILES ${staging}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
