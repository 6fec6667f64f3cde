# How Syncline's own code is compiled. Targets get this by linking syncline_settings.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  else()
    # The enclosing project has not asked for a library that is many times slower.
    foreach(language CXX CUDA)
      string(APPEND CMAKE_${language}_FLAGS " ${CMAKE_${language}_FLAGS_RELEASE}")
    endforeach()
  endif()
endif()

# The public headers and all that nvcc reads stay within C++20, its latest.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The command, the library and the CUDA module lie side by side, and find each other there.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_BUILD_RPATH $ORIGIN)

add_library(syncline_settings INTERFACE)
target_include_directories(syncline_settings INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(syncline_settings INTERFACE SYNCLINE_VERSION="${PROJECT_VERSION}")

# Without contraction, a loop's vector body and its remainder round alike. The other two let loops
# with square roots and conditions vectorise, and change no result.
set(flags -ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wpedantic -Wshadow)
if(SYNCLINE_WERROR)
  list(APPEND flags -Werror)
endif()
if(SYNCLINE_SANITIZE)
  set(sanitizers -fsanitize=${SYNCLINE_SANITIZE} -fno-sanitize-recover=all)
  list(APPEND flags ${sanitizers} -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
target_compile_options(syncline_settings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

# A Python process may have loaded an older libstdc++ already, as conda's packages do. C++ programs
# get the shared one, so that their own operator new and exception state apply to the library too.
if(SYNCLINE_STATIC_LIBSTDCXX)
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:-Bsymbolic)
endif()
