find_package(Python 3.11 COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
if(NOT Python_FOUND)
  message(FATAL_ERROR "Syncline needs Python 3.11 or later, with its headers. On Debian and Ubuntu:\n"
                      "  sudo apt install python3-dev")
endif()
if(NOT nanobind_ROOT)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(syncline_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN syncline)
add_unity_sources(syncline_python bindings
  arrays.cpp
  calls.cpp
  context.cpp
  dynamics.cpp
  gestalt.cpp
  grouping.cpp
  kernel_methods.cpp
  learning.cpp
  manifolds.cpp
  module.cpp
  motion.cpp
  objectives.cpp
  options.cpp
  regression.cpp
  reservoirs.cpp)
target_link_libraries(syncline_python PRIVATE syncline syncline_settings fmt::fmt)
foreach(library nanobind-static nanobind-static-abi3)
  if(TARGET ${library} AND SYNCLINE_UNITY_BUILD)
    set_target_properties(${library} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
set(package ${CMAKE_CURRENT_BINARY_DIR}/syncline)
set_target_properties(syncline_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})

if(NOT SKBUILD)
  # Makes this folder of the build importable, for the tests.
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/syncline syncline/*.py*)
  file(MAKE_DIRECTORY ${package})
  foreach(name IN LISTS sources)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/syncline/${name} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
