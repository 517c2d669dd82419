mrf_optimise_folder()

file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS *)
list(FILTER folders EXCLUDE REGEX "\\.[a-z]+$")
mrf_sources(sources ${folders})

add_library(mrf_core STATIC ${sources})
add_library(mrf::core ALIAS mrf_core)
target_include_directories(mrf_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(mrf_core SYSTEM PUBLIC $<BUILD_INTERFACE:${HIGHWAY_INCLUDE_DIR}>)
# Only the executor needs threads, and only the host uses it, so the installed core asks for Boost alone.
target_link_libraries(mrf_core
  PUBLIC mrf::plugin_api Boost::headers
  PRIVATE "$<BUILD_INTERFACE:Eigen3::Eigen;TBB::tbb;Threads::Threads>")
set_target_properties(mrf_core PROPERTIES EXPORT_NAME core)

# Each folder is a unit of its own, so that a backend links no training code.
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(mrf_core PROPERTIES UNITY_BUILD_MODE GROUP)

# A plugin links only the objects that it calls, and should not be handed TBB with them.
set_source_files_properties(executor.cc graph/network.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
