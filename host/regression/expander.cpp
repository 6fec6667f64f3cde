// Applying an expansion, and its file.

#include "host/regression/expander.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "host/io/text.hpp"
#include "kernels/regression/kernels.hpp"

namespace syncline {
namespace detail {
namespace {

using Kind = ExpansionPlan::Kind;

constexpr std::string_view expansion_kind = "expansion";
constexpr std::array<std::string_view, 7> kind_names{
    "plain",        "polynomial",      "time_history", "temporal_filters",
    "radial_bases", "random_features", "random_units"};

/// Whether a plan from a file keeps the kernels within their arrays.
bool is_consistent(const ExpansionPlan& plan) {
  const auto& [kind, inputs, features, table, per_input] = plan;
  const bool has_per_input = std::ssize(per_input) == inputs;
  switch (kind) {
    case Kind::plain: return features == inputs;
    case Kind::polynomial:
      return table.columns == features &&
             std::all_of(table.values.begin() + features, table.values.end(),
                         [&](double k) { return k < static_cast<double>(plan.inputs); });
    case Kind::history: return table.rows == 0 && features % inputs == 0;
    case Kind::filters: return table.rows * inputs == features;
    case Kind::radial: return has_per_input && table.rows == features && table.columns == inputs;
    default: return has_per_input && table.rows == inputs + 1 && table.columns == features;
  }
}

}  // namespace

Expander::Expander(std::shared_ptr<Backend> backend, ExpansionPlan plan)
    : backend_(std::move(backend)), plan_(std::move(plan)) {
  if (plan_.table.rows > 0) table_ = Algebra(*backend_).upload(plan_.table);
  if (plan_.kind == Kind::radial)
    bell_.emplace(*backend_, kernels::gaussian(plan_.per_input), plan_.inputs);
}

Index Expander::past() const {
  if (plan_.kind == Kind::history) return (plan_.features / plan_.inputs) - 1;
  return plan_.kind == Kind::filters ? table_.columns - 1 : 0;
}

OwnedBlock Expander::operator()(const Table& x, Range rows) const {
  OwnedBlock inputs = x.read({.begin = std::max<Index>(rows.begin - past(), 0), .end = rows.end});
  if (plan_.kind == Kind::plain) return inputs;
  if (bell_) return bell_->between(inputs, table_);

  OwnedBlock features(*backend_, rows.size(), plan_.features);
  if (plan_.kind == Kind::polynomial) {
    backend_->run(MultiplyInputs{.inputs = inputs, .terms = table_, .features = features});
  } else if (plan_.kind == Kind::history || plan_.kind == Kind::filters) {
    backend_->run(FilterInputs{.inputs = inputs, .bank = table_, .features = features});
  } else {
    const Algebra algebra(*backend_);
    algebra.standardize(inputs, plan_.per_input);
    algebra.multiply({.left = inputs,
                      .right = table_.some_rows({.begin = 0, .end = plan_.inputs}),
                      .result = features});
    const bool periodic = plan_.kind == Kind::sines;
    backend_->run(ActivateFeatures{
        .features = features,
        .biases = table_.some_rows({.begin = plan_.inputs, .end = table_.rows}),
        .periodic = periodic,
        .amplitude = periodic ? std::sqrt(2 / static_cast<double>(plan_.features)) : 1});
  }
  return features;
}

void write_plan(io::NpzWriter& archive, const ExpansionPlan& plan) {
  archive.add("expansion", kind_names.at(static_cast<std::size_t>(plan.kind)));
  archive.add_number("inputs", static_cast<double>(plan.inputs));
  archive.add_number("features", static_cast<double>(plan.features));
  if (plan.table.rows > 0) archive.add("expansion_table", plan.table);
  if (!plan.per_input.empty()) archive.add("expansion_per_input", plan.per_input);
}

ExpansionPlan read_plan(const io::NpzReader& archive) {
  const std::string name = archive.text("expansion");
  const auto* found = std::ranges::find(kind_names, name);
  require(found != kind_names.end(), "it has the expansion {}, which this Syncline does not know",
          io::excerpt(name));
  ExpansionPlan plan{.kind = static_cast<Kind>(found - kind_names.begin()),
                     .inputs = archive.count("inputs"),
                     .features = archive.count("features")};
  if (archive.has("expansion_table")) plan.table = archive.matrix("expansion_table");
  if (archive.has("expansion_per_input")) plan.per_input = archive.vector("expansion_per_input");
  require(std::min(plan.inputs, plan.features) > 0 &&
              std::max(plan.inputs, plan.features) <= max_features && is_consistent(plan),
          "the arrays of its expansion do not fit together");
  return plan;
}

}  // namespace detail

Expansion::Expansion(Context& context, const MatrixView& x, const ExpansionOptions& options,
                     const ProgressCallback& progress)
    : expander_(nullptr, nullptr) {
  using namespace detail;
  // The features come back to the host, which takes as long as computing them there.
  std::shared_ptr<Backend> backend = context.backends().choose({.input_gpu = x.gpu});
  Algebra algebra(*backend, progress);
  ExpansionPlan plan = plan_expansion(algebra, Table(*backend, x, "x"), options);
  expander_ = hide<Expander>(std::move(backend), std::move(plan));
}

std::string Expansion::device() const { return expander_->backend().name(); }
Index Expansion::inputs() const { return expander_->plan().inputs; }
Index Expansion::features() const { return expander_->plan().features; }

Matrix Expansion::transform(const MatrixView& x, const ProgressCallback& progress) const {
  using namespace detail;
  Algebra algebra(expander_->backend(), progress);
  const Table rows(algebra.backend(), x, "x", inputs());
  Matrix result = make_matrix(x.rows, features());
  for_each_batch(algebra, "expanding", x.rows, features(), [&](Range some) {
    algebra.download((*expander_)(rows, some), &result(some.begin, 0));
  });
  return result;
}

std::string Expansion::to_bytes() const {
  io::NpzWriter archive = detail::start_model(detail::expansion_kind);
  write_plan(archive, expander_->plan());
  return archive.pack();
}

Expansion Expansion::from_bytes(Context& context, std::string_view bytes) {
  using namespace detail;
  return Expansion(
      hide<Expander>(context.backends().choose({}), read_plan(open_model(bytes, expansion_kind))));
}

}  // namespace syncline
