mrf_sources(sources)
add_library(mrf_records STATIC ${sources})
target_link_libraries(mrf_records PUBLIC mrf_files PRIVATE ${CSV_LIBRARY} ${UTF8PROC_LIBRARY} fmt::fmt)
target_include_directories(mrf_records PUBLIC ../formats/include) # For TableDialect alone.
