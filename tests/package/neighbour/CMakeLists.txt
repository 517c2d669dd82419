cmake_minimum_required(VERSION 3.22)
project(neighbour LANGUAGES CXX)

find_package(mrfkit REQUIRED)
find_package(Protobuf REQUIRED)
find_package(TBB CONFIG REQUIRED)

add_custom_command(OUTPUT mrfkit/model.pb.cc
  COMMAND protobuf::protoc --cpp_out=. --proto_path=${CMAKE_PREFIX_PATH}/share/mrfkit/schemas mrfkit/model.proto)
add_executable(neighbour neighbour.cc mrfkit/model.pb.cc)
target_include_directories(neighbour SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(neighbour PRIVATE mrf::mrf protobuf::libprotobuf TBB::tbb)
