if(NOT MRF_BUILD_PYTHON)
  return()
endif()

# A plugin that is not bundled, for the tests of entry points and of approximate backends.
mrf_add_plugin(python_guess guess_plugin.cc)
set_target_properties(python_guess PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)

function(mrf_add_python_test name)
  add_test(NAME ${name} COMMAND ${MRF_PYTHON} -m pytest -q -rs -p no:cacheprovider ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;MRF_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

mrf_add_python_test(python --ignore frameworks)

file(GLOB modules CONFIGURE_DEPENDS frameworks/test_*.py)
foreach(module IN LISTS modules)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "python_\\1" name ${module})
  mrf_add_python_test(${name} ${module})
  set_tests_properties(${name} PROPERTIES LABELS frameworks COST 100 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
# It compiles hundreds of small functions, and calls each a few times.
set_property(TEST python_numpyro_summing APPEND PROPERTY ENVIRONMENT JAX_DISABLE_MOST_OPTIMIZATIONS=1)
set_tests_properties(python_torch PROPERTIES LABELS torch)
