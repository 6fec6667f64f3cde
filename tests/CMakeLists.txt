find_package(GTest REQUIRED)
include(GoogleTest)

function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE syncline_settings GTest::gmock_main)
  # The code under test is optimised in its own targets. Here that would only slow the build.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

add_subdirectory(emulated)
add_compile_definitions(SYNCLINE_EMULATED_MODULE="$<TARGET_FILE_NAME:syncline_cuda_emulated>")

add_test_program(library_tests motion/inline_cost_test.cpp)
add_unity_sources(library_tests .
  support/devices.cpp algebra/algebra_test.cpp core/context_test.cpp core/device_memory_test.cpp
  kernels/backend_test.cpp kernels/host_memory_test.cpp kernels/lateral_field_test.cpp
  kernels/numbers_test.cpp network/network_test.cpp)
add_unity_sources(library_tests .
  gestalt/contours_test.cpp gestalt/laws_test.cpp image/cues_test.cpp image/group_image_test.cpp
  image/stages_test.cpp learning/learning_test.cpp)
add_unity_sources(library_tests grouping
  checkpoint_test.cpp clm_test.cpp effort_test.cpp features_test.cpp group_test.cpp input_test.cpp
  kuramoto_test.cpp quality_test.cpp sparse_test.cpp tracking_test.cpp)
add_unity_sources(library_tests .
  manifold/psom_test.cpp manifold/ukr_test.cpp motion/dmp_test.cpp motion/policy_search_test.cpp
  motion/rollouts_test.cpp)
add_unity_sources(library_tests .
  objectives/dictionary_test.cpp objectives/parts_test.cpp regression/gaussian_process_test.cpp
  regression/kernel_test.cpp regression/linear_test.cpp regression/networks_test.cpp)
add_unity_sources(library_tests reservoir
  associative_test.cpp echo_state_test.cpp liquid_test.cpp online_test.cpp reservoir_test.cpp
  spectral_radius_test.cpp)
target_link_libraries(library_tests PRIVATE syncline_objects syncline_highway Eigen3::Eigen)
add_dependencies(library_tests syncline syncline_cuda_emulated)
set_property(SOURCE motion/inline_cost_test.cpp PROPERTY
  COMPILE_DEFINITIONS SYNCLINE_WITH_CUDA=$<BOOL:${SYNCLINE_WITH_CUDA}>)
if(SYNCLINE_WITH_CUDA)
  target_sources(library_tests PRIVATE motion/own_cost.cu)
endif()

# It replaces malloc, as the sanitizers do.
if(NOT SYNCLINE_SANITIZE)
  add_test_program(allocation_tests core/allocation_test.cpp)
  target_link_libraries(allocation_tests PRIVATE syncline)
endif()

add_test_program(command_tests)
add_unity_sources(command_tests .
  cli/command_test.cpp cli/learn_test.cpp io/files_test.cpp io/image_file_test.cpp io/npy_test.cpp
  io/text_matrix_test.cpp)
pkg_check_modules(VIPS_CPP REQUIRED IMPORTED_TARGET vips-cpp)
target_link_libraries(command_tests PRIVATE
  syncline_io PkgConfig::VIPS_CPP TIFF::TIFF nlohmann_json::nlohmann_json)
add_library(interrupter MODULE cli/interrupter.cpp)
target_link_libraries(interrupter PRIVATE syncline_settings)
target_compile_definitions(command_tests PRIVATE
  SYNCLINE_COMMAND="$<TARGET_FILE:syncline_cli>" SYNCLINE_INTERRUPTER="$<TARGET_FILE:interrupter>")
add_dependencies(command_tests interrupter syncline_cli syncline_cuda_emulated)

# Only for the linter: `./dev fuzz` builds it with Clang.
add_library(fuzzed_parsers OBJECT EXCLUDE_FROM_ALL fuzz/parsers.cpp)
target_link_libraries(fuzzed_parsers PRIVATE syncline_io)

if(SYNCLINE_PYTHON)
  add_subdirectory(python)
endif()
