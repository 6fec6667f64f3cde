#include "host/reservoir/chunks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace syncline::detail {
namespace {

constexpr float no_scale = std::numeric_limits<float>::min();
constexpr Index least_steps = 512;
constexpr Index least_chunks = 8;
// Each attempt gives a chunk's length more to forget in.
constexpr int parallel_attempts = 2;

/// What rounding alone leaves between two runs, as a share of the largest activity. Slow units
/// gather more of it.
float tolerance_of(const Lane& lane) {
  return 2e-6F / std::sqrt(std::max(lane.setting.leak, 0.01F));
}

Course unrecorded(Course course) {
  course.outputs = nullptr;
  course.features = nullptr;
  return course;
}

Index total_steps(std::span<const Lane> lanes) {
  Index total = 0;
  for (const Lane& lane : lanes) total += lane.steps;
  return total;
}

Lane part_of(Lane lane, Range steps, Index from, Index to) {
  lane.steps = steps.size();
  lane.input_row += steps.begin;
  lane.record_row += steps.begin;
  lane.from = from;
  lane.to = to;
  return lane;
}

Lane copy_state(Index from, Index to) { return {.from = from, .to = to}; }

}  // namespace

std::optional<Index> steps_to_forget(const Algebra& algebra, const Network& network,
                                     const Course& course, const float* start, const Lane& lane,
                                     Index limit) {
  constexpr Index least_stride = 8;
  const Index lead = std::min<Index>(32, lane.steps / 2);
  limit = std::min(limit, lane.steps - lead);
  const Index size = network.shape().size();
  const Buffer<float> states(network.backend(), 2 * size);
  network.backend().copy(states.data() + size, start, sizeof(float) * size);
  network.drive(algebra, unrecorded(course), states.data(),
                {part_of(lane, {.begin = 0, .end = lead}, 1, 0)});
  const double needed = tolerance_of(lane);
  for (Index done = 0; done < limit;) {
    const Range steps{.begin = lead + done,
                      .end = lead + std::min(limit, done + std::max(least_stride, done / 8))};
    network.drive(algebra, unrecorded(course), states.data(),
                  {part_of(lane, steps, 0, 0), part_of(lane, steps, 1, 1)});
    done += steps.size();
    const double distance =
        network.distances(states.data(), {{{.first = 0, .second = 1}}}, no_scale)[0];
    if (distance <= needed) return done;
    // Even at several times the rate so far, it would not get there.
    const double rate = std::log(distance / 2) / static_cast<double>(done);
    if (done >= 256 && 3 * rate * static_cast<double>(limit) > std::log(needed)) break;
  }
  return std::nullopt;
}

struct Chunker::Plan {
  std::vector<Lane> warm_ups;
  std::vector<Lane> chunks;
  /// The chunks that follow another, by their place. That one comes right before.
  std::vector<Index> seams;
  std::vector<Lane> returns;  ///< Of each lane's last state to where it belongs.
  Index states;

  void add(const Lane& lane, Index count, Index warm_up) {
    for (Index c = 0; c < count; ++c) {
      const Range steps{.begin = lane.steps * c / count, .end = lane.steps * (c + 1) / count};
      Index from = lane.from;
      if (c > 0) {
        from = states++;
        seams.push_back(std::ssize(chunks));
        warm_ups.push_back(
            part_of(lane, {.begin = std::max<Index>(0, steps.begin - warm_up), .end = steps.begin},
                    lane.from, from));
      }
      chunks.push_back(part_of(lane, steps, from, states++));
    }
    returns.push_back(copy_state(chunks.back().to, lane.to));
  }
};

/// It depends on sizes alone, so that the number of threads changes no result.
Index Chunker::count_chunks(const Course& course, const float* states,
                            std::span<const Lane> lanes) {
  const bool is_host = network_->backend().is_host();
  const Index total = total_steps(lanes);
  const Lane& longest = *std::ranges::max_element(lanes, {}, &Lane::steps);
  const Index most = is_host ? 256 : 1024;
  // What keeps a machine busy without cutting.
  const Index enough = is_host ? 32 : 256;
  if (!network_->wiring().parallel_in_time ||
      (course.inputs == nullptr && course.teacher == nullptr) || longest.steps < least_steps ||
      total / longest.steps >= enough)
    return 0;
  if (!std::exchange(has_probed_, true)) {
    warm_up_ = steps_to_forget(*algebra_, *network_, course,
                               states + (longest.from * network_->shape().size()), longest,
                               std::min(total / (2 * least_chunks), longest.steps / 3));
    if (warm_up_) *warm_up_ += (*warm_up_ / 3) + 8;
  }
  if (!warm_up_) return 0;
  const Index count = std::min(
      {most, total / *warm_up_, std::max(enough, total / (*warm_up_ * (is_host ? 8 : 2)))});
  for (const Index whole : {32, 16}) {
    if (count >= whole) return count / whole * whole;
  }
  return count >= least_chunks ? count : 0;
}

void Chunker::mend(const Course& course, float* states, const Plan& plan) {
  std::vector<StatePair> pairs;
  pairs.reserve(plan.seams.size());
  for (const Index c : plan.seams)
    pairs.push_back({.first = plan.chunks[c - 1].to, .second = plan.chunks[c].from});
  for (int attempt = 0;; ++attempt) {
    const std::vector<float> distances = network_->distances(states, pairs, no_scale);
    std::vector<Lane> copies;
    std::vector<Lane> again;
    bool lane_is_sound = true;
    for (std::size_t s = 0; s < pairs.size(); ++s) {
      const Lane& chunk = plan.chunks[plan.seams[s]];
      if (s > 0 && plan.seams[s] != plan.seams[s - 1] + 1) lane_is_sound = true;
      if (distances[s] <= tolerance_of(chunk)) continue;
      if (std::exchange(lane_is_sound, false) || attempt < parallel_attempts) {
        copies.push_back(copy_state(pairs[s].first, pairs[s].second));
        again.push_back(chunk);
      }
    }
    if (again.empty()) return;
    if (attempt == 0 && warm_up_ && 8 * again.size() > pairs.size()) *warm_up_ *= 2;
    redone_ += std::ssize(again);
    network_->drive(*algebra_, {}, states, std::move(copies));
    network_->drive(*algebra_, course, states, std::move(again));
  }
}

void Chunker::drive(const Course& course, const Buffer<float>& states, std::vector<Lane> lanes) {
  const Index count = count_chunks(course, states.data(), lanes);
  if (count == 0) {
    chunks_ += std::ssize(lanes);
    network_->drive(*algebra_, course, states.data(), std::move(lanes));
    return;
  }
  const Index size = network_->shape().size();
  const Index total = total_steps(lanes);
  Plan plan{
      .warm_ups = {}, .chunks = {}, .seams = {}, .returns = {}, .states = states.size() / size};
  for (const Lane& lane : lanes)
    plan.add(lane, std::max<Index>(1, lane.steps * count / total), warm_up_.value_or(0));
  chunks_ += std::ssize(plan.chunks);

  Buffer<float> all(network_->backend(), plan.states * size);
  all.copy_from(states);
  network_->drive(*algebra_, unrecorded(course), all.data(), plan.warm_ups);
  network_->drive(*algebra_, course, all.data(), plan.chunks);
  mend(course, all.data(), plan);
  network_->drive(*algebra_, {}, all.data(), plan.returns);
  network_->backend().copy(states.data(), all.data(), sizeof(float) * states.size());
}

}  // namespace syncline::detail
