# What is installed. Each part finds the others by a relative path, so the tree can be moved.

# Links a target with its final run path. CMake would else pad the build tree's run path with empty
# entries, for which the loader searches the current directory.
function(set_run_path target)
  list(REMOVE_DUPLICATES ARGN)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${ARGN}")
endfunction()

set(modules "")
# Else the loader may take another build of OpenBLAS.
cmake_path(GET OPENBLAS_LIBRARY PARENT_PATH openblas_directory)
set_run_path(syncline $ORIGIN ${openblas_directory})
set_property(TARGET syncline PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)

if(SYNCLINE_WITH_CUDA)
  list(APPEND modules syncline_cuda)
  set(cuda_directories "")
  if(SKBUILD)
    # NVIDIA's wheels come first, as PyTorch must find the versions that it has installed. CUDA 13
    # has one directory, and CUDA 12 one for each library.
    foreach(package cu${CUDAToolkit_VERSION_MAJOR} cublas cusolver)
      list(APPEND cuda_directories $ORIGIN/../nvidia/${package}/lib)
    endforeach()
  endif()
  foreach(library cublas cusolver)
    cmake_path(GET CUDA_${library}_LIBRARY PARENT_PATH directory)
    list(APPEND cuda_directories ${directory})
  endforeach()
  set_run_path(syncline_cuda ${cuda_directories})
endif()

if(SYNCLINE_WITH_MPI)
  list(APPEND modules syncline_mpi)
  # A cluster keeps its MPI in a directory of its own.
  set_run_path(syncline_mpi)
  set_property(TARGET syncline_mpi PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
endif()

if(SKBUILD)
  # A wheel holds no symbolic links, and keeps everything in the package's directory.
  set_property(TARGET syncline PROPERTY VERSION)
  set_property(TARGET syncline PROPERTY SOVERSION)
  set_run_path(syncline_cli $ORIGIN)
  set_run_path(syncline_python $ORIGIN)
  install(TARGETS syncline ${modules} syncline_cli syncline_python DESTINATION syncline)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS syncline EXPORT syncline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/syncline TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/syncline)
if(SYNCLINE_CLI)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  # The installed command has another run path than the build tree's, so it is linked separately.
  add_executable(syncline_installed_cli)
  target_link_libraries(syncline_installed_cli PRIVATE syncline_cli_objects)
  set_target_properties(syncline_installed_cli PROPERTIES
    OUTPUT_NAME syncline RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/installed)
  set_run_path(syncline_installed_cli $ORIGIN/${to_libraries})
  set_property(TARGET syncline_installed_cli PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(syncline_installed_cli syncline_cli)
  install(TARGETS syncline_installed_cli)
endif()

# The library's dependencies are all private, so the exported targets are the whole package.
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/syncline)
install(EXPORT syncline NAMESPACE syncline:: FILE synclineTargets.cmake DESTINATION ${package_directory})
file(CONFIGURE OUTPUT synclineConfig.cmake @ONLY
  CONTENT [[include("${CMAKE_CURRENT_LIST_DIR}/synclineTargets.cmake")]])
write_basic_package_version_file(synclineConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/synclineConfig.cmake
  ${PROJECT_BINARY_DIR}/synclineConfigVersion.cmake DESTINATION ${package_directory})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
