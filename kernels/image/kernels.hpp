#pragma once

#include <variant>

#include "kernels/image/blur.hpp"
#include "kernels/image/borders.hpp"
#include "kernels/image/cells.hpp"
#include "kernels/image/color.hpp"
#include "kernels/image/color_pairs.hpp"
#include "kernels/image/edges.hpp"
#include "kernels/image/overlay.hpp"
#include "kernels/image/ridges.hpp"
#include "kernels/image/superpixels.hpp"
#include "kernels/image/texture.hpp"

namespace syncline::detail {

/// Any kernel of the image family.
struct ImageKernel
    : std::variant<
          Resample, ConvertToLab, Blur, TakeChannel, Halve, DrawOverlay,
          // Colour.
          CollectEdges, MarkCalm, SeedSuperpixels, AssignPixels, AverageSuperpixels,
          DescribeSuperpixels, MeasurePairs<ColorMeasure>, PaintGroups, RefineBorders, RestoreSize,
          // Texture.
          PoolEnergies, PoolColors, TakeLogarithms, MeasurePairs<TextureMeasure>, PaintBestScores,
          // Cells.
          SampleCells, MarkCellPixels, ListCellSizes, ScatterLabels, MeasurePairs<CellMeasure>,
          PaintCells,
          // Contours.
          AddEnergies, FindRidges> {
  using variant::variant;
};

}  // namespace syncline::detail
