# Protobuf aborts when one process registers a schema twice. So only libmrf links these, and it compiles them under
# names of its own, which leaves the published ones to applications. The bytes of a message are the same.
# Its strings are declared as bytes, since protobuf prints when one is not UTF-8; libmrf checks that itself.
file(GLOB published CONFIGURE_DEPENDS mrfkit/*.proto)
set_directory_properties(PROPERTIES CMAKE_CONFIGURE_DEPENDS "${published}")
foreach(path IN LISTS published)
  file(READ ${path} text)
  string(REPLACE "package mrfkit;" "package mrf.proto;" text "${text}")
  string(REPLACE "import \"mrfkit/" "import \"libmrf/" text "${text}")
  string(REGEX REPLACE " string ([a-z_]+ =)" " bytes \\1" text "${text}")
  cmake_path(GET path STEM name)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/libmrf/${name})
  file(CONFIGURE OUTPUT ${stem}.proto CONTENT "@text@" @ONLY)
  list(APPEND renamed ${stem}.proto)
  list(APPEND generated ${stem}.pb.cc ${stem}.pb.h)
endforeach()

mrf_glue_folder()
add_custom_command(OUTPUT ${generated} DEPENDS ${renamed}
  COMMAND protobuf::protoc --cpp_out=. --proto_path=${CMAKE_CURRENT_BINARY_DIR} ${renamed} VERBATIM)
add_library(mrf_schemas STATIC ${generated})
target_include_directories(mrf_schemas SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mrf_schemas PUBLIC protobuf::libprotobuf)
set_target_properties(mrf_schemas PROPERTIES UNITY_BUILD OFF)
