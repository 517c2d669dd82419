# Nothing is vendored or downloaded; packages.txt names the Debian packages.
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS iostreams)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Protobuf REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Only Highway's headers are used: its shared library spends 5 ms calibrating a timer as it loads.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
