function(add_python_test name)
  add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest --quiet ${ARGN}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment
    PATH=path_list_prepend:$<TARGET_FILE_DIR:syncline_cli>
    PYTHONPATH=set:${PROJECT_BINARY_DIR}/python
    SYNCLINE_EMULATED_MODULE=set:$<TARGET_FILE:syncline_cuda_emulated>)
  set_tests_properties(Python.${name} PROPERTIES ENVIRONMENT_MODIFICATION "${environment}")
endfunction()

add_python_test(docstrings --doctest-modules --pyargs syncline)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_python_test(${name} ${file})
endforeach()
