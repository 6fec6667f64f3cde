# The CUDA module once more, compiled as C++ against an emulation of the CUDA libraries.

find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_library(emulated_cuda STATIC cublas.cpp float64.cpp grid.cpp runtime.cpp)
target_include_directories(emulated_cuda SYSTEM BEFORE PUBLIC include)
target_link_libraries(emulated_cuda PUBLIC syncline_settings PRIVATE Boost::context Eigen3::Eigen)
# The scheduler tells ThreadSanitizer of the kernels' threads, and is itself hidden from it.
string(COMPARE EQUAL "${SYNCLINE_SANITIZE}" thread watches_races)
set_source_files_properties(grid.cpp PROPERTIES
  COMPILE_OPTIONS -fno-sanitize=thread
  COMPILE_DEFINITIONS SYNCLINE_WATCH_RACES=${watches_races})

add_library(syncline_cuda_emulated MODULE caller_memory.cpp)
add_cuda_sources(syncline_cuda_emulated)
get_target_property(sources syncline_cuda_emulated SOURCES)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
target_link_libraries(syncline_cuda_emulated PRIVATE emulated_cuda)
target_link_options(syncline_cuda_emulated PRIVATE LINKER:--no-undefined)

add_test_program(emulated_device_tests device_test.cpp)
target_link_libraries(emulated_device_tests PRIVATE emulated_cuda)
