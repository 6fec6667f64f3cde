// The steppable dynamics of the public API.

#include "syncline/dynamics.hpp"

#include <optional>
#include <utility>

#include "host/grouping/finishing.hpp"
#include "host/grouping/grouping.hpp"
#include "host/grouping/layers.hpp"
#include "host/grouping/oscillators.hpp"
#include "host/grouping/tracking.hpp"

namespace syncline {
namespace detail {

/// A driver with all that it refers to, and the labels that its next run continues.
template <class Driver>
class Session {
 public:
  Session(Context& context, const InteractionView& f, GroupingOptions options)
      : search_(with_method(std::move(options))),
        f_(prepare(context.backends(), f, search_.options())),
        continued_(search_.options().start) {
    const std::optional<Partition> start =
        starting_partition(f_->backend(), continued_, f_->size());
    driver_ = std::make_unique<Driver>(search_, *f_, start ? &*start : nullptr);
  }

  [[nodiscard]] Driver& driver() const { return *driver_; }

  Grouping run() {
    Grouping result = conclude(search_, *f_, driver_->run(), false);
    if (!continued_.labels.empty()) {
      result.next_label = inherit_labels(result.labels, continued_, ground_label);
    }
    last_run_ = result.as_start();
    return result;
  }

  /// Changes nothing if it throws.
  void set_interaction(Context& context, const InteractionView& view) {
    std::unique_ptr<Interaction> f = prepare(context.backends(), view, search_.options());
    require(f->size() == f_->size(), "the new interaction has {} features, but the state has {}",
            f->size(), f_->size());
    driver_ = std::make_unique<Driver>(*driver_, *f);
    f_ = std::move(f);
    if (!last_run_.labels.empty()) continued_ = std::exchange(last_run_, {});
  }

 private:
  static GroupingOptions with_method(GroupingOptions options) {
    options.method = Driver::method;
    return options;
  }

  Search search_;
  std::unique_ptr<Interaction> f_;
  std::unique_ptr<Driver> driver_;
  Start continued_;
  Start last_run_;
};

}  // namespace detail

KuramotoNetwork::KuramotoNetwork(Context& context, const InteractionView& f,
                                 const GroupingOptions& options)
    : session_(std::make_unique<detail::Session<detail::Oscillators>>(context, f, options)) {}
KuramotoNetwork::KuramotoNetwork(KuramotoNetwork&& other) noexcept = default;
KuramotoNetwork& KuramotoNetwork::operator=(KuramotoNetwork&& other) noexcept = default;
KuramotoNetwork::~KuramotoNetwork() = default;

double KuramotoNetwork::step() { return session_->driver().step(); }
Grouping KuramotoNetwork::run() { return session_->run(); }
void KuramotoNetwork::set_interaction(Context& context, const InteractionView& f) {
  session_->set_interaction(context, f);
}
std::vector<float> KuramotoNetwork::phases() const { return session_->driver().phases(); }
std::vector<Label> KuramotoNetwork::labels() const { return session_->driver().labels(); }
int KuramotoNetwork::label_count() const { return session_->driver().label_count(); }
void KuramotoNetwork::set_phases(std::span<const float> phases) {
  session_->driver().set_phases(phases);
}
void KuramotoNetwork::set_labels(std::span<const Label> labels) {
  session_->driver().set_labels(labels);
}

CompetitiveLayerModel::CompetitiveLayerModel(Context& context, const InteractionView& f,
                                             const GroupingOptions& options)
    : session_(std::make_unique<detail::Session<detail::Layers>>(context, f, options)) {}
CompetitiveLayerModel::CompetitiveLayerModel(CompetitiveLayerModel&& other) noexcept = default;
CompetitiveLayerModel& CompetitiveLayerModel::operator=(CompetitiveLayerModel&& other) noexcept =
    default;
CompetitiveLayerModel::~CompetitiveLayerModel() = default;

void CompetitiveLayerModel::step(double time_step, double temperature) {
  session_->driver().step(time_step, temperature);
}
Grouping CompetitiveLayerModel::run() { return session_->run(); }
void CompetitiveLayerModel::set_interaction(Context& context, const InteractionView& f) {
  session_->set_interaction(context, f);
}
double CompetitiveLayerModel::stable_time_step(double temperature) const {
  return session_->driver().stable_time_step(temperature);
}
double CompetitiveLayerModel::critical_temperature() const {
  return session_->driver().critical_temperature();
}
double CompetitiveLayerModel::inhibition() const { return session_->driver().inhibition(); }
int CompetitiveLayerModel::layer_count() const { return session_->driver().layer_count(); }
std::vector<float> CompetitiveLayerModel::activity() const { return session_->driver().activity(); }
std::vector<Label> CompetitiveLayerModel::labels() const { return session_->driver().labels(); }
void CompetitiveLayerModel::set_activity(std::span<const float> activity) {
  session_->driver().set_activity(activity);
}

}  // namespace syncline
