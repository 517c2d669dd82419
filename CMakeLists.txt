cmake_minimum_required(VERSION 3.22)
project(mrfkit VERSION 1.1.0 DESCRIPTION "An engine for discrete Markov networks" LANGUAGES C CXX)

option(MRF_BUILD_TESTS "Build the tests and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MRF_SLOW_TESTS "Build and run the tests that take minutes under a sanitizer" ON)
option(MRF_INSTALL "Add the rules that install mrfkit" ${PROJECT_IS_TOP_LEVEL})
option(MRF_UNITY_BUILD "Compile each target's sources in batches, which more than halves a full build" ON)
option(MRF_FUZZ "Build the fuzzer, and instrument the host for it; this needs clang" OFF)
set(MRF_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize: address,undefined or thread")
set(MRF_KERNEL_FLAGS "" CACHE STRING "More flags for the vector kernels, which take minutes to instrument")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(plugin_api)
add_subdirectory(core)
add_subdirectory(plugins)
add_subdirectory(schemas)
add_subdirectory(host)
add_executable(mrf::cli ALIAS mrf_cli)

if(MRF_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packaging.cmake)
else()
  # Whatever links libmrf needs the plugins and the worker, even where the parent leaves this folder out of its default
  # build. The worker links it too, and cannot wait for itself.
  add_library(mrf_companions INTERFACE)
  add_dependencies(mrf_companions mrf_plugins)
  set(is_worker $<STREQUAL:$<TARGET_PROPERTY:NAME>,mrf_worker>)
  target_link_libraries(mrf INTERFACE $<BUILD_INTERFACE:$<$<NOT:${is_worker}>:mrf_companions>>)
endif()

if(MRF_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
