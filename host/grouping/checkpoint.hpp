#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "host/grouping/interaction.hpp"
#include "host/io/npz.hpp"

namespace syncline::detail {

/// The state of one grouping in a file, which says nothing of ranks. The first rank reads and
/// writes it. Without a path, this does nothing.
class Checkpoint {
 public:
  /// Throws if the file is of another grouping. The search and the interaction must outlive this.
  Checkpoint(const CheckpointOptions& options, Search& search, const Interaction& f);

  /// If the file is of this stage, moves the search's random numbers on and returns it. Else null.
  const io::NpzReader* resume(std::string_view stage);
  /// Never but on the first rank. So it is for a state that each rank has whole.
  [[nodiscard]] bool is_due() const;
  void save(std::string_view stage, const std::function<void(io::NpzWriter&)>& write);

  void write_partition(io::NpzWriter& archive, const std::string& name,
                       const Partition& partition) const;
  [[nodiscard]] Partition read_partition(const io::NpzReader& archive, const std::string& name,
                                         Label lowest = ground_label) const;
  void write_outcome(io::NpzWriter& archive, const Outcome& outcome) const;
  [[nodiscard]] Outcome read_outcome(const io::NpzReader& archive) const;

 private:
  void open(std::string_view bytes);

  CheckpointOptions options_;
  Search* search_;
  const Interaction* f_;
  std::vector<double> fingerprint_;
  std::optional<io::NpzReader> stored_;
  std::chrono::steady_clock::time_point saved_ = std::chrono::steady_clock::now();
};

}  // namespace syncline::detail
