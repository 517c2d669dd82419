if(MRF_SANITIZE)
  return()
endif()

# machine.py and host.py run these programs, and read their figures.
add_executable(machine_benchmark machine_benchmark.cc)
target_link_libraries(machine_benchmark PRIVATE benchmark::benchmark_main)

add_executable(host_benchmark host_benchmark.cc)
target_link_libraries(host_benchmark PRIVATE mrf::mrf benchmark::benchmark_main Threads::Threads)
add_dependencies(host_benchmark mrf_plugins idle)
target_compile_definitions(host_benchmark PRIVATE
  MRF_STUDENTS="${PROJECT_SOURCE_DIR}/docs/examples/students.json" MRF_IDLE_PLUGIN="$<TARGET_FILE:idle>")

mrf_add_plugin(idle idle_plugin.cc)
set_target_properties(idle PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(MRF_BUILD_PYTHON)
  add_test(NAME benchmark_report COMMAND ${MRF_PYTHON} -B -m pytest -q -p no:cacheprovider test_report.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()
