#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "syncline/array.hpp"

namespace syncline::io {

using Cells = std::span<const std::string>;

/// The number in a cell, which may have a decimal comma.
std::optional<double> parse_cell(const std::string& cell);

inline bool is_number(const std::string& cell) { return parse_cell(cell).has_value(); }

/// Gets a line's number, from 1, and its cells. Returns whether to go on.
using RowCallback = std::function<bool(Index line, Cells cells)>;

/// What stands between the cells of a table: a semicolon, a tab, a comma or spaces.
char find_separator(std::string_view text);

/// Splits a table into trimmed, unquoted cells. It skips empty rows and comments that start with #,
/// and drops the empty cells at the end of a row.
void for_each_row(std::string_view text, char separator, const RowCallback& use);

}  // namespace syncline::io
