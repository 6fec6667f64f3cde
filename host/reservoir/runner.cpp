#include "host/reservoir/runner.hpp"

#include <algorithm>

#include "host/reservoir/chunks.hpp"

namespace syncline::detail {
namespace {

/// Where a round's share of a result goes. The CPU writes the caller's memory in place.
template <class T>
class Record {
 public:
  Record(Backend& backend, T* host_target, bool is_needed, Index width, Index most_rows)
      : backend_(&backend), host_(host_target), width_(width) {
    if (host_ != nullptr ? !backend.is_host() : is_needed)
      own_ = Buffer<T>(backend, width * most_rows);
  }

  [[nodiscard]] T* at(Range rows) const {
    return own_.data() != nullptr || host_ == nullptr ? own_.data() : host_ + (rows.begin * width_);
  }
  void deliver(Range rows) const {
    if (host_ != nullptr && own_.data() != nullptr)
      backend_->download(host_ + (rows.begin * width_), own_.data(),
                         sizeof(T) * rows.size() * width_);
  }

 private:
  Backend* backend_;
  T* host_;
  Index width_;
  Buffer<T> own_;
};

Buffer<double> upload(Backend& backend, const Matrix* matrix) {
  return matrix != nullptr && matrix->rows > 0 ? Buffer<double>(backend, matrix->values)
                                               : Buffer<double>();
}

/// The way from each output to the input of its number.
Buffer<ChannelUnit> close_loop(const Network& network) {
  const auto& [inputs, outputs] = network.wiring().channels;
  std::vector<ChannelUnit> units;
  units.reserve(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    units.push_back({.offset = (inputs[k].offset - outputs[k].offset) / outputs[k].scale,
                     .scale = inputs[k].scale / outputs[k].scale});
  }
  return {network.backend(), units};
}

class Runner {
 public:
  Runner(Algebra& algebra, const Network& network, const Series& series, const Job& job)
      : algebra_(algebra),
        network_(network),
        series_(series),
        job_(job),
        start_(network.checked(job.start)),
        settings_(job.settings.empty() ? std::vector{network.setting()} : job.settings),
        width_(job.records_spikes ? network.shape().units : network.shape().features),
        round_rows_(plan_rounds()),
        features_(backend(), job.host_features, job.use != nullptr, width_ * count(), round_rows_),
        outputs_(backend(), job.host_outputs, false, network.shape().outputs, round_rows_),
        readout_(upload(backend(), job.readout != nullptr ? &job.readout->weights : nullptr)),
        starting_(upload(backend(), job.readout != nullptr ? &job.readout->starting : nullptr)),
        loop_(job.closes_loop ? close_loop(network) : Buffer<ChannelUnit>()),
        last_states_(network.make_states(count(), start_.values)),
        chunker_(algebra, network) {}

  RunEnd run() {
    for (Round round = next_round(); !round.pieces.empty(); round = next_round()) {
      algebra_.report(job_.stage, round.rows.begin);
      run_round(round);
    }
    RunEnd outcome{.end = {.values = last_states_.download(),
                           .age = start_.age + series_.sequences.back().size()},
                   .chunks = chunker_.chunks(),
                   .redone = chunker_.redone()};
    outcome.end.values.resize(network_.shape().size());
    return outcome;
  }

 private:
  [[nodiscard]] Backend& backend() const { return network_.backend(); }
  [[nodiscard]] Index count() const { return std::ssize(settings_); }
  [[nodiscard]] Index most_floats() const { return Index{1} << (backend().is_host() ? 24U : 28U); }

