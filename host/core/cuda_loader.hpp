#pragma once

#include <string>

#include "kernels/cuda_module.hpp"

namespace syncline::detail {

/// Loads the CUDA module at `path`, or the one beside the library if that is empty. It stays
/// loaded until the process ends. Throws `DeviceError` with the reason.
const CudaModule& load_cuda_module(const std::string& path);

}  // namespace syncline::detail
