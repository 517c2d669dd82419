# Nothing is vendored or downloaded; packages.txt names the Debian packages.
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS iostreams)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(EXPAT REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
# From version 22 on, protobuf needs Abseil, and only its own package file says so. Debian's has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(TBB CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# Only Highway's headers are used: its shared library spends 5 ms calibrating a timer as it loads.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