  /// Rounds of equal size, which are long enough to cut into chunks even for many units.
  [[nodiscard]] Index plan_rounds() const {
    const StateShape& shape = network_.shape();
    const bool holds_features =
        job_.host_features != nullptr ? !backend().is_host() : job_.use != nullptr;
    const Index floats =
        shape.inputs + (3 * shape.outputs) + (holds_features ? width_ * count() : 0);
    const Index wanted = std::min<Index>(32'768 / count(), 8 * most_floats() / floats);
    Index most = std::max({Index{1}, wanted, most_floats() / (floats + 16)});
    if (!backend().is_host())
      most = std::min(
          most, 1 + static_cast<Index>(backend().free_bytes() / 16 / static_cast<double>(floats)));
    if (job_.use) most = std::min(most, job_.most_rows);
    const Index steps = std::max<Index>(series_.steps(), 1);
    return ceil_div(steps, ceil_div(steps, most));
  }

  Round next_round() {
    const Index most_pieces =
        std::max<Index>(
            32, most_floats() / 8 / std::max(network_.shape().size(), job_.floats_per_piece)) /
        count();
    Round round{.first_sequence = sequence_, .rows = {.begin = row_, .end = row_}, .pieces = {}};
    while (sequence_ < std::ssize(series_.sequences) && round.rows.size() < round_rows_ &&
           std::ssize(round.pieces) < std::max<Index>(most_pieces, 1)) {
      const Index length = series_.sequences[sequence_].size();
      const Range steps{.begin = step_,
                        .end = std::min(length, step_ + round_rows_ - round.rows.size())};
      round.pieces.push_back({.row = round.rows.size(), .steps = steps, .length = length});
      round.rows.end += steps.size();
      step_ = steps.end < length ? steps.end : 0;
      if (step_ == 0) ++sequence_;
    }
    row_ = round.rows.end;
    return round;
  }

  Buffer<float> with_noise(const Buffer<float>& values, float deviation) {
    if (deviation == 0) return {};
    Buffer<float> noisy(backend(), values.size());
    backend().run(AddNoise{.source = values.data(),
                           .size = values.size(),
                           .deviation = deviation,
                           .random = random_.next(),
                           .target = noisy.data()});
    return noisy;
  }

  void run_round(Round& round) {
    std::vector<Range> ranges;
    for (Index p = 0; p < std::ssize(round.pieces); ++p) {
      const Index first = series_.sequences[round.first_sequence + p].begin;
      const Range steps = round.pieces[p].steps;
      ranges.push_back({.begin = first + steps.begin, .end = first + steps.end});
    }
    const Buffer<float> inputs =
        read_rows(algebra_, series_.inputs, network_.input_units(), ranges);
    const Buffer<float> targets =
        read_rows(algebra_, series_.targets, network_.output_units(), ranges);
    const Buffer<float> noisy_inputs = with_noise(inputs, job_.input_noise);
    const Buffer<float> teacher = with_noise(targets, job_.feedback_noise);
    const Course course{.inputs = (job_.input_noise > 0 ? noisy_inputs : inputs).data(),
                        .loop = loop_.data(),
                        .teacher = (job_.feedback_noise > 0 ? teacher : targets).data(),
                        .readout = readout_.data(),
                        .direct = network_.wiring().direct_inputs(),
                        .outputs = outputs_.at(round.rows),
                        .features = features_.at(round.rows),
                        .recorded_units = width_,
                        .recorded_variable = job_.records_spikes ? SpikingCell::spikes : 0};
    Buffer<float> states = network_.make_states(std::ssize(round.pieces) * count(), start_.values);
    if (round.pieces.front().steps.begin > 0) states.copy_from(last_states_);
    drive(round, course, states);
    backend().copy(last_states_.data(), states.data() + states.size() - last_states_.size(),
                   sizeof(float) * last_states_.size());

    outputs_.deliver(round.rows);
    features_.deliver(round.rows);
    round.inputs = course.inputs;
    round.targets = targets.data();
    round.features = course.features;
    if (job_.use) job_.use(round);
  }

  void drive(const Round& round, const Course& course, const Buffer<float>& states) {
    const Index young_steps = job_.readout != nullptr ? job_.readout->young_steps(start_) : 0;
    std::vector<Lane> young;
    std::vector<Lane> lanes;
    for (const Piece& piece : round.pieces) {
      for (Index s = 0; s < count(); ++s) {
        Lane lane{
            .steps = std::clamp<Index>(young_steps - piece.steps.begin, 0, piece.steps.size()),
            .input_row = piece.row,
            .record_row = (s * round.rows.size()) + piece.row,
            .from = std::ssize(lanes),
            .setting = settings_[s]};
        if (lane.steps > 0) young.push_back(lane);
        lane.input_row += lane.steps;
        lane.record_row += lane.steps;
        lane.steps = piece.steps.size() - lane.steps;
        lanes.push_back(lane);
      }
    }
    Course starting = course;
    starting.readout = starting_.data();
    network_.drive(algebra_, starting, states.data(), std::move(young));
    if (count() == 1) {
      chunker_.drive(course, states, std::move(lanes));
    } else {
      network_.drive(algebra_, course, states.data(), std::move(lanes));
    }
  }

  Algebra& algebra_;
  const Network& network_;
  const Series& series_;
  const Job& job_;
  ReservoirState start_;
  std::vector<Setting> settings_;
  Index width_;
  Index round_rows_;
  Record<float> features_;
  Record<double> outputs_;
  Buffer<double> readout_;
  Buffer<double> starting_;
  Buffer<ChannelUnit> loop_;
  Buffer<float> last_states_;  ///< For each setting.
  Chunker chunker_;
  RandomSource random_{0};
  // Where the next round starts.
  Index sequence_ = 0;
  Index step_ = 0;
  Index row_ = 0;
};

}  // namespace

RunEnd run(Algebra& algebra, const Network& network, const Series& series, const Job& job) {
  return Runner(algebra, network, series, job).run();
}

std::optional<Index> measure_forgetting(const Algebra& algebra, const Network& network,
                                        const Series& series, const Setting& setting, Index limit) {
  if (network.wiring().is_liquid()) return std::nullopt;  // Its encoders keep their phases.
  const std::vector ranges = series.with({series.longest()}).first_steps(limit + 32).sequences;
  const Buffer<float> inputs = read_rows(algebra, series.inputs, network.input_units(), ranges);
  const Buffer<float> targets = read_rows(algebra, series.targets, network.output_units(), ranges);
  const Buffer<float> rest = network.make_states(1, network.checked({}).values);
  return steps_to_forget(algebra, network, {.inputs = inputs.data(), .teacher = targets.data()},
                         rest.data(), {.steps = ranges[0].size(), .setting = setting}, limit);
}

}  // namespace syncline::detail
