#pragma once

// The kernel trick: linear methods on the features that a kernel stands for, without forming them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "syncline/grouping.hpp"
#include "syncline/kernel.hpp"
#include "syncline/model.hpp"
#include "syncline/progress.hpp"

namespace syncline {

namespace detail {
struct KernelMachine;
}

struct KernelRidgeOptions {
  Kernel kernel = kernels::gaussian();
  /// Added to the kernel matrix's diagonal. If unset, it and the kernel are tuned as a Gaussian
  /// process's are.
  std::optional<double> ridge{};
  bool center = true;  ///< Whether it fits the targets less their mean.
  ProgressCallback progress{};
};

/// Kernel ridge regression: a Gaussian process's mean, which keeps no N x N matrix.
class SYNCLINE_API KernelRidge : public Stored<KernelRidge> {
 public:
  KernelRidge(Context& context, const MatrixView& x, const MatrixView& y,
              const KernelRidgeOptions& options = {});

  [[nodiscard]] Matrix predict(const MatrixView& x, const ProgressCallback& progress = {}) const;

  [[nodiscard]] const Kernel& kernel() const;
  [[nodiscard]] double ridge() const { return ridge_; }
  /// What had to be added beyond the ridge.
  [[nodiscard]] double jitter() const { return jitter_; }
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;
  /// A row for each example.
  [[nodiscard]] Matrix dual_weights() const;

  [[nodiscard]] std::string to_bytes() const;
  static KernelRidge from_bytes(Context& context, std::string_view bytes);

 private:
  KernelRidge() = default;

  detail::Hidden<detail::KernelMachine> machine_{nullptr, nullptr};
  double ridge_ = 0;
  double jitter_ = 0;
};

struct KernelPerceptronOptions {
  Kernel kernel = kernels::gaussian();  ///< 1 is added to it, for the bias.
  int max_epochs = 50;
  std::uint64_t seed = 0;  ///< For the order of the examples.
  ProgressCallback progress{};
};

/// A perceptron for any number of classes. If no epoch is free of mistakes, its weights are their
/// mean over the training.
class SYNCLINE_API KernelPerceptron : public Stored<KernelPerceptron> {
 public:
  /// `classes` has one for each row. They count from 0.
  KernelPerceptron(Context& context, const MatrixView& x, std::span<const Label> classes,
                   const KernelPerceptronOptions& options = {});

  /// A column for each class.
  [[nodiscard]] Matrix scores(const MatrixView& x, const ProgressCallback& progress = {}) const;
  /// The classes with the highest scores.
  [[nodiscard]] std::vector<Label> predict(const MatrixView& x,
                                           const ProgressCallback& progress = {}) const;

  [[nodiscard]] int epochs() const { return epochs_; }
  [[nodiscard]] bool converged() const { return converged_; }
  [[nodiscard]] Index inputs() const;
  [[nodiscard]] std::string device() const;
  [[nodiscard]] Index class_count() const;
  /// How many examples it has kept.
  [[nodiscard]] Index support_size() const;

  [[nodiscard]] std::string to_bytes() const;
  static KernelPerceptron from_bytes(Context& context, std::string_view bytes);

 private:
  KernelPerceptron() = default;

  detail::Hidden<detail::KernelMachine> machine_{nullptr, nullptr};
  int epochs_ = 0;
  bool converged_ = false;
};

}  // namespace syncline
