# Finds the libraries. `./dev` installs them, and lists their Debian packages.

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt 9 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(hwy 1.0 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZIP REQUIRED IMPORTED_TARGET libzip)
find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp REQUIRED)

find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
target_include_directories(syncline_settings SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR})

if(SYNCLINE_CLI)
  find_package(CLI11 2 REQUIRED)
  find_package(nlohmann_json 3 REQUIRED)
  find_package(Threads REQUIRED)
  find_package(TIFF REQUIRED)
  pkg_check_modules(VIPS REQUIRED IMPORTED_TARGET vips-cpp>=8.12)
  find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
  find_library(CSV_LIBRARY csv REQUIRED)
elseif(SYNCLINE_TESTS OR SYNCLINE_BENCHMARKS)
  message(FATAL_ERROR "The tests and the benchmarks need SYNCLINE_CLI")
endif()
