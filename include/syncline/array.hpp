#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <ranges>
#include <type_traits>
#include <vector>

namespace syncline {

/// Sizes and offsets. A matrix may hold more than 2^31 entries.
using Index = std::int64_t;

/// An IEEE 754 binary16 number, as its bits.
struct Half {
  std::uint16_t bits;
};

/// The element types that views can hold.
enum class DType : std::uint8_t {
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  float32,
  float64,
};

/// A C++ type that has a `DType`.
template <class T>
concept Element =
    std::integral<T> || std::same_as<T, Half> || std::same_as<T, float> || std::same_as<T, double>;

/// The `DType` of a C++ type.
template <Element T>
constexpr DType dtype_of() {
  constexpr bool is_signed = std::is_signed_v<T>;
  if constexpr (std::same_as<T, Half>) {
    return DType::float16;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else if constexpr (sizeof(T) == 1) {
    return is_signed ? DType::int8 : DType::uint8;
  } else if constexpr (sizeof(T) == 2) {
    return is_signed ? DType::int16 : DType::uint16;
  } else if constexpr (sizeof(T) == 4) {
    return is_signed ? DType::int32 : DType::uint32;
  } else {
    return is_signed ? DType::int64 : DType::uint64;
  }
}

/// The `gpu` of a view whose elements are on no GPU.
inline constexpr int host_memory = -1;

/// A row-major matrix. The view neither owns nor changes it.
struct MatrixView {
  const void* data = nullptr;
  DType dtype = DType::float32;
  Index rows = 0;
  Index columns = 0;
  Index row_stride = 0;   ///< Elements from the start of one row to the start of the next.
  int gpu = host_memory;  ///< The number of the GPU whose memory `data` points to.
};

/// Views `rows` x `columns` elements that are stored without gaps.
template <Element T>
constexpr MatrixView matrix_view(const T* data, Index rows, Index columns) {
  return {.data = data,
          .dtype = dtype_of<T>(),
          .rows = rows,
          .columns = columns,
          .row_stride = columns};
}

/// A row-major float64 matrix that owns its entries, in host memory.
struct Matrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<double> values = std::vector<double>(static_cast<std::size_t>(rows * columns));

  double& operator()(Index row, Index column) { return values[offset(row, column)]; }
  double operator()(Index row, Index column) const { return values[offset(row, column)]; }
  operator MatrixView() const { return matrix_view(values.data(), rows, columns); }

 private:
  [[nodiscard]] std::size_t offset(Index row, Index column) const {
    return static_cast<std::size_t>((row * columns) + column);
  }
};

/// A square matrix in compressed sparse rows. Both triangles are stored. A row's
/// columns may come in any order, repeated ones add up, and missing ones are 0.
struct SparseView {
  Index size = 0;                 ///< Rows, and columns.
  Index entries = 0;              ///< The length of `columns` and of `values`.
  const void* offsets = nullptr;  ///< Where each row starts, and then where the last one ends.
  const void* columns = nullptr;
  const void* values = nullptr;
  DType offset_dtype = DType::int64;
  DType column_dtype = DType::int32;
  DType dtype = DType::float32;
  int gpu = host_memory;  ///< Where all three arrays are.
};

/// Views three arrays, such as vectors or spans, as compressed sparse rows.
template <std::ranges::contiguous_range Offsets, std::ranges::contiguous_range Columns,
          std::ranges::contiguous_range Values>
constexpr SparseView sparse_view(const Offsets& offsets, const Columns& columns,
                                 const Values& values) {
  return {.size = std::ssize(offsets) - 1,
          .entries = std::min(std::ssize(columns), std::ssize(values)),
          .offsets = std::data(offsets),
          .columns = std::data(columns),
          .values = std::data(values),
          .offset_dtype = dtype_of<std::ranges::range_value_t<Offsets>>(),
          .column_dtype = dtype_of<std::ranges::range_value_t<Columns>>(),
          .dtype = dtype_of<std::ranges::range_value_t<Values>>()};
}

/// A sparse interaction that owns its rows.
struct SparseMatrix {
  std::vector<Index> offsets;
  std::vector<std::int32_t> columns;
  std::vector<float> values;

  [[nodiscard]] SparseView view() const { return sparse_view(offsets, columns, values); }
};

/// How alike two vectors are.
enum class Metric : std::uint8_t {
  cosine,     ///< The cosine of their angle. Suits embeddings.
  euclidean,  ///< Minus their squared distance. Suits positions and measurements.
};

/// Features as vectors, one per row. Two of them interact by how alike they are.
struct FeatureView {
  MatrixView vectors;
  Metric metric = Metric::cosine;
};

/// Views `count` vectors of `dimensions` elements that are stored without gaps.
template <Element T>
constexpr FeatureView feature_view(const T* data, Index count, Index dimensions,
                                   Metric metric = Metric::cosine) {
  return {.vectors = matrix_view(data, count, dimensions), .metric = metric};
}

/// Oriented elements, one per row: x, y, and the angle in radians from the x axis towards the y
/// axis. Half a turn makes no difference, and neither does the unit of length.
struct EdgeView {
  MatrixView elements;
};

/// Views `count` oriented elements that are stored without gaps.
template <Element T>
constexpr EdgeView edge_view(const T* data, Index count) {
  return {matrix_view(data, count, 3)};
}

/// An image: rows from the top without gaps, channels interleaved.
struct ImageView {
  const void* data = nullptr;
  DType dtype = DType::uint8;
  Index height = 0;
  Index width = 0;
  int channels = 3;  ///< 1: grey. 2: grey and alpha. 3: RGB. 4: RGB and alpha.
  int gpu = host_memory;
};

/// Views `height` x `width` pixels of `channels` elements each.
template <Element T>
constexpr ImageView image_view(const T* data, Index height, Index width, int channels) {
  return {
      .data = data, .dtype = dtype_of<T>(), .height = height, .width = width, .channels = channels};
}

/// Says that a view points to the memory of a GPU.
///
///     syncline::group(context, syncline::on_gpu(syncline::matrix_view(device_pointer, n, n)));
template <class View>
[[nodiscard]] constexpr View on_gpu(View view, int gpu = 0) {
  if constexpr (std::same_as<View, FeatureView>) {
    view.vectors.gpu = gpu;
  } else if constexpr (std::same_as<View, EdgeView>) {
    view.elements.gpu = gpu;
  } else {
    view.gpu = gpu;
  }
  return view;
}

}  // namespace syncline
