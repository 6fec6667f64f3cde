#pragma once

#include <string_view>

#include "syncline/array.hpp"

namespace syncline::io {

/// Where a table's numbers are.
struct TableLayout {
  Index first_line = 0;
  Index last_line = 0;
  Index first_column = 0;
  Index rows = 0;
  Index columns = 0;
  Index header_line = 0;  ///< Of the words just above, or 0.
};

/// Finds the numbers of a table that should be square, among titles, notes, a header and row
/// names. Throws if there are none, or if their rows differ in length.
TableLayout find_square_layout(std::string_view text, char separator);

/// The same for a table with a row for each feature, and any number of columns.
TableLayout find_row_layout(std::string_view text, char separator);

}  // namespace syncline::io
