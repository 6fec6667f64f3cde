#pragma once

#include <memory>
#include <optional>
#include <span>

#include "host/ranks/ranks.hpp"

namespace syncline::cli {

/// Joins the other processes, if a launcher such as mpirun has started several with the same
/// command line. Else it does not touch MPI.
class Launch {
 public:
  explicit Launch(std::span<char* const> words);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  /// The library talks over a copy of the communicator, where it would wait for a rank that has
  /// failed here. So `meet` before each call that the ranks share.
  [[nodiscard]] const detail::Ranks& ranks() const { return *ranks_; }
  [[nodiscard]] std::optional<int> communicator() const { return communicator_; }

 private:
  const detail::MpiModule* module_ = nullptr;
  std::shared_ptr<const detail::Ranks> ranks_ = detail::Ranks::alone();
  std::optional<int> communicator_;
};

}  // namespace syncline::cli
