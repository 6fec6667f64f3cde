// Wires a liquid. The probabilities and the synapses' constants are those of Maass, Natschläger and
// Markram (2002); times are in ticks of a millisecond.

#include <cmath>
#include <numeric>

#include "host/algebra/table.hpp"
#include "host/core/check.hpp"
#include "host/reservoir/sparse_rows.hpp"
#include "host/reservoir/wiring.hpp"
#include "kernels/cpu/host_memory.hpp"
#include "kernels/random.hpp"

namespace syncline::detail {
namespace {

struct Link {
  double probability;
  double weight;  ///< In thresholds.
  float usage;
  double recovery;
  double facilitation;
};

/// From excitatory and from inhibitory neurons, each onto both.
constexpr std::array<std::array<Link, 2>, 2> links{{
    {{{.probability = 0.3, .weight = 8, .usage = 0.5F, .recovery = 1100, .facilitation = 50},
      {.probability = 0.2, .weight = 16, .usage = 0.05F, .recovery = 125, .facilitation = 1200}}},
    {{{.probability = 0.4, .weight = -5, .usage = 0.25F, .recovery = 700, .facilitation = 20},
      {.probability = 0.1, .weight = -5, .usage = 0.32F, .recovery = 144, .facilitation = 60}}},
}};
/// About what a dynamic synapse releases at the usual rates.
constexpr float static_usage = 0.05F;
constexpr int encoders_heard = 4;
constexpr double encoder_weight = 1.5;
// In spikes per tick: at the input's mean, up to this, and more for each standard deviation.
constexpr double highest_base_rate = 0.28;
constexpr double rate_per_deviation = 0.1;

enum class Stream : std::uint8_t { places, synapses };

float kept_over(double ticks) { return static_cast<float>(std::exp(-1 / ticks)); }

void require_valid(const LiquidOptions& options) {
  const auto within = [](double value, double low, double high, std::string_view name) {
    require(value >= low && value <= high, "{} is {}; use {} to {}", name, value, low, high);
  };
  within(options.ticks, 1, max_ticks, "ticks");
  within(options.encoders, 0, 1000, "encoders");
  within(options.inhibitory_share, 0, 1, "inhibitory_share");
  within(options.reach, 0.1, 100, "reach");
  within(options.recurrent_scaling, 0, 1e6, "recurrent_scaling");
  within(options.input_scaling, 0, 1e6, "input_scaling");
  within(options.trace_ticks, 0.1, 1e6, "trace_ticks");
}

SpikingCell cell_of(const LiquidOptions& options) {
  const auto synapses = [&](const std::array<Link, 2>& outgoing) {
    std::array<Synapse, 2> both{};
    std::ranges::transform(outgoing, both.begin(), [&](const Link& link) {
      return options.dynamic_synapses
                 ? Synapse{.usage = link.usage,
                           .spent_kept = kept_over(link.recovery),
                           .usage_kept = kept_over(link.facilitation)}
                 : Synapse{.usage = static_usage, .spent_kept = 0, .usage_kept = 0};
    });
    return both;
  };
  const auto size = static_cast<double>(options.units);
  return {.ticks = options.ticks,
          .first_inhibitory = static_cast<int>(std::lround((1 - options.inhibitory_share) * size)),
          .first_encoder = static_cast<int>(options.units),
          .trace_kept = kept_over(options.trace_ticks),
          .potential_kept = kept_over(30),
          .current_kept = kept_over(3),
          .background = 0.8F,
          .refractory_ticks = 2,
          .excitatory = synapses(links[0]),
          .inhibitory = synapses(links[1])};
}

/// A cube whose places the neurons fill in random order.
class Lattice {
 public:
  explicit Lattice(const LiquidOptions& options)
      : side_(static_cast<int>(std::ceil(std::cbrt(options.units) - 1e-9))),
        span_(static_cast<int>(std::min<double>(side_, 3 * options.reach))),
        neurons_(options.units),
        places_(options.units) {
    Draws draws(options.seed, static_cast<std::uint32_t>(Stream::places), 0);
    for (int i = 0; i < options.units; ++i) {
      const int other = draws.below(i + 1);
      neurons_[i] = neurons_[other];
      neurons_[other] = i;
    }
    for (int i = 0; i < options.units; ++i) places_[neurons_[i]] = i;
  }

