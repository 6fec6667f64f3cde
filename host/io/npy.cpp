#include "host/io/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "host/core/check.hpp"
#include "host/io/text.hpp"
#include "host/ranks/split.hpp"
#include "kernels/dtype.hpp"

namespace syncline::io {
namespace {

using detail::Range;
using detail::reject;
using detail::require;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = 65535;

constexpr std::array<std::pair<std::string_view, DType>, 12> type_codes{{
    {"b1", DType::uint8},
    {"i1", DType::int8},
    {"u1", DType::uint8},
    {"i2", DType::int16},
    {"u2", DType::uint16},
    {"i4", DType::int32},
    {"u4", DType::uint32},
    {"i8", DType::int64},
    {"u8", DType::uint64},
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
}};

struct Header {
  DType dtype = DType::float32;
  bool big_endian = false;
  bool column_major = false;
  std::vector<Index> shape;
};

std::string read_bytes(std::istream& file, std::size_t count) {
  std::string bytes(count, '\0');
  require(file.read(bytes.data(), std::ssize(bytes)).good(), "the file is truncated in its header");
  return bytes;
}

/// What follows a key of the header's dictionary.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  require(colon != std::string_view::npos, "its header has no '{}'", key);
  return trim(header.substr(colon + 1));
}

std::vector<Index> parse_shape(std::string_view text) {
  const std::size_t close = text.find(')');
  require(text.starts_with('(') && close != std::string_view::npos,
          "its header has no valid shape");
  std::string sizes(text.substr(1, close - 1));
  std::ranges::replace(sizes, ',', ' ');
  std::vector<Index> shape;
  for (std::string_view rest = sizes; !trim(rest).empty();) {
    const std::string_view word = take_word(rest);
    Index size = -1;
    std::from_chars(word.begin(), word.end(), size);
    require(size >= 0, "its header gives the size {}", excerpt(word));
    shape.push_back(size);
  }
  return shape;
}

std::string read_dictionary(std::istream& file) {
  std::string start(magic.size(), '\0');
  file.read(start.data(), std::ssize(start));
  require(start == magic, "it is not a NumPy .npy file");
  const int major = static_cast<unsigned char>(read_bytes(file, 2)[0]);
  require(major >= 1 && major <= 3, "it has version {} of the .npy format; 1 to 3 are known",
          major);
  std::size_t length = 0;
  std::ranges::copy(read_bytes(file, major == 1 ? 2 : 4), reinterpret_cast<char*>(&length));
  require(length <= max_header_bytes, "its header is {} bytes long; the limit is {}", length,
          max_header_bytes);
  return read_bytes(file, length);
}

Header read_header(std::istream& file) {
  const std::string text = read_dictionary(file);
  const std::string_view quoted = value_of(text, "descr");
  const std::string_view type = quoted.substr(0, quoted.find(','));
  const std::string_view code =
      type.size() >= 5 ? type.substr(2, type.find_first_of("'\"", 1) - 2) : "";
  const auto* known =
      std::ranges::find(type_codes, code, &std::pair<std::string_view, DType>::first);
  if (known == type_codes.end()) {
    reject("its elements have the type {}; use booleans, integers or floats of up to 64 bits",
           excerpt(type));
  }
  return {.dtype = known->second,
          .big_endian = type[1] == '>',
          .column_major = value_of(text, "fortran_order").starts_with("True"),
          .shape = parse_shape(value_of(text, "shape"))};
}

void read_exactly(std::istream& file, void* target, Index bytes) {
  require(file.read(static_cast<char*>(target), bytes).good(),
          "the file could not be read to its end");
}

/// The elements of a file as lines of equal length: rows, or in Fortran order columns.
struct Lines {
  std::istream* file;
  Index start;
  Index length;

  template <class T>
  void read(Range lines, Range part, T* target) const {
    const Index at_once = part.size() == length ? lines.size() : 1;
    for (Index line = lines.begin; line < lines.end; line += at_once, target += part.size()) {
      file->seekg(start + (((line * length) + part.begin) * Index{sizeof(T)}));
      read_exactly(*file, target, at_once * part.size() * Index{sizeof(T)});
    }
  }

