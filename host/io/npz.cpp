#include "host/io/npz.hpp"

#include <fmt/ranges.h>
#include <zip.h>

#include <cmath>
#include <memory>
#include <sstream>

#include "host/core/check.hpp"
#include "host/io/npy.hpp"
#include "kernels/dtype.hpp"

namespace syncline::io {
namespace {

using detail::require;
using Source = std::unique_ptr<zip_source_t, decltype(&zip_source_free)>;
using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Source source_of(std::string_view bytes) {
  return {zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free};
}

/// Null if the source is no archive. An archive frees its source, so it gets a share of its own.
Archive open(const Source& source, int flags) {
  Archive archive(zip_open_from_source(source.get(), flags, nullptr), zip_discard);
  if (archive) zip_source_keep(source.get());
  return archive;
}

void check_writing(bool succeeded) {
  if (!succeeded) throw OutOfMemory("there is no memory to pack the model");
}

template <class T>
std::string npy_of(std::string_view type, std::span<const T> values,
                   const std::vector<Index>& shape) {
  return npy_header(type, shape)
      .append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
}

}  // namespace

NpzReader::NpzReader(std::string_view bytes) {
  const Source source = source_of(bytes);
  const Archive archive = open(source, ZIP_RDONLY);
  require(archive != nullptr, "it is not a NumPy .npz file, or it is truncated");
  const std::uint64_t limit = std::max(max_bytes, max_growth * bytes.size());
  std::uint64_t room = limit;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t status{};
    require(zip_stat_index(archive.get(), i, 0, &status) == 0, "the file is damaged");
    require(status.size <= room, "its arrays take more than the limit of {} bytes", limit);
    room -= status.size;
    // Reading up to the end, and so past the size, is what tests the checksum.
    std::string& member = members_[status.name] = std::string(status.size + 1, '\0');
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive.get(), i, 0), zip_fclose);
    require(file && zip_fread(file.get(), member.data(), member.size()) == std::ssize(member) - 1 &&
                zip_fread(file.get(), &member.back(), 1) == 0,
            "the file is damaged");
    member.pop_back();
  }
}

const std::string& NpzReader::member(const std::string& name) const {
  require(has(name), "it has no array named {}", name);
  return members_.at(name + ".npy");
}

template <class T>
struct NpzReader::Numbers {
  std::vector<Index> shape;
  std::vector<T> values;
};

template <class T>
NpzReader::Numbers<T> NpzReader::numbers(const std::string& name,
                                         const std::vector<Index>* shape) const {
  std::istringstream stream(member(name));
  const Array array = read_npy(stream, std::ssize(member(name)));
  Numbers<T> result{.shape = array.shape(),
                    .values = std::vector<T>(array.bytes() / detail::size_of(array.dtype()))};
  detail::visit_elements(array.dtype(), array.data(), [&](const auto* elements) {
    for (T& value : result.values) value = static_cast<T>(detail::to_double(*elements++));
  });
  require(!result.values.empty(), "its array {} is empty", name);
  require(std::ranges::all_of(result.values, [](T value) { return std::isfinite(value); }),
          "its array {} holds NaN or infinity", name);
  const auto fits = [](Index found, Index wanted) {
    return wanted == any_extent || found == wanted;
  };
  if (shape != nullptr && !std::ranges::equal(result.shape, *shape, fits)) {
    std::vector<std::string> needed;
    needed.reserve(shape->size());
    for (const Index extent : *shape)
      needed.push_back(extent == any_extent ? "any" : std::to_string(extent));
    detail::reject("its array {} has the shape ({}), but needs ({})", name,
                   fmt::join(result.shape, ", "), fmt::join(needed, ", "));
  }
  return result;
}

NpzReader::Floats NpzReader::floats(const std::string& name) const {
  auto [shape, values] = numbers<float>(name, nullptr);
  return {.shape = std::move(shape), .values = std::move(values)};
}

std::vector<float> NpzReader::floats(const std::string& name,
                                     const std::vector<Index>& shape) const {
  return numbers<float>(name, &shape).values;
}

syncline::Matrix NpzReader::matrix(const std::string& name, Index rows, Index columns) const {
  const std::vector wanted{rows, columns};
  auto [shape, values] = numbers<double>(name, &wanted);
  return {.rows = shape[0], .columns = shape[1], .values = std::move(values)};
}

std::vector<double> NpzReader::vector(const std::string& name, Index size) const {
  const std::vector wanted{size};
  return numbers<double>(name, &wanted).values;
}

double NpzReader::number(const std::string& name) const {
  const std::vector<Index> scalar;
  return numbers<double>(name, &scalar).values[0];
}

Index NpzReader::count(const std::string& name) const {
  const double value = number(name);
  require(value >= 0 && value <= 0x1p53 && value == std::floor(value),
          "its {} is {}, which is no count", name, value);
  return static_cast<Index>(value);
}

std::string NpzReader::text(const std::string& name) const {
  std::istringstream stream(member(name));
  return read_npy_text(stream);
}

void NpzWriter::add(const std::string& name, std::span<const float> values,
                    const std::vector<Index>& shape) {
  members_[name + ".npy"] = npy_of("<f4", values, shape);
}

void NpzWriter::add(const std::string& name, const syncline::Matrix& matrix) {
  members_[name + ".npy"] = npy_of<double>("<f8", matrix.values, {matrix.rows, matrix.columns});
}

void NpzWriter::add(const std::string& name, std::span<const double> values) {
  members_[name + ".npy"] = npy_of("<f8", values, {std::ssize(values)});
}

template <class T>
void NpzWriter::add_indices(const std::string& name, std::span<const T> indices) {
  members_[name + ".npy"] = npy_of(fmt::format("<i{}", sizeof(T)), indices, {std::ssize(indices)});
}
template void NpzWriter::add_indices(const std::string&, std::span<const Index>);
template void NpzWriter::add_indices(const std::string&, std::span<const std::int32_t>);

void NpzWriter::add_number(const std::string& name, double number) {
  members_[name + ".npy"] = npy_of<double>("<f8", {&number, 1}, {});
}

void NpzWriter::add(const std::string& name, std::int32_t number) {
  members_[name + ".npy"] = npy_of<std::int32_t>("<i4", {&number, 1}, {});
}

void NpzWriter::add(const std::string& name, std::string_view text) {
  const std::u32string wide(text.begin(), text.end());
  members_[name + ".npy"] = npy_of<char32_t>(fmt::format("<U{}", text.size()), wide, {});
}

std::string NpzWriter::pack() const {
  constexpr zip_uint16_t first_of_1980 = 33;
  const Source target = source_of({});
  Archive archive = open(target, ZIP_TRUNCATE);
  check_writing(archive != nullptr);
  for (const auto& [name, bytes] : members_) {
    const Source source = source_of(bytes);
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source.get(), 0);
    check_writing(index >= 0);
    zip_source_keep(source.get());
    // Numbers hardly shrink, and an archive that did might be refused as too large for its size.
    zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0);
    zip_file_set_dostime(archive.get(), index, 0, first_of_1980, 0);
  }
  check_writing(zip_close(archive.get()) == 0);
  [[maybe_unused]] const zip_t* freed_by_closing = archive.release();

  zip_stat_t status{};
  check_writing(zip_source_stat(target.get(), &status) == 0 && zip_source_open(target.get()) == 0);
  std::string bytes(status.size, '\0');
  check_writing(zip_source_read(target.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace syncline::io
