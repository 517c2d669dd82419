if(MRF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

mrf_add_subdirectories()
