find_package(benchmark REQUIRED)

add_executable(matrix_speed matrix_speed.cpp plain_read.cpp)
target_link_libraries(matrix_speed PRIVATE
  syncline_objects syncline_io syncline_highway benchmark::benchmark)
add_dependencies(matrix_speed syncline)

add_executable(movement_step movement_step.cpp)
target_link_libraries(movement_step PRIVATE syncline syncline_settings benchmark::benchmark)

add_executable(published published.cpp)
target_link_libraries(published PRIVATE syncline syncline_settings nlohmann_json::nlohmann_json)

add_executable(scaling_point scaling_point.cpp)
target_link_libraries(scaling_point PRIVATE
  syncline_objects CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(scaling_point syncline)

# The code that they time is optimized in the library.
target_compile_options(published PRIVATE -O1)
target_compile_options(scaling_point PRIVATE -O1)

add_library(timed_calls MODULE timed_calls.cpp)
target_link_libraries(timed_calls PRIVATE syncline syncline_settings)
