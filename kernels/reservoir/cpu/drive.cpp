// Drives lanes in groups that share each load of a weight, or one by one if they are few.

#include "kernels/reservoir/cpu/drive.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reservoir/cpu/drive.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <span>
#include <variant>

#include "kernels/cpu/host_memory.hpp"
#include "kernels/cpu/subnormals.hpp"
#include "kernels/reservoir/cpu/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace syncline::detail::HWY_NAMESPACE {
namespace {

/// Up to `Width` lanes, whose numbers lie side by side in its scratch memory.
template <class Cell, int Width>
class Group {
 public:
  Group(const Drive<Cell>& drive, std::span<const Lane> lanes, float* scratch)
      : drive_(drive),
        shape_(drive.shape),
        lanes_(lanes),
        signals_(scratch),
        next_(signals_ + (round_up(drive.weights.signals, 16) * Width)),
        state_(next_ + (next_ - signals_)) {}

  /// With helpers, each tick's units are shared out.
  void run(const Threads* helpers) {
    const FlushSubnormals flushing;
    load();
    for (step_ = drive_.steps.begin; keep_running_lanes(); ++step_) {
      for (tick_ = 0; tick_ < drive_.cell.ticks; ++tick_) {
        feed();
        update(helpers);
        std::swap(signals_, next_);
      }
      for (Index k = 0; k < shape_.outputs; ++k) deliver(k);
    }
  }

 private:
  [[nodiscard]] Variables outputs_of(Index l) const {
    return {.first = state_ + (shape_.first_output() * Width) + l, .stride = Width};
  }

  void load() {
    if (std::ssize(lanes_) < Width)
      std::fill_n(signals_, lane_scratch(shape_, drive_.weights.signals) * Width, 0.0F);
    for (Index l = 0; l < std::ssize(lanes_); ++l) {
      const float* start = drive_.start_of(lanes_[l]);
      for (Index i = 0; i < shape_.size(); ++i) state_[(i * Width) + l] = start[i];
      leaks_[l] = lanes_[l].setting.leak;
      gains_[l] = lanes_[l].setting.recurrent_gain;
    }
    emit({.begin = 0, .end = shape_.units}, signals_);
  }

  /// Stores the lanes that have ended, and says whether any are left.
  bool keep_running_lanes() {
    while (!lanes_.empty() && step_ >= std::min(lanes_.back().steps, drive_.steps.end)) {
      const Index l = std::ssize(lanes_) - 1;
      float* end = drive_.end_of(lanes_.back());
      for (Index i = 0; i < shape_.size(); ++i) end[i] = state_[(i * Width) + l];
      lanes_ = lanes_.first(l);
    }
    return !lanes_.empty();
  }

  void feed() const {
    float* channels = signals_ + (drive_.first_channel() * Width);
    for (Index l = 0; l < std::ssize(lanes_); ++l) {
      for (int c = 0; c <= shape_.channels(); ++c)
        channels[(Index{c} * Width) + l] = drive_.channel(lanes_[l], step_, c, outputs_of(l));
    }
  }

  /// Calls `work(unit, lane)` in loops that vectorise.
  template <class Work>
  HWY_INLINE static void for_entries(Range units, const Work& work) {
    const auto end = static_cast<int>(units.end);
#pragma GCC ivdep
    for (auto unit = static_cast<int>(units.begin); unit < end; ++unit) {
      if constexpr (Width == 1) {
        work(unit, 0);
      } else {
#pragma GCC ivdep
        SYNCLINE_LANES
        for (int l = 0; l < Width; ++l) work(unit, l);
      }
    }
  }

  HWY_INLINE void emit(Range units, float* signals) const {
    const Index stride = shape_.units * Width;
    const auto gains = gains_;
    for (int k = 0; k < Cell::emitted; ++k) {
      for_entries(units, [&, state = state_](Index unit, int l) HWY_ATTR {
        const Index at = (unit * Width) + l;
        signals[(k * stride) + at] =
            gains[l] * Cell::emit({.first = state + at, .stride = stride}, k);
      });
    }
  }

  void update(const Threads* helpers) const {
    const Index panels = drive_.weights.panels();
    if (helpers == nullptr) {
      update_panels({.begin = 0, .end = panels});
      return;
    }
    helpers->for_ranges(panels, ceil_div(panels, helpers->count()), [this](Range some) HWY_ATTR {
      const FlushSubnormals flushing;
      update_panels(some);
    });
  }

  HWY_FLATTEN HWY_NOINLINE void update_panels(Range panels) const {
    const Cell cell = drive_.cell;
    const auto leaks = leaks_;
    const Index stride = shape_.units * Width;
    for (Index first = panels.begin * panel; first < panels.end * panel; first += panel) {
      const Range units{.begin = first, .end = std::min(first + panel, shape_.units)};
      alignas(64) PanelSums<Width> sums;
      sum_panel(drive_.weights, first, signals_, sums);
      for_entries(units, [&, state = state_, tick = tick_](int unit, int l) HWY_ATTR {
        cell.update({.first = state + (Index{unit} * Width) + l, .stride = stride},
                    sums[((unit - first) * Width) + l], unit, tick, leaks[l]);
      });
      emit(units, next_);
      if (drive_.course.features != nullptr && tick_ + 1 == cell.ticks) record(units);
    }
  }

