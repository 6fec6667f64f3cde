# The readers of files use this too, and they are not part of the library.
add_library(syncline_host_memory STATIC cpu/host_memory.cpp)
target_link_libraries(syncline_host_memory PRIVATE syncline_settings fmt::fmt)

# The kernels keep vectors in arrays, which rules out those of unknown length. Each target costs a
# minute of build time, so x86 has AVX-512, AVX2 and the portable one.
set(disabled_targets HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)
file(READ /proc/cpuinfo processor_description LIMIT 8192)
if(NOT SYNCLINE_ALL_TARGETS AND NOT processor_description MATCHES avx512f)
  string(APPEND disabled_targets |HWY_AVX3)
endif()
add_library(syncline_highway INTERFACE)
target_link_libraries(syncline_highway INTERFACE hwy::hwy)
target_compile_definitions(syncline_highway INTERFACE "HWY_DISABLED_TARGETS=(${disabled_targets})")
if(SYNCLINE_SANITIZE)
  target_compile_definitions(syncline_highway INTERFACE HWY_COMPILE_ONLY_STATIC)
  target_compile_options(syncline_highway INTERFACE -march=native)
endif()

# Each of these has Highway include it once per target, and must be the main file of its unit.
add_library(syncline_cpu STATIC
  features/cpu/run.cpp
  grouping/cpu/dense_kernels.cpp
  image/cpu/run.cpp
  manifold/cpu/run.cpp
  motion/cpu/run.cpp
  network/cpu/convolve.cpp
  network/cpu/run.cpp
  objectives/cpu/run.cpp
  pairs/cpu/run.cpp
  regression/cpu/run.cpp
  reservoir/cpu/drive.cpp)
add_unity_sources(syncline_cpu .
  cpu/cpu_backend.cpp cpu/threads.cpp algebra/cpu/blas.cpp algebra/cpu/run.cpp grouping/cpu/run.cpp
  reservoir/cpu/run.cpp sparse/cpu/run.cpp)
target_link_libraries(syncline_cpu PRIVATE
  syncline_settings syncline_host_memory syncline_highway OpenMP::OpenMP_CXX ${OPENBLAS_LIBRARY})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(intrinsics_header immintrin.h)
endif()
precompile_headers(syncline_cpu ${intrinsics_header})
target_include_directories(syncline_cpu SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIR})

# The tests call this too, for the emulated device.
function(add_cuda_sources target)
  add_unity_sources(${target} ${PROJECT_SOURCE_DIR}/kernels
    cuda/cuda_backend.cu cuda/module.cu cuda/primitives.cu algebra/cuda/run.cu
    manifold/cuda/run.cu motion/cuda/run.cu objectives/cuda/run.cu regression/cuda/run.cu
    reservoir/cuda/run.cu)
  add_unity_sources(${target} ${PROJECT_SOURCE_DIR}/kernels
    grouping/cuda/add_rows.cu grouping/cuda/asymmetry.cu grouping/cuda/convert.cu
    grouping/cuda/lateral_field.cu grouping/cuda/run.cu grouping/cuda/sweep.cu features/cuda/run.cu
    image/cuda/run.cu network/cuda/run.cu pairs/cuda/run.cu sparse/cuda/run.cu)
endfunction()

if(SYNCLINE_WITH_CUDA)
  add_library(syncline_cuda MODULE)
  add_cuda_sources(syncline_cuda)
  target_link_libraries(syncline_cuda PRIVATE syncline_settings CUDA::cublas CUDA::cusolver CUDA::cuda_driver)
  # Kernels use std::array, std::min and the like. The host code only launches them.
  target_compile_options(syncline_cuda PRIVATE --expt-relaxed-constexpr --threads=0 -Xcompiler=-O1
    $<$<BOOL:${SYNCLINE_WERROR}>:-Werror=all-warnings>)
  target_link_options(syncline_cuda PRIVATE LINKER:--no-undefined)
endif()
