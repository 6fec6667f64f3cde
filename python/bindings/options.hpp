#pragma once

// Keyword arguments, read into the structs of options. So the defaults are those of C++.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/nanobind.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "syncline/syncline.hpp"

namespace syncline::python {

namespace nb = nanobind;

/// An enumeration's names, in the order of its values.
template <class Enum>
inline constexpr auto names = nullptr;
template <>
inline constexpr std::array names<Cue>{"color", "texture", "cells", "contour"};
template <>
inline constexpr std::array names<DmpRegression>{"global", "local"};
template <>
inline constexpr std::array names<Effort>{"fast", "normal", "best"};
template <>
inline constexpr std::array names<KernelKind>{"constant",           "gaussian", "matern",
                                              "rational_quadratic", "periodic", "polynomial"};
template <>
inline constexpr std::array names<Learner>{"network", "prototypes"};
template <>
inline constexpr std::array names<Method>{"kuramoto", "clm"};
template <>
inline constexpr std::array names<Metric>{"cosine", "euclidean"};
template <>
inline constexpr std::array names<Normalization>{"row_strength", "feature_count"};
template <>
inline constexpr std::array names<Optimizer>{"pi_bb", "pi2", "cma", "power"};
template <>
inline constexpr std::array names<Storage>{"auto", "float32", "float16", "int8"};
template <>
inline constexpr std::array names<UkrKernel>{"gaussian", "quartic"};

/// A type, for the package to pass expansions on.
struct ExpansionChoice {
  ExpansionOptions options;
};

/// Raises a ValueError that says what the argument is, and what it may be.
[[noreturn]] void refuse(std::string_view name, nb::handle value, std::string_view wanted);

void convert(std::string_view name, nb::handle value, bool& target);
void convert(std::string_view name, nb::handle value, double& target);
/// From a float32 array.
void convert(std::string_view name, nb::handle value, std::vector<float>& target);
/// From float64 arrays.
void convert(std::string_view name, nb::handle value, std::vector<double>& target);
void convert(std::string_view name, nb::handle value, Matrix& target);
/// From a whole number, or several.
void convert(std::string_view name, nb::handle value, std::vector<int>& target);
void convert(std::string_view name, nb::handle value, Kernel& target);
/// From an int32 array and the next label.
void convert(std::string_view name, nb::handle value, Start& target);

template <std::integral T>
void convert(std::string_view name, nb::handle value, T& target) {
  if (PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, target)) return;
  refuse(name, value, fmt::format("a whole number from 0 to {}", std::numeric_limits<T>::max()));
}

template <class Enum>
  requires std::is_enum_v<Enum>
void convert(std::string_view name, nb::handle value, Enum& target) {
  const std::string_view text = nb::isinstance<nb::str>(value) ? nb::cast<const char*>(value) : "";
  const auto found = std::ranges::find(names<Enum>, text);
  if (found == names<Enum>.end())
    refuse(name, value, fmt::format("one of '{}'", fmt::join(names<Enum>, "', '")));
  target = static_cast<Enum>(found - names<Enum>.begin());
}

template <class T>
void convert(std::string_view name, nb::handle value, std::optional<T>& target) {
  convert(name, value, target.emplace());
}

/// A call's keyword arguments. None stands for the default.
class Keywords {
 public:
  /// The package has read `device` and `threads`.
  explicit Keywords(const nb::dict& given);

  /// None if it is not given.
  nb::handle take(std::string_view name);

  template <class T>
  void read(std::string_view name, T& target) {
    if (const nb::handle value = take(name); !value.is_none()) convert(name, value, target);
  }

  /// Raises a TypeError for one that nothing has taken.
  void require_all_taken() const;

 private:
  std::vector<std::pair<std::string_view, nb::handle>> left_;
  std::vector<std::string_view> known_;
};

// Each of these takes all keywords that are left.
GroupingOptions read_grouping_options(Keywords& keywords, ProgressCallback progress);
/// The same but for the method.
GroupingOptions read_dynamics_options(Keywords& keywords, ProgressCallback progress);
ImageOptions read_image_options(Keywords& keywords, ProgressCallback progress);
LearningOptions read_learning_options(Keywords& keywords, ProgressCallback progress);

}  // namespace syncline::python
