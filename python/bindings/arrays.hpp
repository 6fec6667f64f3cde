#pragma once

// Arrays on their way in and out, by DLPack.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "syncline/array.hpp"
#include "syncline/grouping.hpp"

namespace syncline::python {

namespace nb = nanobind;

/// Any framework's array, on the host or on a GPU. Holding it keeps its memory alive.
class Array {
 public:
  /// The GPU is given apart, as CuPy's capsules do not name that of managed memory.
  Array(nb::ndarray<nb::ro> array, int gpu) : array_(std::move(array)), gpu_(gpu) {}

  [[nodiscard]] std::size_t ndim() const { return array_.ndim(); }
  [[nodiscard]] std::vector<Index> shape() const;
  /// Whether a `DType` stands for its elements.
  [[nodiscard]] bool has_known_type() const;
  /// Whether it lies as in C, but for gaps between the rows of a matrix if those are allowed.
  [[nodiscard]] bool is_row_major(bool allow_gaps) const;

  // Each needs a known type, and the dimensions and layout of such a view.
  [[nodiscard]] MatrixView matrix() const;
  [[nodiscard]] ImageView image() const;
  [[nodiscard]] SparseView sparse(const Array& offsets, const Array& columns) const;

 private:
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Index extent(std::size_t axis) const { return array_.shape_ptr()[axis]; }

  nb::ndarray<nb::ro> array_;
  int gpu_;
};

/// An interaction, with the arrays that its view points to.
struct Interaction {
  InteractionView view;
  std::vector<Array> arrays;
};

template <class T>
using HostArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> span_of(const HostArray<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
using NumPyArray = nb::ndarray<nb::numpy, T>;

/// Hands a vector's memory over to NumPy. Without a shape, the array is a vector too.
template <class T>
NumPyArray<T> to_numpy(std::vector<T> values, std::initializer_list<Index> shape = {}) {
  std::vector<std::size_t> extents(shape.begin(), shape.end());
  if (extents.empty()) extents.push_back(values.size());
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      held.get(), [](void* memory) noexcept { delete static_cast<std::vector<T>*>(memory); });
  return {held.release()->data(), extents.size(), extents.data(), owner};
}

}  // namespace syncline::python
