#pragma once

// NumPy's archives of named arrays, in which models are saved.

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "syncline/array.hpp"

namespace syncline::io {

inline constexpr Index any_extent = -1;

class NpzReader {
 public:
  /// Unpacked, an archive may hold this much, or so many times its own size.
  static constexpr std::uint64_t max_bytes = std::uint64_t{1} << 28U;
  static constexpr std::uint64_t max_growth = 16;

  explicit NpzReader(std::string_view bytes);

  struct Floats {
    std::vector<Index> shape;
    std::vector<float> values;
  };

  [[nodiscard]] bool has(const std::string& name) const { return members_.contains(name + ".npy"); }
  /// Throws unless there is such an array, with at least one number and only finite ones.
  [[nodiscard]] Floats floats(const std::string& name) const;
  /// Also throws if it has another shape.
  [[nodiscard]] std::vector<float> floats(const std::string& name,
                                          const std::vector<Index>& shape) const;
  [[nodiscard]] std::string text(const std::string& name) const;

  // These are float64, and throw likewise.

  [[nodiscard]] syncline::Matrix matrix(const std::string& name, Index rows = any_extent,
                                        Index columns = any_extent) const;
  [[nodiscard]] std::vector<double> vector(const std::string& name, Index size = any_extent) const;
  [[nodiscard]] double number(const std::string& name) const;
  /// A whole number from 0.
  [[nodiscard]] Index count(const std::string& name) const;

 private:
  template <class T>
  struct Numbers;
  template <class T>
  [[nodiscard]] Numbers<T> numbers(const std::string& name, const std::vector<Index>* shape) const;
  [[nodiscard]] const std::string& member(const std::string& name) const;

  std::map<std::string, std::string> members_;
};

class NpzWriter {
 public:
  void add(const std::string& name, std::span<const float> values, const std::vector<Index>& shape);
  void add(const std::string& name, const syncline::Matrix& matrix);
  void add(const std::string& name, std::span<const double> values);
  /// For `Index` and `std::int32_t`.
  template <class T>
  void add_indices(const std::string& name, std::span<const T> indices);
  void add_number(const std::string& name, double number);
  void add(const std::string& name, std::int32_t number);
  /// The text must be ASCII.
  void add(const std::string& name, std::string_view text);

  /// The same arrays give the same bytes.
  [[nodiscard]] std::string pack() const;

 private:
  std::map<std::string, std::string> members_;
};

}  // namespace syncline::io
