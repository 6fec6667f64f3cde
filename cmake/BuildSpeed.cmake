# Unity builds and precompiled headers. Without them, parsing and instantiating the same headers
# takes most of the build time.
#
# CMake generates the files for both in the build directory, and their paths keep a compiler cache
# from sharing objects between build directories. So a build with a launcher, such as ccache, has no
# precompiled headers and forms its units with -include options.

# GCC's garbage collector would else traverse a large unit's heap several times. The value is in KiB.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=786432>)

# add_unity_sources(<target> <directory> <file>...)
#
# Adds the files in <directory> to <target> as one translation unit. Names with internal linkage
# must be unique within a unit. A unit of drivers should compile in under 15 s.
function(add_unity_sources target directory)
  cmake_path(ABSOLUTE_PATH directory)
  set(sources "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${directory} NORMALIZE)
    list(APPEND sources ${file})
  endforeach()
  target_sources(${target} PRIVATE ${sources})
  if(NOT SYNCLINE_UNITY_BUILD)
    return()
  endif()

  if(CMAKE_CXX_COMPILER_LAUNCHER)
    list(POP_BACK sources main_source)
    set_property(SOURCE ${sources} PROPERTY HEADER_FILE_ONLY ON)
    foreach(source IN LISTS sources)
      set_property(SOURCE ${main_source} APPEND PROPERTY COMPILE_OPTIONS -include ${source})
    endforeach()
  else()
    list(GET sources 0 first_source)
    cmake_path(RELATIVE_PATH first_source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${first_source} group)
    set_property(SOURCE ${sources} PROPERTY UNITY_GROUP ${group})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
endfunction()

# precompile_headers(<target> <header>...)
#
# Precompiles the common standard headers and the given ones. fmt must not be among them: in a debug
# build its pragmas would outlast it, and break Eigen.
function(precompile_headers target)
  if(NOT SYNCLINE_UNITY_BUILD OR CMAKE_CXX_COMPILER_LAUNCHER)
    return()
  endif()
  foreach(header IN ITEMS algorithm atomic chrono cmath filesystem fstream functional map memory
                          numeric optional ranges variant vector ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
