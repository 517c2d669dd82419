option(MRF_BUILD_PYTHON "Build the Python package; its interpreter needs nanobind and jaxlib" OFF)
if(NOT MRF_BUILD_PYTHON)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(MRF_PYTHON ${Python_EXECUTABLE} CACHE INTERNAL "The interpreter that the package is built for")

function(mrf_find_python_package out name)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import importlib.util as u; print(*u.find_spec('${name}').submodule_search_locations)"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${out} ${folder} PARENT_SCOPE)
endfunction()

mrf_find_python_package(nanobind_folder nanobind)
mrf_find_python_package(jaxlib_folder jaxlib) # Only for XLA's headers; nothing links to it.
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_folder}/cmake NO_DEFAULT_PATH)

set(package ${PROJECT_BINARY_DIR}/python/mrfkit)
mrf_sources(sources binding)
# XLA's header names some fields after their own types, which GCC takes only under protest.
set_source_files_properties(binding/xla.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fpermissive>)
# Its loops are over every entry of a batch.
set_source_files_properties(binding/chains.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE ${sources})
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR} mrfkit/include)
target_include_directories(_core SYSTEM PRIVATE ${jaxlib_folder}/include)
target_link_libraries(_core PRIVATE mrf::mrf mrf_formats_parts mrf_reports)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)

# nanobind's own sources are not ours to warn about or to lint.
get_directory_property(nanobind_libraries BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM nanobind_libraries _core)
set_target_properties(${nanobind_libraries} PROPERTIES COMPILE_OPTIONS "-w;-fno-strict-aliasing;-ffunction-sections"
                      EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

add_custom_target(mrf_python)
add_dependencies(mrf_python _core mrf_program)

# In a wheel the package's folder is the installation prefix, with bin, lib and include inside it.
if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION . COMPONENT python)
  return()
endif()

# Links give build/python the same layout.
function(mrf_link_files folder)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  file(MAKE_DIRECTORY ${package}/${folder})
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${file} ${package}/${folder}/${name} SYMBOLIC)
  endforeach()
endfunction()

mrf_link_files(. mrfkit/*.py mrfkit/*.pyi mrfkit/py.typed)
mrf_link_files(_dask mrfkit/_dask/*.py)
mrf_link_files(_summing mrfkit/_summing/*.py)
mrf_link_files(include mrfkit/include/*)
mrf_link_files(include/mrf ${PROJECT_SOURCE_DIR}/plugin_api/include/mrf/* ${PROJECT_SOURCE_DIR}/host/include/mrf/*
               ${PROJECT_SOURCE_DIR}/host/formats/include/mrf/*)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
file(CREATE_LINK ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${package}/lib SYMBOLIC)
