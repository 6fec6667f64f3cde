#pragma once

#include <nanobind/stl/string.h>

#include <utility>

#include "python/bindings/arrays.hpp"
#include "syncline/image.hpp"

namespace syncline::python {

/// The fields of one of the package's result classes.
using Fields = nb::typed<nb::dict, nb::str, nb::any>;

inline Fields fields_of(const GroupingSummary& summary, NumPyArray<Label> labels) {
  Fields fields;
  fields["labels"] = labels.cast();
  fields["groups"] = summary.groups;
  fields["support"] = summary.support;
  fields["separation"] = summary.separation;
  fields["steps"] = summary.steps;
  fields["converged"] = summary.converged;
  fields["device"] = summary.device;
  fields["next_label"] = summary.next_label;
  fields["ranks"] = summary.ranks;
  return fields;
}

inline Fields fields_of(Grouping result) {
  return fields_of(result, to_numpy(std::move(result.labels)));
}

inline Fields fields_of(ImageGrouping result) {
  return fields_of(result, to_numpy(std::move(result.labels), {result.height, result.width}));
}

/// The values, columns and offsets.
inline nb::tuple parts_of(SparseMatrix matrix) {
  return nb::make_tuple(to_numpy(std::move(matrix.values)).cast(),
                        to_numpy(std::move(matrix.columns)).cast(),
                        to_numpy(std::move(matrix.offsets)).cast());
}

}  // namespace syncline::python
