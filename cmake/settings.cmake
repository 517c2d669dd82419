# How every target of the project is compiled, and where it lands.
include(GNUInstallDirs)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD ${MRF_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)

# The build tree is laid out like an installed one, so the host finds its plugins in the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(MRF_PLUGIN_FOLDER mrfkit/plugins) # Beside libmrf.

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -fno-math-errno
                    -ffunction-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)

if(MRF_SANITIZE)
  # The checks of vptr and function compare types by address, and each library has its own hidden copy of them.
  add_compile_options(-fsanitize=${MRF_SANITIZE} -fno-sanitize=vptr$<$<CXX_COMPILER_ID:Clang>:,function>
                      -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(MRF_SANITIZED)
  add_link_options(-fsanitize=${MRF_SANITIZE})
endif()

# The sanitizers' builds are not optimised, to save time in compiling. Code that does the arithmetic would lose more.
function(mrf_optimise_folder)
  if(MRF_SANITIZE MATCHES address)
    add_compile_options(-O1)
  endif()
endfunction()

# Code that only passes work on compiles in less than half the time at a lower level, and runs as well.
function(mrf_glue_folder)
  add_compile_options($<$<CONFIG:Release>:-O1>)
endfunction()

# mrf_sources(OUT [FOLDER...]) lists the sources of this folder, and of the given ones below it.
# Highway includes a *_simd.cc file again for each instruction set, so it cannot share a batch.
function(mrf_sources out)
  list(TRANSFORM ARGN APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS *.cc ${ARGN})
  set(${out} ${sources} PARENT_SCOPE)
  list(FILTER sources INCLUDE REGEX "_simd\\.cc$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${MRF_KERNEL_FLAGS}")
endfunction()

# Adds each folder below this one that has a CMakeLists.txt.
function(mrf_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
