#include "host/io/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>
#include <system_error>

#include "host/core/check.hpp"
#include "host/io/text.hpp"
#include "kernels/cpu/host_memory.hpp"

namespace syncline::io {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

/// Returns false, with `errno` set, if anything fails.
bool write_new_file(const Path& path, mode_t mode, std::initializer_list<std::string_view> parts) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  std::FILE* file = descriptor >= 0 ? fdopen(descriptor, "wb") : nullptr;
  if (file == nullptr) return false;
  bool written = true;
  for (const std::string_view part : parts) {
    written = written && std::fwrite(part.data(), 1, part.size(), file) == part.size();
  }
  written = written && std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  return std::fclose(file) == 0 && written;
}

}  // namespace

std::string extension_of(const Path& path) { return to_lower(path.extension().string()); }

std::ifstream open_input(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) detail::reject("cannot read it: {}", last_error());
  detail::require(!is_directory(path), "it is a folder, not a file");
  detail::require(is_regular_file(path), "it is not a regular file");
  detail::require(file_size(path) > 0, "the file is empty");
  return file;
}

std::string read_whole(const Path& path) {
  std::ifstream file = open_input(path);
  detail::require_host_memory(static_cast<double>(file_size(path)), "the file");
  std::string bytes(file_size(path), '\0');
  if (!file.read(bytes.data(), std::ssize(bytes)))
    detail::reject("cannot read it: {}", last_error());
  return bytes;
}

std::vector<Path> list_files(const Path& folder,
                             std::initializer_list<std::string_view> extensions) {
  std::vector<Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const Path& file = entry.path();
    const bool wanted = std::ranges::find(extensions, extension_of(file)) != extensions.end();
    if (wanted && !file.filename().string().starts_with('.') && !is_directory(file))
      files.push_back(file);
  }
  // A video's frame 2 comes before its frame 10.
  std::ranges::sort(
      files, [](const Path& a, const Path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

void write_whole(const Path& path, std::initializer_list<std::string_view> parts) {
  // A link is written through, not replaced.
  const Path target = weakly_canonical(absolute(path));
  const Path draft = target.parent_path() / fmt::format(".syncline-{:08x}", std::random_device{}());
  std::error_code ignored;
  // The file that is replaced may be private, so only the owner may read the draft meanwhile.
  const bool is_replacement = exists(target);
  bool written = write_new_file(draft, is_replacement ? 0600 : 0666, parts);
  if (written && is_replacement) permissions(draft, status(target).permissions(), ignored);
  written = written && std::rename(draft.c_str(), target.c_str()) == 0;
  if (!written) {
    const std::string reason = last_error();
    remove(draft, ignored);
    throw Error(fmt::format("cannot write it: {}", reason));
  }
}

}  // namespace syncline::io
