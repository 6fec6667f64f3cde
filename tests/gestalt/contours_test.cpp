#include "syncline/contours.hpp"

#include "tests/support/curves.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace syncline::test {
namespace {

SYNCLINE_TEST_SUITE(Contour, all_devices_and_instruction_sets);

TEST_P(Contour, ALoopAndAnArcAreFoundInClutter) {
  Curves curves;
  curves.add_ellipse(250, 250, 150, 50, 0.6);
  curves.add_ellipse(200, 150, 170, 25, 1, 0.4);
  curves.disturb(120, 1);
  const Grouping result = group(context(), curves.view());
  EXPECT_EQ(result.groups, 2);
  EXPECT_GE(adjusted_rand_index(result.labels, curves.truth), 0.93);
}

SYNCLINE_TEST_SUITE(Contours, fast_devices);

TEST_P(Contours, FiveCrossingCirclesAreFoundInThreeTimesAsMuchClutter) {
  for (const Method method : {Method::kuramoto, Method::clm}) {
    const Curves curves = crossing_circles(static_cast<unsigned>(method));
    const Grouping result = group(context(), curves.view(), {.method = method});
    EXPECT_GE(figure_score(result.labels, curves.truth), 0.95);
    EXPECT_GE(adjusted_rand_index(result.labels, curves.truth), 0.9);
  }
}

TEST_P(Contours, UnitsOffsetsAndHalfTurnsDoNotMatter) {
  Curves curves = crossing_circles(2);
  const Grouping plain = group(context(), curves.view());
  for (std::size_t r = 0; r < curves.truth.size(); ++r) {
    curves.rows[3 * r] = 50 + (1e-7 * curves.rows[3 * r]);
    curves.rows[(3 * r) + 1] *= 1e-7;
    curves.rows[(3 * r) + 2] += r % 2 == 0 ? std::numbers::pi : 0;
  }
  EXPECT_GE(adjusted_rand_index(group(context(), curves.view()).labels, plain.labels), 0.99);
}

TEST_P(Contours, ClutterAloneIsGround) {
  Curves curves;
  curves.disturb(1000, 3);
  EXPECT_GE(std::ranges::count(group(context(), curves.view()).labels, ground_label), 980);
}

TEST_P(Contours, AnExactLineIsOneContourAndOneElementIsNone) {
  for (const int count : {1, 2, 12, 200}) {
    Curves line;
    for (int i = 0; i < count; ++i) line.add(i, 0, 0, count > 2 ? 0 : ground_label);
    EXPECT_EQ(group(context(), line.view()).labels, line.truth) << count;
  }
}

TEST_P(Contours, ElementsMayBeRepeated) {
  Curves curves;
  for (int copy = 0; copy < 2; ++copy) curves.add_ellipse(0, 0, 50, 40);
  EXPECT_THAT(group(context(), curves.view()).labels, testing::Each(0));
  curves.rows.assign(curves.rows.size(), 1);
  EXPECT_LE(group(context(), curves.view()).groups, 1);
}

TEST_P(Contours, ATableTwiceOverHasTheSameContours) {
  Curves curves = crossing_circles(0);
  for (std::size_t r = 0, count = curves.truth.size(); r < count; ++r)
    curves.add(curves.rows[3 * r], curves.rows[(3 * r) + 1], curves.rows[(3 * r) + 2],
               curves.truth[r]);
  EXPECT_GE(adjusted_rand_index(group(context(), curves.view()).labels, curves.truth), 0.85);
}

TEST_P(Contours, RowsOfPaddingAreGround) {
  Curves curves = crossing_circles(0);
  for (int i = 0; i < 500; ++i) curves.add(0, 0, 0, ground_label);
  EXPECT_GE(figure_score(group(context(), curves.view()).labels, curves.truth), 0.95);
}

TEST_P(Contours, TheirInteractionGivesTheSameGroups) {
  const Curves curves = crossing_circles(4);
  const SparseMatrix f = contour_interaction(context(), curves.view());
  EXPECT_GE(adjusted_rand_index(group(context(), f.view(), {.ground = contour_ground}).labels,
                                group(context(), curves.view()).labels),
            0.99);
}

TEST(ContourInput, IsChecked) {
  Context context;
  const auto with = [&](std::vector<double> rows, Index columns) {
    return [&, rows = std::move(rows), columns] {
      group(context, EdgeView{matrix_view(rows.data(), std::ssize(rows) / columns, columns)});
    };
  };
  EXPECT_THAT(with({0, 0, 1, 5, 5, 90}, 3),
              fails_with("row 1 (counted from 0) is 90; angles are in radians"));
  EXPECT_THAT(with({0, std::nan(""), 1}, 3), fails_with("nan at row 0, column 1"));
  EXPECT_THAT(with({0, 0}, 2), fails_with("these have 2"));
  EXPECT_THAT(with({}, 3), fails_with("empty"));
}

}  // namespace
}  // namespace syncline::test
