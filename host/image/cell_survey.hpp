#pragma once

#include "kernels/image/cells.hpp"

namespace syncline::detail {

struct CellSurvey {
  CellLevels levels;
  double diameter;  ///< A rough guess, in pixels. Cells that touch make it too large.
};

/// Looks at some rows of an image in host memory.
CellSurvey survey_cells(const SourceImage& image);

}  // namespace syncline::detail
