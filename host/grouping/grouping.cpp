#include "host/grouping/grouping.hpp"

#include <optional>
#include <variant>

#include "host/grouping/checkpoint.hpp"
#include "host/grouping/dense/interaction.hpp"
#include "host/grouping/features/input.hpp"
#include "host/grouping/finishing.hpp"
#include "host/grouping/layers.hpp"
#include "host/grouping/options.hpp"
#include "host/grouping/oscillators.hpp"
#include "host/grouping/sparse/input.hpp"
#include "host/grouping/tracking.hpp"

namespace syncline {
namespace detail {
namespace {

/// These two constants are of the caller's features, so no smaller problem can stand for them.
bool has_own_constants(const GroupingOptions& options) {
  return options.method == Method::clm &&
         (options.clm.inhibition || !options.clm.significance.empty());
}

void require_splittable(const InteractionView& f, const GroupingOptions& options) {
  require(!std::holds_alternative<MatrixView>(f) || options.effort != Effort::best,
          "the effort best anneals a matrix feature by feature, which ranks cannot share; use "
          "the effort normal, or one process");
  const bool relaxes_all =
      has_own_constants(options) || (!options.finish && !options.start.labels.empty());
  require(!std::holds_alternative<FeatureView>(f) || !relaxes_all,
          "ranks share the dynamics of vectors by samples, so they take no inhibition, no "
          "significance, and no start without the finishing");
}

Outcome form(Search& search, const Interaction& f, const Partition* start, Checkpoint& checkpoint) {
  constexpr std::string_view stage = "formed";
  if (const io::NpzReader* stored = checkpoint.resume(stage))
    return checkpoint.read_outcome(*stored);
  Outcome outcome = has_own_constants(search.options()) || f.is_relaxed_whole()
                        ? relax(search, f, start, &checkpoint)
                        : f.form_groups(search, start);
  checkpoint.save(stage,
                  [&](io::NpzWriter& archive) { checkpoint.write_outcome(archive, outcome); });
  return outcome;
}

}  // namespace

std::unique_ptr<Interaction> prepare(Backends& backends, const InteractionView& f,
                                     const GroupingOptions& options,
                                     const std::shared_ptr<const Ranks>& ranks) {
  require_valid(options);
  if (ranks->count() > 1) {
    require(ranks->agree_on(describe(options) + std::to_string(f.index())),
            "the ranks have different options, or different kinds of input");
    require_splittable(f, options);
  }
  if (const auto* dense = std::get_if<MatrixView>(&f))
    return std::make_unique<DenseInteraction>(backends, take_columns(*dense, ranks), options);
  if (const auto* sparse = std::get_if<SparseView>(&f)) return load(backends, *sparse, options);
  return load(backends, std::get<FeatureView>(f), options, ranks);
}

Outcome relax(Search& search, const Interaction& f, const Partition* start,
              Checkpoint* checkpoint) {
  if (search.options().method == Method::clm) return Layers(search, f, start).run(checkpoint);
  return Oscillators(search, f, start).run(checkpoint);
}

Grouping group(const Interaction& f, const GroupingOptions& options,
               const CheckpointOptions& keeping) {
  Search search(options);
  const Split features = f.labelled();
  std::optional<Partition> given = starting_partition(f.backend(), options.start, features.total());
  if (given && features.is_shared())
    given = own_part(f.backend(), given->labels.download(), given->label_count, features);
  Checkpoint checkpoint(keeping, search, f);
  Outcome outcome = form(search, f, given ? &*given : nullptr, checkpoint);
  Grouping result = conclude(search, f, std::move(outcome), !has_own_constants(options));
  if (given) result.next_label = inherit_labels(result.labels, options.start, ground_label);
  if (!f.ranks().agree_on(bytes_of(result.labels)))
    throw Error("the ranks found different labels; they must run on processors of one kind");
  return result;
}

}  // namespace detail

Grouping group(Context& context, const InteractionView& f, const GroupingOptions& options) {
  return group(context, f, options, CheckpointOptions{});
}

Grouping group(Context& context, const InteractionView& f, const GroupingOptions& options,
               const CheckpointOptions& checkpoint) {
  detail::Backends& backends = context.backends();
  Grouping result;
  backends.ranks()->together([&] {
    result = detail::group(*detail::prepare(backends, f, options, backends.ranks()), options,
                           checkpoint);
  });
  return result;
}

}  // namespace syncline
