#pragma once

// What every model's archive has.

#include <memory>
#include <string_view>
#include <utility>

#include "host/io/npz.hpp"
#include "syncline/model.hpp"

namespace syncline::detail {

/// An archive with the model's kind and the format version.
io::NpzWriter start_model(std::string_view kind);

/// Throws unless the bytes are a model of this kind, in a version that can be read.
io::NpzReader open_model(std::string_view bytes, std::string_view kind);

template <class T, class... Arguments>
Hidden<T> hide(Arguments&&... arguments) {
  return {new T(std::forward<Arguments>(arguments)...), [](T* hidden) { delete hidden; }};
}

}  // namespace syncline::detail
