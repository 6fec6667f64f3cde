#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "host/io/array.hpp"
#include "syncline/grouping.hpp"

namespace syncline::io {

/// Parses a square table into a float64 matrix, without its title, header and row names.
Array parse_csv_matrix(std::string_view text);

/// The same for a table with a row for each feature, and any number of columns.
Array parse_csv_rows(std::string_view text);

/// The columns x, y and angle of such a table. A header that names them may have them in any order,
/// and among others.
Array parse_csv_edges(std::string_view text);

/// Numbers the names in a table's last column, or gives nothing if that holds numbers. A row more
/// than `count` is the header.
std::optional<std::vector<Label>> parse_csv_names(std::string_view text, Index count);

}  // namespace syncline::io
