#include "host/io/matrix_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/core/check.hpp"
#include "host/io/csv_matrix.hpp"
#include "host/io/matrix_market.hpp"
#include "host/io/npy.hpp"
#include "host/ranks/split.hpp"
#include "kernels/dtype.hpp"

namespace syncline::io {
namespace {

bool is_table(const Path& path) {
  const std::string extension = extension_of(path);
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

}  // namespace

Matrix read_matrix(const Path& path, const detail::Seat& seat) {
  if (extension_of(path) == ".npy") return read_npy_columns(path, seat);
  if (extension_of(path) == ".mtx") return parse_matrix_market(read_whole(path));
  detail::require(is_table(path), "a matrix must be a .npy, .mtx, .csv, .tsv or .txt file");
  return parse_csv_matrix(read_whole(path));
}

Array read_rows(const Path& path, const detail::Seat& seat) {
  if (extension_of(path) == ".npy") return read_npy_rows(path, seat);
  detail::require(is_table(path), "it must be a .npy, .csv, .tsv or .txt file");
  Array all = parse_csv_rows(read_whole(path));
  if (seat.count == 1) return all;
  const MatrixView table = all.as_matrix();
  const detail::Range rows = even_share(table.rows, seat);
  Array own(all.dtype(), {rows.size(), table.columns});
  std::copy_n(all.data() + (rows.begin * table.columns * detail::size_of(all.dtype())), own.bytes(),
              own.data());
  return own;
}

Array read_edges(const Path& path) {
  return is_table(path) ? parse_csv_edges(read_whole(path)) : read_rows(path);
}

std::vector<Label> read_label_vector(const Path& path) {
  const Array array = read_rows(path);
  const std::vector<Index>& shape = array.shape();
  detail::require(array.bytes() > 0 && (shape.size() == 1 || (shape.size() == 2 && shape[1] == 1)),
                  "it must hold one label per feature, in one column");
  return as_labels(array);
}

std::vector<Label> read_classes(const Path& path, Index count) {
  if (is_table(path)) {
    if (auto labels = parse_csv_names(read_whole(path), count)) return *std::move(labels);
  }
  return read_label_vector(path);
}

std::vector<Label> as_labels(const Array& array) {
  std::vector<Label> labels(array.bytes() / detail::size_of(array.dtype()));
  detail::visit_elements(array.dtype(), array.data(), [&](const auto* elements) {
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const double value = detail::to_double(elements[i]);
      if (value != std::floor(value) || std::fabs(value) > std::numeric_limits<Label>::max()) {
        detail::reject("label {} is {}; it must be a whole number below 2^31", i, value);
      }
      labels[i] = static_cast<Label>(value);
    }
  });
  return labels;
}

void require_label_vector_format(const Path& path) {
  const std::string extension = extension_of(path);
  detail::require(extension == ".npy" || extension == ".csv",
                  "the labels of a matrix or of features go to a .npy or .csv file");
}

void write_label_vector(const Path& path, std::span<const Label> labels) {
  require_label_vector_format(path);
  if (extension_of(path) == ".npy") {
    write_npy(path, labels, {std::ssize(labels)});
  } else {
    write_whole(path, {fmt::format("{}\n", fmt::join(labels, "\n"))});
  }
}

}  // namespace syncline::io
