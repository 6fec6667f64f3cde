#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "kernels/backend.hpp"
#include "kernels/pairs/batch.hpp"

namespace syncline::detail {

struct PairShape {
  Index elements;
  int slots;
  int distances;
  bool dense = false;  ///< Whether so many pairs interact that a dense matrix holds them best.
};

/// Elements, such as superpixels or vectors, with distances for those pairs that may interact.
class PairSource {
 public:
  PairSource(const PairSource&) = delete;
  PairSource& operator=(const PairSource&) = delete;
  virtual ~PairSource() = default;

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const std::shared_ptr<Backend>& shared_backend() const { return backend_; }
  [[nodiscard]] virtual PairShape shape() const = 0;

  /// Measures all pairs, a few elements at a time. `use` may change a batch.
  void for_each_batch(const std::function<void(const PairBatch&)>& use) const;

 protected:
  explicit PairSource(std::shared_ptr<Backend> backend) : backend_(std::move(backend)) {}

  virtual void measure(const PairBatch& batch) const = 0;

 private:
  std::shared_ptr<Backend> backend_;
};

}  // namespace syncline::detail
