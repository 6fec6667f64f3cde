#pragma once

#include <span>
#include <vector>

#include "host/io/array.hpp"
#include "host/io/files.hpp"
#include "host/ranks/transport.hpp"
#include "syncline/grouping.hpp"

namespace syncline::io {

/// Reads a NumPy file of booleans, integers or floats, in either byte order and either layout.
Array read_npy(const Path& path);
/// Only a rank's even share of a table's rows.
Array read_npy_rows(const Path& path, const detail::Seat& seat);
/// Only a rank's even share of a square matrix's columns.
Array read_npy_columns(const Path& path, const detail::Seat& seat);
/// The same from a stream of `size` bytes.
Array read_npy(std::istream& file, Index size);
/// Reads a string that NumPy has saved. Letters beyond ASCII become question marks.
std::string read_npy_text(std::istream& file);

/// What comes before the elements, for a type such as "<f4".
std::string npy_header(std::string_view type, const std::vector<Index>& shape);

void write_npy(const Path& path, std::span<const Label> labels, const std::vector<Index>& shape);

}  // namespace syncline::io
