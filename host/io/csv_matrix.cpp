#include "host/io/csv_matrix.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "host/core/check.hpp"
#include "host/io/cells.hpp"
#include "host/io/table_layout.hpp"
#include "host/io/text.hpp"

namespace syncline::io {
namespace {

using detail::reject;
using detail::require;

/// Reads cells with a decimal point or a decimal comma, and refuses a file where a point or a
/// comma may group thousands instead.
class NumberReader {
 public:
  double read(const std::string& cell, Index line, Index column) {
    const std::optional<double> value = parse_cell(cell);
    const auto place = [&] { return fmt::format("line {}, column {}", line, column + 1); };
    if (cell.empty())
      reject("{} is empty; {}", place(),
             is_corner_ ? "if labels that look like numbers follow, remove them"
                        : "every cell needs a number, and 0 stands for no interaction");
    if (!value) reject("{} holds {}, which is not a number", place(), excerpt(cell));
    if (const std::size_t comma = cell.find(','); comma != std::string::npos) {
      if (first_comma_.empty()) first_comma_ = fmt::format("{} holds {}", place(), excerpt(cell));
      const std::size_t first = cell.find_first_not_of("+-");
      const bool may_group = cell.size() - comma == 4 && comma - first <= 3 && cell[first] != '0';
      comma_is_decimal_ = comma_is_decimal_ || !may_group;
    }
    has_point_ = has_point_ || cell.contains('.');
    is_corner_ = false;
    return *value;
  }

  void require_unambiguous() const {
    require(first_comma_.empty() || (comma_is_decimal_ && !has_point_),
            "{}, where the comma may mark decimals or thousands; write decimal points and no "
            "thousands separators",
            first_comma_);
  }

 private:
  std::string first_comma_;
  bool comma_is_decimal_ = false;
  bool has_point_ = false;
  bool is_corner_ = true;
};

/// A table's text, with the place of its numbers.
class NumericTable {
 public:
  NumericTable(std::string_view text, TableLayout (*find_layout)(std::string_view, char))
      : text_(without_byte_order_mark(text)) {
    require(!text_.contains('\0'), "it is not UTF-8 text; save it as CSV in UTF-8");
    separator_ = find_separator(text_);
    layout_ = find_layout(text_, separator_);
  }

  /// Those that hold numbers, without one of row names.
  [[nodiscard]] std::vector<Index> columns() const {
    std::vector<Index> all(layout_.columns);
    std::ranges::iota(all, layout_.first_column);
    return all;
  }

  /// A name for each column up to the last of numbers, in lower case.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> names(layout_.first_column + layout_.columns);
    const std::string_view header = find_header();
    for (const char separator : {separator_, ',', ' '}) {
      for_each_row(header, separator, [&](Index /*line*/, Cells cells) {
        // Empty columns may have names, and R writes none above the row names.
        if (separator != ' ') cells = cells.first(std::min(cells.size(), names.size()));
        const Index missing = std::ssize(names) - std::ssize(cells);
        if (missing >= 0 && missing <= layout_.first_column)
          std::ranges::transform(cells, names.begin() + missing, to_lower);
        return false;
      });
      if (!names.back().empty()) break;
    }
    return names;
  }

  [[nodiscard]] Array read(const std::vector<Index>& columns) const {
    Array matrix(DType::float64, {layout_.rows, std::ssize(columns)});
    auto* next = matrix.data<double>();
    NumberReader numbers;
    for_each_row(text_, separator_, [&](Index line, Cells cells) {
      if (line < layout_.first_line) return true;
      for (const Index column : columns) *next++ = numbers.read(cells[column], line, column);
      return line < layout_.last_line;
    });
    numbers.require_unambiguous();
    return matrix;
  }

 private:
  /// NumPy writes a header as a comment.
  [[nodiscard]] std::string_view find_header() const {
    const bool is_plain = layout_.header_line > 0;
    std::string_view rest = text_;
    std::string_view line;
    for (Index number = 0; number < (is_plain ? layout_.header_line : layout_.first_line - 1);
         ++number)
      line = take_line(rest);
    if (is_plain) return line;
    return line.starts_with('#') ? trim(line.substr(1)) : "";
  }

  std::string_view text_;
  char separator_;
  TableLayout layout_;
};

/// The column with the first of these names that there is, or else with one of them before a unit.
/// If there is none, the number of names.
Index find_column(const std::vector<std::string>& names,
                  std::initializer_list<std::string_view> wanted) {
  for (const std::string_view marks : {"", " ([/", "_"}) {
    for (const std::string_view name : wanted) {
      const auto matches = [&](const std::string& own) {
        return own.substr(0, own.find_first_of(marks)) == name;
      };
      const auto found = std::ranges::find_if(names, matches);
      if (found == names.end()) continue;
      require(std::none_of(found + 1, names.end(), matches),
              "several columns may be the {0}; name just one of them {0}", name);
      return found - names.begin();
    }
  }
  return std::ssize(names);
}

/// The columns of x, y and the angle.
std::vector<Index> find_edge_columns(const NumericTable& table) {
  const std::vector<std::string> names = table.names();
  const Index x = find_column(names, {"x"});
  const Index y = find_column(names, {"y"});
  const Index angle = find_column(names, {"angle", "theta", "orientation", "phi", "direction"});
  const Index none = std::ssize(names);
  if (std::max({x, y, angle}) < none) return {x, y, angle};

  std::vector<Index> columns = table.columns();
  // An x that counts up looks like an index.
  if (columns.size() == 2 && columns[0] > 0 && (x == none || x < columns[0]))
    columns.insert(columns.begin(), columns[0] - 1);
  require(columns.size() == 3,
          "it has {} columns of numbers; it needs three, or a header that names x, y and angle",
          columns.size());
  // Those without a known name keep their order.
  std::erase_if(columns,
                [&](Index column) { return column == x || column == y || column == angle; });
  std::vector<Index> chosen{x, y, angle};
  for (auto next = columns.begin(); Index& column : chosen)
    column = column < none ? column : *next++;
  return chosen;
}

}  // namespace

Array parse_csv_matrix(std::string_view text) {
  const NumericTable table(text, find_square_layout);
  return table.read(table.columns());
}

Array parse_csv_rows(std::string_view text) {
  const NumericTable table(text, find_row_layout);
  return table.read(table.columns());
}

std::optional<std::vector<Label>> parse_csv_names(std::string_view text, Index count) {
  text = without_byte_order_mark(text);
  // Names may hold spaces.
  const char separator = find_separator(text) == ' ' ? ',' : find_separator(text);
  std::map<std::string, Label> known;
  std::vector<Label> labels;
  Index words = 0;
  for_each_row(text, separator, [&](Index /*line*/, Cells cells) {
    labels.push_back(known.try_emplace(cells.back(), known.size()).first->second);
    words += is_number(cells.back()) ? 0 : 1;
    return true;
  });
  // Numbered rows with spaces look like names, but no two are alike.
  if (2 * words <= std::ssize(labels) + 1 || known.size() == labels.size()) return std::nullopt;
  if (std::ssize(labels) == count + 1 && std::ranges::count(labels, 0) == 1)
    labels.erase(labels.begin());
  return labels;
}

Array parse_csv_edges(std::string_view text) {
  const NumericTable table(text, find_row_layout);
  return table.read(find_edge_columns(table));
}

}  // namespace syncline::io
