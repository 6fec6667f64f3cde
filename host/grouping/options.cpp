#include "host/grouping/options.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>

#include "host/core/check.hpp"

namespace syncline::detail {
namespace {

constexpr int max_labels = 1'000'000;

void require_finite(double value, std::string_view name) {
  require(std::isfinite(value), "{} is {}; it must be finite", name, value);
}

void require_positive(double value, std::string_view name) {
  require(value > 0 && std::isfinite(value), "{} is {}; it must be positive and finite", name,
          value);
}

}  // namespace

void require_valid(const GroupingOptions& options) {
  require(options.labels >= 1 && options.labels <= max_labels, "labels is {}; use 1 to {}",
          options.labels, max_labels);
  require(options.max_steps >= 0, "max_steps is {}; it must not be negative", options.max_steps);
  require_finite(options.separation.value_or(0), "separation");
  if (options.ground) require_positive(*options.ground, "ground");

  const KuramotoOptions& kuramoto = options.kuramoto;
  require_finite(kuramoto.coupling, "kuramoto.coupling");
  require_finite(kuramoto.base_frequency, "kuramoto.base_frequency");
  require_positive(kuramoto.time_step, "kuramoto.time_step");
  require(kuramoto.update_share > 0 && kuramoto.update_share <= 1,
          "kuramoto.update_share is {}; it must be above 0 and at most 1", kuramoto.update_share);

  const ClmOptions& clm = options.clm;
  require(clm.cooling > 0 && clm.cooling < 1, "clm.cooling is {}; it must lie between 0 and 1",
          clm.cooling);
  if (clm.inhibition) require_positive(*clm.inhibition, "clm.inhibition");
  for (std::size_t r = 0; r < clm.significance.size(); ++r) {
    require(clm.significance[r] > 0 && std::isfinite(clm.significance[r]),
            "clm.significance[{}] is {}; it must be positive and finite", r, clm.significance[r]);
  }
}

std::string describe(const GroupingOptions& options) {
  // The same with any standard library, as a checkpoint keeps it.
  const auto digest = [](std::string_view bytes) {
    return std::ranges::fold_left(
        bytes, std::uint64_t{0},
        [](std::uint64_t sum, unsigned char byte) { return ((sum ^ byte) * 0x100000001b3U) + 1; });
  };
  const auto given = [](std::optional<double> value) { return value.value_or(NAN); };
  const KuramotoOptions& k = options.kuramoto;
  return fmt::format(
      "{} {} {} {} {} {} {} {} {}; {} {} {} {} {}; {} {} {}; {} {}",
      std::to_underlying(options.method), std::to_underlying(options.effort), options.labels,
      given(options.separation), given(options.ground), std::to_underlying(options.storage),
      options.finish, options.max_steps, options.seed, k.coupling, k.time_step, k.base_frequency,
      std::to_underlying(k.normalization), k.update_share,
      digest(bytes_of(options.clm.significance)), given(options.clm.inhibition),
      options.clm.cooling, digest(bytes_of(options.start.labels)), options.start.next_label);
}

}  // namespace syncline::detail
