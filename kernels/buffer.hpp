#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "kernels/backend.hpp"

namespace syncline::detail {

/// An array in a back end's memory. The back end must outlive it.
template <class T>
class Buffer {
 public:
  Buffer() = default;

  /// Leaves the elements uninitialised.
  Buffer(Backend& backend, Index size)
      : data_(static_cast<T*>(backend.allocate(bytes(size))), Release{&backend, bytes(size)}),
        size_(size) {}

  Buffer(Backend& backend, std::span<const T> host_values)
      : Buffer(backend, std::ssize(host_values)) {
    upload(host_values);
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return data_ ? size_ : 0; }

  void zero() { backend().zero(data(), bytes(size_)); }

  /// Overwrites the first `source.size()` elements.
  void copy_from(const Buffer& source) {
    backend().copy(data(), source.data(), bytes(source.size()));
  }

  [[nodiscard]] Buffer clone() const {
    Buffer copy(backend(), size_);
    copy.copy_from(*this);
    return copy;
  }

  void upload(std::span<const T> host_values) {
    backend().upload(data(), host_values.data(), host_values.size_bytes());
  }

  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(static_cast<std::size_t>(size_));
    backend().download(values.data(), data(), bytes(size_));
    return values;
  }

  [[nodiscard]] T download(Index position) const {
    T value{};
    backend().download(&value, data() + position, sizeof(T));
    return value;
  }

 private:
  struct Release {
    Backend* backend;
    std::size_t bytes;
    void operator()(T* memory) const noexcept { backend->release(memory, bytes); }
  };

  static std::size_t bytes(Index size) { return static_cast<std::size_t>(size) * sizeof(T); }
  [[nodiscard]] Backend& backend() const { return *data_.get_deleter().backend; }

  std::unique_ptr<T, Release> data_;
  Index size_ = 0;
};

/// The array that `write` fills on the back end, on the host. The CPU writes it in place.
template <class T, class Write>
std::vector<T> backend_output(Backend& backend, Index size, const Write& write) {
  if (!backend.is_host()) {
    const Buffer<T> buffer(backend, size);
    write(buffer.data());
    return buffer.download();
  }
  std::vector<T> values(static_cast<std::size_t>(size));
  write(values.data());
  return values;
}

}  // namespace syncline::detail
