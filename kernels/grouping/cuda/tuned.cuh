#pragma once

// The grouping kernels that have loops of their own on the GPU.

#include "kernels/cuda/cuda_backend.cuh"
#include "kernels/grouping/layers.hpp"
#include "kernels/grouping/matrix.hpp"
#include "kernels/grouping/moves.hpp"
#include "kernels/grouping/oscillators.hpp"

namespace syncline::detail {

void launch(CudaBackend& gpu, const FindAsymmetry& kernel);
void launch(CudaBackend& gpu, const ConvertBlock& kernel);
void launch(CudaBackend& gpu, const SweepOscillators& kernel);
void launch(CudaBackend& gpu, const LateralField& kernel);
void launch(CudaBackend& gpu, const AddRows& kernel);

/// Calls `use` with a value of the element type. nvcc keeps host lambdas out of
/// `DenseMatrix::visit`.
template <class Visitor>
void visit_type(const DenseMatrix& matrix, const Visitor& use) {
  if (matrix.dtype == DType::int8) {
    use(std::int8_t{});
  } else if (matrix.dtype == DType::float16) {
    use(Half{});
  } else {
    use(float{});
  }
}

}  // namespace syncline::detail
