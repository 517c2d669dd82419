mrf_sources(sources crf)

# The program and the tests link the parts; applications get only the C API, from the shared library.
add_library(mrf_formats_parts STATIC ${sources})
target_compile_options(mrf_formats_parts PRIVATE $<$<CONFIG:Release>:-O2>) # It runs for each word of a file.
target_include_directories(mrf_formats_parts PUBLIC include)
target_link_libraries(mrf_formats_parts
  PUBLIC mrf::mrf mrf::core mrf_files mrf_records fmt::fmt FastFloat::fast_float
  PRIVATE EXPAT::EXPAT nlohmann_json::nlohmann_json)

add_library(mrf_formats SHARED $<TARGET_OBJECTS:mrf_formats_parts>)
add_library(mrf::formats ALIAS mrf_formats)
target_include_directories(mrf_formats PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(mrf_formats PUBLIC mrf::mrf PRIVATE mrf_formats_parts)
target_link_options(mrf_formats PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/formats.map)
set_target_properties(mrf_formats PROPERTIES
  EXPORT_NAME formats VERSION ${PROJECT_VERSION} SOVERSION 1)
