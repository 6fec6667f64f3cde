#pragma once

#include <span>
#include <vector>

#include "host/io/array.hpp"
#include "host/io/files.hpp"
#include "host/ranks/transport.hpp"
#include "syncline/grouping.hpp"

namespace syncline::io {

/// Reads a .npy, .mtx, .csv, .tsv or .txt file. Of a .npy file, a rank reads only its columns.
Matrix read_matrix(const Path& path, const detail::Seat& seat = {});

/// Reads a row for each feature from a .npy, .csv, .tsv or .txt file. A rank gets its share.
Array read_rows(const Path& path, const detail::Seat& seat = {});

/// Reads x, y and the angle of each oriented element from such a file.
Array read_edges(const Path& path);

/// Reads a label for each feature from such a file.
std::vector<Label> read_label_vector(const Path& path);

/// The elements of an array. Throws unless all are whole numbers that fit.
std::vector<Label> as_labels(const Array& array);

/// Throws unless `write_label_vector` knows the path's extension.
void require_label_vector_format(const Path& path);

/// Writes a .npy file, or a .csv file with one label per line.
void write_label_vector(const Path& path, std::span<const Label> labels);

/// A label vector, or a table that names the class of each of `count` features.
std::vector<Label> read_classes(const Path& path, Index count);

}  // namespace syncline::io
