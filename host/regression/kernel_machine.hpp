#pragma once

#include <memory>

#include "host/regression/process.hpp"

namespace syncline::detail {

/// A weighted sum of a row's kernel with some stored rows.
struct KernelMachine {
  KernelMachine(std::shared_ptr<Backend> device, const Kernel& function, OwnedBlock rows,
                OwnedBlock row_weights, OutputUnits output_units);
  static Hidden<KernelMachine> read(Backends& backends, const io::NpzReader& archive);
  void write(io::NpzWriter& archive) const;

  [[nodiscard]] Matrix predict(const MatrixView& x, const ProgressCallback& progress) const;

  std::shared_ptr<Backend> backend;
  KernelFunction kernel;
  OwnedBlock support;
  OwnedBlock weights;
  OutputUnits units;
};

}  // namespace syncline::detail
