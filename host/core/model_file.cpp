#include "host/core/model_file.hpp"

#include "host/core/check.hpp"
#include "host/io/files.hpp"
#include "host/io/text.hpp"

namespace syncline::detail {
namespace {

constexpr std::int32_t format_version = 1;

}  // namespace

io::NpzWriter start_model(std::string_view kind) {
  io::NpzWriter archive;
  archive.add("kind", kind);
  archive.add("format_version", format_version);
  return archive;
}

io::NpzReader open_model(std::string_view bytes, std::string_view kind) {
  io::NpzReader archive(bytes);
  require(archive.has("kind") && archive.has("format_version"), "it is not a Syncline model");
  require(archive.text("kind") == kind, "it is a model of the kind {}, not \"{}\"",
          io::excerpt(archive.text("kind")), kind);
  const double version = archive.number("format_version");
  require(version == format_version,
          "it has the format version {}, but this Syncline reads version {}; use a later one",
          version, format_version);
  return archive;
}

void save_file(const std::filesystem::path& path, std::string_view bytes) {
  try {
    io::write_whole(path, {bytes});
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}: {}", path.string(), error.what()));
  }
}

void load_file(const std::filesystem::path& path,
               const std::function<void(std::string_view)>& parse) {
  try {
    parse(io::read_whole(path));
  } catch (const InvalidInput& error) {
    reject("{}: {}", path.string(), error.what());
  }
}

}  // namespace syncline::detail
