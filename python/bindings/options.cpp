#include "python/bindings/options.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <string>
#include <utility>

#include "python/bindings/arrays.hpp"

namespace syncline::python {

void refuse(std::string_view name, nb::handle value, std::string_view wanted) {
  const nb::str shown(nb::module_::import_("reprlib").attr("repr")(value));
  throw InvalidInput(fmt::format("{} is {}; it must be {}", name, shown.c_str(), wanted));
}

void convert(std::string_view name, nb::handle value, bool& target) {
  // Also NumPy's booleans, and 0 and 1.
  target = value.equal(nb::bool_(true));
  if (!target && !value.equal(nb::bool_(false))) refuse(name, value, "True or False");
}

void convert(std::string_view name, nb::handle value, double& target) {
  if (!nb::try_cast(value, target)) refuse(name, value, "a number");
}

void convert(std::string_view /*name*/, nb::handle value, std::vector<float>& target) {
  const auto array = nb::cast<HostArray<float>>(value);
  target.assign(array.data(), array.data() + array.size());
}

void convert(std::string_view /*name*/, nb::handle value, Start& target) {
  const auto [labels, next_label] = nb::cast<std::pair<HostArray<Label>, Label>>(value);
  target = {.labels = {labels.data(), labels.data() + labels.size()}, .next_label = next_label};
}

void convert(std::string_view name, nb::handle value, std::vector<double>& target) {
  const auto array = nb::cast<HostArray<double>>(value);
  if (array.size() == 0) refuse(name, value, "at least one number");
  target.assign(array.data(), array.data() + array.size());
}

void convert(std::string_view name, nb::handle value, Matrix& target) {
  const auto array = nb::cast<HostArray<double>>(value);
  target = {.rows = array.shape_ptr()[0], .columns = array.shape_ptr()[1], .values = {}};
  convert(name, value, target.values);
}

void convert(std::string_view name, nb::handle value, std::vector<int>& target) {
  target.clear();
  if (!nb::isinstance<nb::iterable>(value)) {
    convert(name, value, target.emplace_back());
    return;
  }
  for (const nb::handle item : value) convert(name, item, target.emplace_back());
}

void convert(std::string_view /*name*/, nb::handle value, Kernel& target) {
  target = nb::cast<const Kernel&>(value);
}

Keywords::Keywords(const nb::dict& given) {
  for (const auto& [name, value] : given)
    left_.emplace_back(nb::cast<std::string_view>(name), value);
  known_.reserve(32);
  take("device");
  take("threads");
}

nb::handle Keywords::take(std::string_view name) {
  known_.push_back(name);
  const auto found = std::ranges::find(left_, name, [](const auto& entry) { return entry.first; });
  if (found == left_.end()) return nb::none();
  const nb::handle value = found->second;
  left_.erase(found);
  return value;
}

void Keywords::require_all_taken() const {
  if (left_.empty()) return;
  const std::string message = fmt::format("there is no option '{}' here; the options are {}",
                                          left_[0].first, fmt::join(known_, ", "));
  throw nb::type_error(message.c_str());
}

GroupingOptions read_dynamics_options(Keywords& keywords, ProgressCallback progress) {
  GroupingOptions options{.progress = std::move(progress)};
  keywords.read("effort", options.effort);
  keywords.read("separation", options.separation);
  keywords.read("ground", options.ground);
  keywords.read("seed", options.seed);
  keywords.read("start", options.start);
  keywords.read("labels", options.labels);
  keywords.read("storage", options.storage);
  keywords.read("finish", options.finish);
  keywords.read("max_steps", options.max_steps);
  keywords.read("coupling", options.kuramoto.coupling);
  keywords.read("time_step", options.kuramoto.time_step);
  keywords.read("base_frequency", options.kuramoto.base_frequency);
  keywords.read("normalization", options.kuramoto.normalization);
  keywords.read("update_share", options.kuramoto.update_share);
  keywords.read("significance", options.clm.significance);
  keywords.read("inhibition", options.clm.inhibition);
  keywords.read("cooling", options.clm.cooling);
  keywords.require_all_taken();
  return options;
}

GroupingOptions read_grouping_options(Keywords& keywords, ProgressCallback progress) {
  Method method = GroupingOptions().method;
  keywords.read("method", method);
  GroupingOptions options = read_dynamics_options(keywords, std::move(progress));
  options.method = method;
  return options;
}

ImageOptions read_image_options(Keywords& keywords, ProgressCallback progress) {
  ImageOptions options{.progress = std::move(progress)};
  keywords.read("cue", options.cue);
  keywords.read("method", options.method);
  keywords.read("effort", options.effort);
  keywords.read("separation", options.separation);
  keywords.read("seed", options.seed);
  keywords.read("start", options.start);
  keywords.require_all_taken();
  return options;
}

LearningOptions read_learning_options(Keywords& keywords, ProgressCallback progress) {
  LearningOptions options{.progress = std::move(progress)};
  keywords.read("learner", options.learner);
  keywords.read("hidden_units", options.hidden_units);
  keywords.read("prototypes", options.prototypes);
  keywords.read("seed", options.seed);
  keywords.require_all_taken();
  return options;
}

}  // namespace syncline::python
