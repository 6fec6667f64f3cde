#include <set>

#include "syncline/gestalt.hpp"
#include "tests/support/curves.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/errors.hpp"

namespace syncline::test {
namespace {

using namespace gestalt;

MatrixView positions(const Curves& curves) {
  MatrixView view = curves.view().elements;
  view.columns = 2;
  return view;
}

Square<double> to_square(const LawInteraction& f) {
  Square<double> square(std::ssize(f.matrix.offsets) - 1);
  std::ranges::fill(square.entries, -f.separation);
  for (Index r = 0; r < square.size; ++r) {
    for (Index p = f.matrix.offsets[r]; p < f.matrix.offsets[r + 1]; ++p)
      square(r, f.matrix.columns[p]) += f.matrix.values[p];
  }
  return square;
}

SYNCLINE_TEST_SUITE(Laws, all_devices);

TEST_P(Laws, FollowTheirFormulas) {
  Curves points;
  points.disturb(33, 1);
  std::vector<int> shades(33);
  for (int r = 0; r < 33; ++r) shades[r] = r * r % 7;
  const Law near = proximity(positions(points), 60);
  const Law alike = similarity(matrix_view(shades.data(), 33, 1), 2);
  const Law own = custom(33, [](Index a, Index b) { return static_cast<double>(b - a); });
  const Law bounded =
      (near * (alike - (0.1 * own))) +
      (proximity(matrix_view(shades.data(), 33, 1), 0.5) * continuation(points.view(), 0.5, 2)) -
      0.25;

  for (const double weight : {0, 1}) {
    const Square f =
        to_square(evaluate(context(), weight == 0 ? bounded : bounded + (alike * alike)));
    for (Index a = 0; a < 33; ++a) {
      for (Index b = a + 1; b < 33; ++b) {
        const auto bell = [](double z) { return std::exp(-z * z / 2); };
        const auto cut = [&](double z) { return std::fabs(z) < 3 ? bell(z) : 0; };
        const double dx = points.rows[3 * b] - points.rows[3 * a];
        const double dy = points.rows[(3 * b) + 1] - points.rows[(3 * a) + 1];
        const auto angle = [&](Index r) {
          return std::remainder(points.rows[(3 * r) + 2] - std::atan2(dy, dx), std::numbers::pi);
        };
        const double shade = shades[a] - shades[b];
        const double expected = (cut(std::hypot(dx, dy) / 60) *
                                 (bell(shade / 2) - (0.1 * static_cast<double>(b - a)))) +
                                (cut(shade / 0.5) * bell((angle(a) + angle(b)) / 0.5) *
                                 bell((angle(a) - angle(b)) / 2)) -
                                0.25 + (weight * std::pow(bell(shade / 2), 2));
        EXPECT_NEAR(f(a, b), expected, 1e-5) << a << ", " << b;
        EXPECT_EQ(f(a, b), f(b, a));
      }
    }
  }
}

TEST_P(Laws, ProximityAndSimilarityGroupPoints) {
  // Two distant rows of dots, each of two colours.
  std::vector<float> places;
  std::vector<float> colours;
  std::vector<Label> truth;
  for (int i = 0; i < 80; ++i) {
    places.push_back(static_cast<float>(i < 40 ? i : i + 100));
    colours.push_back(static_cast<float>(i % 2));
    truth.push_back((i / 40 * 2) + (i % 2));
  }
  const Law law = (proximity(matrix_view(places.data(), 80, 1), 4) *
                   (similarity(matrix_view(colours.data(), 80, 1), 0.3) - 0.5)) -
                  1e-4;
  EXPECT_EQ(adjusted_rand_index(group(context(), law).labels, truth), 1);
  EXPECT_EQ(group(context(), law, {.separation = 1}).groups, 80);
}

TEST(LawsOnTheCpu, ClosureJoinsOnlyWhatIsClosed) {
  Context context;
  Curves curves;
  curves.add_ellipse(0, 0, 100, 60, 0.7);
  curves.add_ellipse(400, 0, 100, 40, 1, 0.6);
  curves.add_ellipse(0, 400, 250, 120, 0.2);
  const Square f = to_square(evaluate(context, closure(context, curves.view())));
  EXPECT_EQ(f(3, 33), 1);
  EXPECT_EQ(f(70, 71), 0);
  EXPECT_EQ(f(3, 70), 0);
  EXPECT_EQ(f(130, 190), 1);
}

TEST(LawsOnTheCpu, ElementsThatCrossInOnePlaceDoNotContinueEachOther) {
  Context context;
  Curves curves;
  for (const double angle : {0.0, 1.57, 3.14}) curves.add(5, 5, angle, 0);
  const Square f = to_square(evaluate(context, continuation(curves.view())));
  EXPECT_LT(f(0, 1), 0.05);
  EXPECT_GT(f(0, 2), 0.99);
}

TEST_P(Laws, OneWithoutProximityGroupsAsItsInteractionDoes) {
  std::vector<int> shades(65);
  for (int r = 0; r < 65; ++r) shades[r] = (10 * (r % 3)) + (r % 2);
  const Law law = similarity(matrix_view(shades.data(), 65, 1), 2) - 0.5;
  const LawInteraction f = evaluate(context(), law);
  const Grouping listed = group(context(), f.matrix.view(), {.separation = f.separation});
  const Grouping result = group(context(), law);
  EXPECT_EQ(result.groups, 3);
  EXPECT_EQ(result.labels, listed.labels);
  EXPECT_EQ(result.separation, 0.5);
  EXPECT_NEAR(result.support, listed.support, 1e-3);
}

TEST(LawsOnTheCpu, AFunctionIsCalledOnceAndOnlyForNearPairs) {
  Context context;
  std::vector<int> places(5000);
  std::ranges::iota(places, 0);
  std::multiset<std::pair<Index, Index>> calls;
  const Law own = custom(5000, [&](Index a, Index b) { return calls.emplace(a, b)->second - a; });
  const MatrixView line = matrix_view(places.data(), 5000, 1);
  evaluate(context, proximity(line, 100) * proximity(line, 0.5) * own * (own + 1));
  EXPECT_EQ(calls.size(), 4999);
  EXPECT_EQ(calls.count({7, 8}), 1);
}

TEST(LawsOnTheCpu, NameWhatIsWrong) {
  Context context;
  const std::vector<float> values{1, 2, 3};
  const auto near = [&](Index count, double scale) {
    return proximity(matrix_view(values.data(), count, 1), scale);
  };
  EXPECT_THAT([&] { group(context, near(3, 1) + near(2, 1)); },
              fails_with("has 3 features, and another 2"));
  EXPECT_THAT([&] { near(3, 0); }, fails_with("the scale is 0"));
  EXPECT_THAT([&] { group(context, Law(1)); }, fails_with("only a number"));
  EXPECT_THAT([&] { group(context, custom(3, [](Index a, Index /*b*/) { return std::log(a); })); },
              fails_with("-inf for the features 0 and 1"));
  EXPECT_THAT(
      [&] { group(context, custom(1'000'000, [](Index /*a*/, Index /*b*/) { return 1; })); },
      testing::ThrowsMessage<OutOfMemory>(testing::HasSubstr("without proximity")));
}

}  // namespace
}  // namespace syncline::test
