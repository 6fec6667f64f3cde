#pragma once

#include "host/core/backends.hpp"
#include "host/learning/lessons.hpp"
#include "host/learning/model.hpp"

namespace syncline::detail {

void require_valid(const LearningOptions& options);

/// A model with the network or the prototypes. What it is for is left to the caller.
Model fit_model(Backends& backends, LabelledPairs examples, const LearningOptions& options);

}  // namespace syncline::detail
