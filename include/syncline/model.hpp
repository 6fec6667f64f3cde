#pragma once

// What the fitted models share. Each stays on the device that it was fitted or loaded on, and takes
// input from there or from the host. It may outlive its context. Use it, and all else from that
// context, from one thread at a time.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"

namespace syncline {
namespace detail {

/// Owns something whose type is known only inside the library.
template <class T>
using Hidden = std::unique_ptr<T, void (*)(T*)>;

// Their errors name the file.
SYNCLINE_API void save_file(const std::filesystem::path& path, std::string_view bytes);
SYNCLINE_API void load_file(const std::filesystem::path& path,
                            const std::function<void(std::string_view)>& parse);

}  // namespace detail

/// Gives files to a model that has `to_bytes` and `from_bytes`. They are NumPy .npz archives.
template <class Model>
class Stored {
 public:
  /// A failure leaves an existing file whole.
  void save(const std::filesystem::path& path) const {
    detail::save_file(path, static_cast<const Model&>(*this).to_bytes());
  }

  static Model load(Context& context, const std::filesystem::path& path) {
    std::optional<Model> model;
    detail::load_file(path,
                      [&](std::string_view bytes) { model = Model::from_bytes(context, bytes); });
    return std::move(model).value();  // NOLINT(bugprone-unchecked-optional-access): else it threw.
  }

 private:
  Stored() = default;
  friend Model;
};

/// A row for each query, and a column for each output.
struct Prediction {
  Matrix mean;
  Matrix variance;  ///< Of the function. A measurement of it has the noise's on top.
};

}  // namespace syncline
