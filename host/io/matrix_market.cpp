#include "host/io/matrix_market.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "host/core/check.hpp"
#include "host/io/text.hpp"

namespace syncline::io {
namespace {

using detail::reject;
using detail::require;

constexpr Index max_count = Index{1} << 53U;

/// The numbers of a file, line by line, without comments and empty lines.
class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// Moves to the next line that holds something. Returns false at the end.
  bool next() {
    if (!trim(line_).empty()) reject("line {} has {} left over", number_, excerpt(trim(line_)));
    while (!rest_.empty()) {
      ++number_;
      line_ = trim(take_line(rest_));
      if (!line_.empty() && !line_.starts_with('%')) return true;
      line_ = {};
    }
    return false;
  }

  double number() {
    const std::string_view word = take_word(line_);
    require(!word.empty(), "line {} ends too early", number_);
    const std::optional<double> value = parse_number(word);
    if (!value) reject("line {} holds {}, which is not a number", number_, excerpt(word));
    return *value;
  }

  Index integer(std::string_view name, Index lowest, Index highest) {
    const double value = number();
    require(value >= static_cast<double>(lowest) && value <= static_cast<double>(highest) &&
                value == std::floor(value),
            "line {} gives {} as the {}; it must be a whole number from {} to {}", number_, value,
            name, lowest, highest);
    return static_cast<Index>(value);
  }

  [[nodiscard]] Index line_number() const { return number_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  Index number_ = 0;
};

struct Banner {
  bool coordinate;
  bool pattern;
  bool symmetric;
};

Banner parse_banner(std::string_view text) {
  text = trim(text);
  const std::string line = to_lower(std::string(take_line(text)));
  std::string_view words = line;
  require(take_word(words) == "%%matrixmarket" && take_word(words) == "matrix",
          "it does not start with '%%MatrixMarket matrix'");
  const std::string_view format = take_word(words);
  const std::string_view field = take_word(words);
  const std::string_view symmetry = take_word(words);
  require(format == "coordinate" || format == "array", "its format is {}; use coordinate or array",
          excerpt(format));
  require(field == "real" || field == "double" || field == "integer" ||
              field == "unsigned-integer" || (field == "pattern" && format == "coordinate"),
          "its entries are {}; use real, integer or pattern", excerpt(field));
  require(symmetry == "general" || symmetry == "symmetric",
          "its symmetry is {}; use general or symmetric", excerpt(symmetry));
  return {.coordinate = format == "coordinate",
          .pattern = field == "pattern",
          .symmetric = symmetry == "symmetric"};
}

void require_entry(Lines& lines, Index entry, Index entries) {
  require(lines.next(), "the file is truncated: it ends after {} of {} entries", entry, entries);
}

/// An array runs down the columns, from the diagonal if it is symmetric.
Array read_array(Lines& lines, const Banner& banner, Index rows, Index columns, Index entries) {
  Array matrix(DType::float64, {rows, columns});
  auto* values = matrix.data<double>();
  Index row = 0;
  Index column = 0;
  for (Index entry = 0; entry < entries; ++entry) {
    require_entry(lines, entry, entries);
    const double value = values[(row * columns) + column] = lines.number();
    if (banner.symmetric) values[(column * columns) + row] = value;
    if (++row == rows) {
      ++column;
      row = banner.symmetric ? column : 0;
    }
  }
  return matrix;
}

struct Entry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// A symmetric file gives each pair on one side of the diagonal, though not always the same.
void require_one_side(const std::vector<Entry>& entries) {
  const auto is_upper = [](const Entry& entry) {
    return entry.row < entry.column && entry.value != 0;
  };
  if (std::ranges::none_of(entries, is_upper)) return;
  std::vector<std::pair<std::int32_t, std::int32_t>> lower;
  for (const auto& [row, column, value] : entries) {
    if (row > column && value != 0) lower.emplace_back(row, column);
  }
  std::ranges::sort(lower);
  for (const Entry& entry : entries) {
    require(
        !is_upper(entry) || !std::ranges::binary_search(lower, std::pair(entry.column, entry.row)),
        "it is declared symmetric, but gives row {}, column {} on both sides of the diagonal; "
        "declare it general",
        entry.column + 1, entry.row + 1);
  }
}

SparseArray compress(const std::vector<Entry>& entries, Index size, bool mirror) {
  const auto for_each_entry = [&](const auto& use) {
    for (const auto& [row, column, value] : entries) {
      use(row, column, value);
      if (mirror && row != column) use(column, row, value);
    }
  };
  // Each row's offset stands two places on while it is counted, and one while it is filled.
  SparseArray matrix{.offsets = std::vector<Index>(size + 2), .columns = {}, .values = {}};
  for_each_entry([&](Index row, Index /*column*/, double /*value*/) { ++matrix.offsets[row + 2]; });
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  matrix.columns.resize(matrix.offsets.back());
  matrix.values.resize(matrix.offsets.back());
  for_each_entry([&](Index row, std::int32_t column, double value) {
    const Index position = matrix.offsets[row + 1]++;
    matrix.columns[position] = column;
    matrix.values[position] = value;
  });
  matrix.offsets.pop_back();
  return matrix;
}

SparseArray read_coordinates(Lines& lines, const Banner& banner, Index size, Index count) {
  // The rows' share is what grouping them takes, so that an absurd size is refused at once.
  detail::require_host_memory(
      (100.0 * static_cast<double>(size)) + (40.0 * static_cast<double>(count)), "the matrix");
  std::vector<Entry> entries(count);
  for (Index i = 0; i < count; ++i) {
    require_entry(lines, i, count);
    entries[i] = {.row = static_cast<std::int32_t>(lines.integer("row", 1, size) - 1),
                  .column = static_cast<std::int32_t>(lines.integer("column", 1, size) - 1),
                  .value = banner.pattern ? 1 : lines.number()};
  }
  if (banner.symmetric) require_one_side(entries);
  return compress(entries, size, banner.symmetric);
}

}  // namespace

Matrix parse_matrix_market(std::string_view text) {
  text = without_byte_order_mark(text);
  const Banner banner = parse_banner(text);
  Lines lines(text);
  require(lines.next(), "the file is truncated before the matrix's size");
  constexpr Index max_side = Index{1} << 31U;
  const Index rows = lines.integer("number of rows", 0, max_side);
  const Index columns = lines.integer("number of columns", 0, max_side);
  require(!banner.symmetric || rows == columns, "it is declared symmetric, but is {} x {}", rows,
          columns);
  const Index dense_entries = banner.symmetric ? rows * (rows + 1) / 2 : rows * columns;
  const Index entries =
      banner.coordinate ? lines.integer("number of entries", 0, max_count) : dense_entries;
  require(entries <= std::ssize(text), "the file is truncated: {} bytes cannot hold {} entries",
          text.size(), entries);
  require(
      !banner.coordinate || rows == columns,
      "the matrix is not square: it has {} rows and {} columns, but needs one of each per feature",
      rows, columns);

  Matrix matrix = banner.coordinate ? Matrix(read_coordinates(lines, banner, rows, entries))
                                    : Matrix(read_array(lines, banner, rows, columns, entries));
  if (lines.next()) {
    reject("line {} holds more than the {} entries declared", lines.line_number(), entries);
  }
  return matrix;
}

}  // namespace syncline::io
