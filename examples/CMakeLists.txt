# Each links the shared library and nothing else, as a user's program would.
function(add_example name expected_output)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE syncline::syncline)
  add_test(NAME Example.${name} COMMAND ${name})
  set_tests_properties(Example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected_output}")
endfunction()

add_example(contour_steps "Finished: 2 contours")
add_example(echo_state "Worst error: 0.0")
add_example(gaussian_process "At 1.57: 25 ")
add_example(gestalt_laws "3 rows, 2 shades")
add_example(group_matrix "3 groups: 0 1 0 2 1 0 2")
