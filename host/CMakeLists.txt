if(MRF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
mrf_glue_folder()

# libmrf is the runtime and the parts beside it.
mrf_sources(sources runtime runtime/* storage isolation learning crf)
add_library(mrf SHARED ${sources})
add_library(mrf::mrf ALIAS mrf)
target_include_directories(mrf PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(mrf
  PUBLIC mrf::plugin_api
  PRIVATE mrf::core mrf_files mrf_options mrf_process mrf_schemas fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB
          ${CMAKE_DL_LIBS})
target_compile_definitions(mrf PRIVATE MRF_VERSION="${PROJECT_VERSION}" MRF_PLUGIN_FOLDER="${MRF_PLUGIN_FOLDER}")
target_compile_options(mrf PRIVATE $<$<CONFIG:Release>:-O2>) # Every query passes through it.
target_link_options(mrf PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(mrf PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
foreach(part runtime storage isolation learning crf)
  file(GLOB_RECURSE sources ${part}/*.cc)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${part})
endforeach()
set_target_properties(mrf PROPERTIES UNITY_BUILD_MODE GROUP)

mrf_add_subdirectories()