  /// Reads a few columns at a time, so that turning the matrix needs no second copy of it.
  template <class T>
  void read_turned(Range rows, Range columns, T* target) const {
    constexpr Index panel_columns = 32;
    std::vector<T> panel(rows.size() * std::min(panel_columns, columns.size()));
    for (Index first = 0; first < columns.size(); first += panel_columns) {
      const Index width = std::min(panel_columns, columns.size() - first);
      read(Range{.begin = first, .end = first + width}.shifted(columns.begin), rows, panel.data());
      for (Index row = 0; row < rows.size(); ++row) {
        for (Index j = 0; j < width; ++j)
          target[(row * columns.size()) + first + j] = panel[(j * rows.size()) + row];
      }
    }
  }
};

Header read_checked_header(std::istream& file, Index size) {
  Header header = read_header(file);
  const double needed = bytes_of(header.dtype, header.shape);
  const auto present = size - file.tellg();
  require(needed <= static_cast<double>(present),
          "the file is truncated: an array of {} needs {:.0f} bytes, but {} follow the header",
          fmt::join(header.shape, " x "), needed, present);
  require(!header.column_major || header.shape.size() <= 2,
          "it has {} dimensions in Fortran order; the limit is 2", header.shape.size());
  return header;
}

/// Of a table, only these ranks' shares of the rows and of the columns.
Array read_elements(std::istream& file, const Header& header, const detail::Seat& down = {},
                    const detail::Seat& across = {}) {
  const bool is_table = header.shape.size() == 2;
  const Range rows = is_table ? even_share(header.shape[0], down) : Range{};
  const Range columns = is_table ? even_share(header.shape[1], across) : Range{};
  Array array(header.dtype, is_table ? std::vector{rows.size(), columns.size()} : header.shape);
  if (array.bytes() == 0) return array;
  detail::visit_elements(header.dtype, nullptr, [&]<class T>(const T* /*type*/) {
    Lines lines{.file = &file, .start = file.tellg(), .length = 0};
    if (!is_table) {
      read_exactly(file, array.data(), static_cast<Index>(array.bytes()));
    } else if (header.column_major) {
      lines.length = header.shape[0];
      lines.read_turned(rows, columns, array.data<T>());
    } else {
      lines.length = header.shape[1];
      lines.read(rows, columns, array.data<T>());
    }
    for (std::size_t at = 0; header.big_endian && at < array.bytes(); at += sizeof(T)) {
      std::reverse(array.data() + at, array.data() + at + sizeof(T));
    }
  });
  return array;
}

}  // namespace

Array read_npy(const Path& path) { return read_npy_rows(path, {}); }

Array read_npy_rows(const Path& path, const detail::Seat& seat) {
  std::ifstream file = open_input(path);
  return read_elements(file, read_checked_header(file, static_cast<Index>(file_size(path))), seat);
}

Array read_npy_columns(const Path& path, const detail::Seat& seat) {
  std::ifstream file = open_input(path);
  const Header header = read_checked_header(file, static_cast<Index>(file_size(path)));
  // Its parts could pass for whole matrices.
  require(seat.count == 1 || header.shape.size() != 2 || header.shape[0] == header.shape[1],
          "the matrix is not square: it is {}", fmt::join(header.shape, " x "));
  return read_elements(file, header, {}, seat);
}

Array read_npy(std::istream& file, Index size) {
  return read_elements(file, read_checked_header(file, size));
}

std::string read_npy_text(std::istream& file) {
  const std::string dictionary = read_dictionary(file);
  require(value_of(dictionary, "descr").starts_with("'<U"), "it holds numbers where text belongs");
  std::string text;
  for (char32_t letter = 0;
       file.read(reinterpret_cast<char*>(&letter), sizeof(letter)) && letter != 0;) {
    text += letter < 128 ? static_cast<char>(letter) : '?';
  }
  return text;
}

std::string npy_header(std::string_view type, const std::vector<Index>& shape) {
  constexpr std::size_t preamble_bytes = 10;
  constexpr std::size_t data_offset = 128;
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                  fmt::join(shape, ", "), shape.empty() ? "" : ",");
  constexpr std::size_t length = data_offset - preamble_bytes;
  return fmt::format("{}{:c}{:c}{:c}{:c}{:<{}}\n", magic, 1, 0, length, 0, dictionary, length - 1);
}

void write_npy(const Path& path, std::span<const Label> labels, const std::vector<Index>& shape) {
  write_whole(path, {npy_header("<i4", shape),
                     {reinterpret_cast<const char*>(labels.data()), labels.size_bytes()}});
}

}  // namespace syncline::io
