#pragma once

#include <vector>

#include "host/algebra/table.hpp"
#include "host/io/npz.hpp"
#include "kernels/regression/covariance.hpp"
#include "syncline/kernel.hpp"

namespace syncline::detail {

/// The length that a factor takes along each input, unless it is given one.
std::vector<double> natural_lengths(KernelKind kind, const Moments& inputs);

/// Gives each factor without lengths `share` times its natural ones.
Kernel with_lengths(const Kernel& kernel, const Moments& inputs, double share = 1);

/// A kernel with all its lengths, on a back end.
class KernelFunction {
 public:
  /// Throws unless the lengths suit that many inputs.
  KernelFunction(Backend& backend, Kernel kernel, Index inputs);

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }

  void fill(const Block& a, const Block& b, const Block& matrix, Pairs pairs = Pairs::all) const;
  [[nodiscard]] OwnedBlock between(const Block& a, const Block& b) const;
  /// Of each row with itself, as a column.
  [[nodiscard]] OwnedBlock diagonal(const Block& rows) const;

  /// Adds the derivatives of the pairs' weighted sum, by the logarithms of the parameters.
  void add_gradient(const Block& a, const Block& b, const Block& weights, Pairs pairs,
                    std::vector<double>& gradient) const;

 private:
  Backend* backend_;
  Kernel kernel_;
  Buffer<Factor> factors_;
  Buffer<double> weights_;
  Buffer<std::uint32_t> products_;
  Covariance view_;
};

void write_kernel(io::NpzWriter& archive, const Kernel& kernel);
Kernel read_kernel(const io::NpzReader& archive);

}  // namespace syncline::detail
