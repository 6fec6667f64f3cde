#include "syncline/contours.hpp"

#include "host/core/backends.hpp"
#include "host/core/source.hpp"
#include "host/gestalt/contour_pairs.hpp"
#include "host/gestalt/edges.hpp"
#include "host/pairs/links.hpp"

namespace syncline {
namespace detail {
namespace {

ContourPairs measure_edges(Context& context, const EdgeView& edges, bool for_model,
                           const ProgressCallback& progress) {
  const std::vector<Edgel> edgels = read_edges({HostCopies(context.backends())(edges.elements)});
  const auto count = static_cast<double>(edgels.size());
  return {context.backends().choose({.core_seconds = 2e-5 * count, .device_bytes = 3000 * count}),
          context.backends().cpu().threads(), edgels, for_model, progress};
}

Grouping group_edges(Context& context, const EdgeView& edges, const Model* model,
                     GroupingOptions options) {
  const double separation = options.separation.value_or(0);
  require_valid_separation(separation);
  options.ground = options.ground.value_or(contour_ground);
  Grouping result = group(measure_edges(context, edges, model != nullptr, options.progress),
                          contour_verdicts(model, separation), options);
  result.separation = separation;
  return result;
}

}  // namespace
}  // namespace detail

Grouping group(Context& context, const EdgeView& edges, const GroupingOptions& options) {
  return detail::group_edges(context, edges, nullptr, options);
}

Grouping group(Context& context, const EdgeView& edges, const InteractionModel& model,
               const GroupingOptions& options) {
  detail::require_for(model.contents(), Cue::contour);
  return detail::group_edges(context, edges, &model.contents(), options);
}

SparseMatrix contour_interaction(Context& context, const EdgeView& edges,
                                 const ProgressCallback& progress) {
  return detail::download(
      detail::judge_graph(detail::measure_edges(context, edges, false, progress), {}, progress));
}

}  // namespace syncline