  void record(Range units) const {
    const float* recorded = state_ + (drive_.course.recorded_variable * shape_.units * Width);
    const Index end = std::min(units.end, drive_.course.recorded_units);
    for (Index l = 0; l < std::ssize(lanes_); ++l) {
      float* __restrict row = drive_.record_of(lanes_[l], step_);
      for (Index unit = units.begin; unit < end; ++unit) row[unit] = recorded[(unit * Width) + l];
    }
  }

  /// Adds the terms in the same order at every width.
  [[nodiscard]] HWY_NOINLINE std::array<double, Width> read_out(const double* weights) const {
    constexpr int stripes = 16;
    std::array<double, std::size_t{stripes} * Width> parts{};
    const Index whole = shape_.features / stripes * stripes;
    for (Index first = 0; first < whole; first += stripes) {
      const float* x = state_ + (first * Width);
      for_entries({.begin = 0, .end = stripes}, [&](Index s, int l) HWY_ATTR {
        parts[(s * Width) + l] += weights[first + s] * x[(s * Width) + l];
      });
    }
    std::array<double, Width> sums;
    sums.fill(weights[shape_.features + drive_.course.direct]);
    const auto add = [&](double weight, const auto* values) HWY_ATTR {
      for (int l = 0; l < Width; ++l) sums[l] += weight * values[l];
    };
    for (Index s = 0; s < stripes; ++s) add(1, &parts[s * Width]);
    for (Index j = whole; j < shape_.features; ++j) add(weights[j], state_ + (j * Width));
    for (Index c = 0; c < drive_.course.direct; ++c)
      add(weights[shape_.features + c], next_ + ((drive_.first_channel() + c) * Width));
    return sums;
  }

  void deliver(Index k) const {
    std::array<double, Width> found{};
    if (drive_.course.readout != nullptr) found = read_out(drive_.readout_of(k));
    for (Index l = 0; l < std::ssize(lanes_); ++l)
      drive_.deliver(lanes_[l], step_, k, found[l], outputs_of(l)[static_cast<int>(k)]);
  }

  const Drive<Cell>& drive_;
  StateShape shape_;
  std::span<const Lane> lanes_;  ///< Those that have not ended.
  float* signals_;
  float* next_;  ///< After a tick, the signals that it read.
  float* state_;
  std::array<float, Width> leaks_{};
  std::array<float, Width> gains_{};
  Index step_ = 0;
  int tick_ = 0;
};

template <int Width, class Cell>
void run_groups(const Threads& threads, const Drive<Cell>& drive, std::span<const Lane> lanes) {
  // Of weights' loads in a tick. Fewer do not repay the threads' meeting.
  constexpr Index least_shared = 40'000;
  const Connections& weights = drive.weights;
  const Index loads =
      (weights.slots * panel) + (weights.units * weights.dense_count() / (Width == 1 ? 4 : 1));
  const Index groups = ceil_div(std::ssize(lanes), Width);
  const bool shares = groups == 1 && threads.count() > 1 && loads >= least_shared;
  threads.for_ranges(groups, 1, [&](Range one) HWY_ATTR {
    const HostMemory scratch =
        allocate_host_memory(sizeof(float) * Width * lane_scratch(drive.shape, weights.signals),
                             "the reservoir's states");
    const std::span<const Lane> rest = lanes.subspan(one.begin * Width);
    Group<Cell, Width>(drive, rest.first(std::min<std::size_t>(Width, rest.size())),
                       static_cast<float*>(scratch.get()))
        .run(shares ? &threads : nullptr);
  });
}

template <class Cell>
// NOLINTNEXTLINE(readability-non-const-parameter): the group writes it.
void run_drive(const Threads* threads, const Drive<Cell>& drive, float* scratch) {
  const std::span lanes(drive.lanes, drive.lane_count);
  if (threads == nullptr) {
    Group<Cell, 1>(drive, lanes, scratch).run(nullptr);
  } else if (drive.lane_count <= 2 * Index{threads->count()}) {
    run_groups<1>(*threads, drive, lanes);  // A group's step takes as long as several lanes' do.
  } else {
    run_groups<group_width>(*threads, drive, lanes);
  }
}

void drive_any(const Threads* threads, const ReservoirKernel& kernel, float* scratch) {
  if (const auto* drive = std::get_if<Drive<TanhCell>>(&kernel)) {
    run_drive(threads, *drive, scratch);
  } else {
    run_drive(threads, std::get<Drive<SpikingCell>>(kernel), scratch);
  }
}

}  // namespace
}  // namespace syncline::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::detail {

HWY_EXPORT(drive_any);

void drive_alone(const ReservoirKernel& drive, float* scratch) {
  HWY_DYNAMIC_DISPATCH(drive_any)(nullptr, drive, scratch);
}

void drive_on(const Threads& threads, const ReservoirKernel& drive) {
  HWY_DYNAMIC_DISPATCH(drive_any)(&threads, drive, nullptr);
}

}  // namespace syncline::detail
#endif
