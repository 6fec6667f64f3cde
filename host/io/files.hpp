#pragma once

// Messages from the io folder leave out the file's name. The caller knows it, and adds it.

#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace syncline::io {

using Path = std::filesystem::path;

/// With its dot, in lower case.
std::string extension_of(const Path& path);

/// Throws unless the file can be read and holds something.
std::ifstream open_input(const Path& path);

std::string read_whole(const Path& path);

/// The files in a folder that have one of these extensions and are not hidden, in order.
std::vector<Path> list_files(const Path& folder,
                             std::initializer_list<std::string_view> extensions);

/// Writes the parts beside the target and renames the result, so that a failure leaves the old
/// file whole.
void write_whole(const Path& path, std::initializer_list<std::string_view> parts);

}  // namespace syncline::io