  /// Calls `use(other, squared distance)` for all that may be linked.
  template <class Use>
  void for_neighbours(int neuron, const Use& use) const {
    const int place = places_[neuron];
    const std::array at{place % side_, place / side_ % side_, place / side_ / side_};
    const auto low = [&](int axis) { return std::max(-span_, -at[axis]); };
    const auto high = [&](int axis) { return std::min(span_, side_ - 1 - at[axis]); };
    for (int z = low(2); z <= high(2); ++z) {
      for (int y = low(1); y <= high(1); ++y) {
        for (int x = low(0); x <= high(0); ++x) {
          const int other = place + (((z * side_) + y) * side_) + x;
          if (other != place && other < std::ssize(neurons_))
            use(neurons_[other], (x * x) + (y * y) + (z * z));
        }
      }
    }
  }

 private:
  int side_;
  int span_;
  std::vector<int> neurons_;  ///< By place.
  std::vector<int> places_;
};

void add_entry(SparseMatrix& rows, Index signal, double weight) {
  rows.columns.push_back(static_cast<std::int32_t>(signal));
  rows.values.push_back(static_cast<float>(weight));
}

void add_neurons(Wiring& wiring, const LiquidOptions& options) {
  const int first_inhibitory = std::get<SpikingCell>(wiring.cell).first_inhibitory;
  const bool encodes = options.encoders > 0;
  const Index first_source = encodes ? options.units : wiring.first_channel();
  const Index sources = wiring.shape.inputs * std::max(options.encoders, 1);
  // A step's spikes are spread over its ticks.
  const double input_weight =
      options.input_scaling * encoder_weight / (encodes ? 1 : options.ticks);
  const Lattice lattice(options);
  for (int neuron = 0; neuron < options.units; ++neuron) {
    Draws draws(options.seed, static_cast<std::uint32_t>(Stream::synapses), neuron);
    const int kind = neuron >= first_inhibitory ? 1 : 0;
    lattice.for_neighbours(neuron, [&](int other, int square) {
      const Link& link = links[other >= first_inhibitory ? 1 : 0][kind];
      if (draws.uniform() <
          link.probability * std::exp(-square / (options.reach * options.reach))) {
        add_entry(wiring.sparse, (kind * wiring.shape.units) + other,
                  options.recurrent_scaling * link.weight * (0.5 + draws.uniform()));
      }
    });
    for (int k = 0; k < encoders_heard; ++k) {
      const Index source = first_source + draws.below(sources);
      const int sign = draws.below(3) == 0 ? -1 : 1;
      add_entry(wiring.sparse, source, sign * input_weight * (0.5 + draws.uniform()));
    }
    wiring.sparse.offsets.push_back(std::ssize(wiring.sparse.values));
  }
}

/// Half of them fire faster as their input rises, and half as it falls, from various base rates.
void add_encoders(Wiring& wiring, const LiquidOptions& options) {
  const auto levels = static_cast<double>(ceil_div(options.encoders, 2));
  for (Index k = 0; k < wiring.shape.inputs * options.encoders; ++k) {
    const Index own = k % options.encoders;
    const Index level = own / 2;
    add_entry(wiring.sparse, wiring.first_channel() + (k / options.encoders),
              own % 2 == 0 ? rate_per_deviation : -rate_per_deviation);
    wiring.sparse.offsets.push_back(std::ssize(wiring.sparse.values));
    wiring.dense(options.units + k, 0) =
        static_cast<float>(highest_base_rate * (static_cast<double>(level) + 0.5) / levels);
  }
}

}  // namespace

Wiring wire_liquid(const LiquidOptions& options, ChannelUnits channels) {
  require_valid(options);
  const Index inputs = std::ssize(channels.inputs);
  require(inputs > 0, "a liquid needs input");
  const Index units = options.units + (inputs * options.encoders);
  require(units <= max_units, "with its encoders the liquid has {} neurons; the limit is {}", units,
          max_units);
  const auto size = static_cast<double>(options.units);
  require_host_memory(32 * size * std::min(size, 2 * std::pow(options.reach, 3)), "the synapses");
  Wiring wiring{.cell = cell_of(options),
                .shape = {.variables = SpikingCell::variables,
                          .units = units,
                          .features = options.units,
                          .inputs = inputs,
                          .outputs = std::ssize(channels.outputs)},
                .channels = std::move(channels),
                .sparse = {.offsets = {0}, .columns = {}, .values = {}},
                .dense = make_matrix(units, 1)};
  add_neurons(wiring, options);
  add_encoders(wiring, options);
  wiring.sparse = tidied(wiring.sparse, wiring.signals(), "the synapses");
  return wiring;
}

}  // namespace syncline::detail
