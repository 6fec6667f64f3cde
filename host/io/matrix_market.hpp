#pragma once

#include <string_view>

#include "host/io/array.hpp"

namespace syncline::io {

/// Parses a Matrix Market file: real, integer or pattern; general or symmetric. An array is dense,
/// and coordinates are sparse.
Matrix parse_matrix_market(std::string_view text);

}  // namespace syncline::io
