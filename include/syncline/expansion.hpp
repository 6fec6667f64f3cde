#pragma once

// Fixed features of the inputs, on which a linear model fits a curved function.

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
class Expander;
}

/// The inputs themselves.
struct PlainInputs {};

/// Every product of up to `degree` inputs, from the constant on, in order of degree.
struct PolynomialTerms {
  int degree = 2;
  /// Weighs them so that two rows' dot product is the kernel (x . x' + 1)^degree.
  bool match_kernel = false;
};

// The next two take the rows of one call as a sequence, before which its first row is repeated.

/// x(t), x(t - 1), ..., x(t - lags).
struct TimeHistory {
  int lags = 1;
};

/// For each filter in turn, its convolution with each input.
struct TemporalFilters {
  Matrix bank;  ///< A row for each filter: the weights of x(t), x(t - 1), and so on.
};

/// Gaussians around centres.
struct RadialBases {
  Index count = 50;           ///< Of centres from k-means. Fewer distinct rows give fewer.
  Matrix centres = Matrix();  ///< Or these.
  /// The deviation along all inputs, or along each. If empty, it follows the centres' spacing.
  std::vector<double> lengths{};
  std::uint64_t seed = 0;
};

/// Random sines, whose dot product nears the Gaussian kernel (Rahimi and Recht 2007).
struct RandomFeatures {
  Index count = 500;
  std::vector<double> lengths{};  ///< As a kernel's.
  std::uint64_t seed = 0;
};

/// The hidden layer of an extreme learning machine: tanh of random sums of the standardised inputs.
struct RandomUnits {
  Index count = 500;
  double gain = 1;  ///< On the weights. More follows finer detail.
  std::uint64_t seed = 0;
};

using ExpansionOptions = std::variant<PlainInputs, PolynomialTerms, TimeHistory, TemporalFilters,
                                      RadialBases, RandomFeatures, RandomUnits>;

class SYNCLINE_API Expansion : public Stored<Expansion> {
 public:
  /// Takes from `x` what the options leave to the data.
  Expansion(Context& context, const MatrixView& x, const ExpansionOptions& options,
            const ProgressCallback& progress = {});

  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;
  [[nodiscard]] Index features() const;

  [[nodiscard]] Matrix transform(const MatrixView& x, const ProgressCallback& progress = {}) const;

  [[nodiscard]] std::string to_bytes() const;
  static Expansion from_bytes(Context& context, std::string_view bytes);

 private:
  explicit Expansion(detail::Hidden<detail::Expander> expander) : expander_(std::move(expander)) {}

  detail::Hidden<detail::Expander> expander_;
};

}  // namespace syncline
