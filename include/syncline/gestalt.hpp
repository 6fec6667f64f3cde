#pragma once

// The Gestalt laws, as parts from which to build an interaction.
//
//     using namespace syncline::gestalt;
//     Law law = proximity(positions, 20) * (similarity(colours, 10) - 0.5) - 0.001;
//     syncline::Grouping result = syncline::group(context, law);

#include <functional>
#include <memory>
#include <vector>

#include "syncline/array.hpp"
#include "syncline/context.hpp"
#include "syncline/export.hpp"
#include "syncline/grouping.hpp"

namespace syncline {
namespace detail {
struct LawFactor;

/// A coefficient times some factors.
struct LawTerm {
  double coefficient;
  std::vector<std::shared_ptr<const LawFactor>> factors;
};
}  // namespace detail

namespace gestalt {

/// A value for each pair of features. Laws and numbers add, subtract and multiply. A law holds a
/// copy of the arrays that it was made from.
class SYNCLINE_API Law {
 public:
  /// The same value for every pair.
  Law(double constant);

  /// For Syncline's own use.
  explicit Law(std::vector<detail::LawTerm> terms);
  [[nodiscard]] const std::vector<detail::LawTerm>& terms() const { return terms_; }

 private:
  std::vector<detail::LawTerm> terms_;
};

SYNCLINE_API Law operator+(const Law& a, const Law& b);
SYNCLINE_API Law operator*(const Law& a, const Law& b);
inline Law operator-(const Law& a) { return -1 * a; }
inline Law operator-(const Law& a, const Law& b) { return a + -b; }

/// exp(-d^2 / (2 scale^2)) for the distance d of two rows, and 0 from three times the scale on. So
/// whatever it multiplies is computed for near pairs only.
SYNCLINE_API Law proximity(const MatrixView& positions, double scale);

/// The same Gaussian of the distance of two rows, such as colours, without the cut.
SYNCLINE_API Law similarity(const MatrixView& attributes, double scale);

/// With a and b the angles of two elements to the line that joins them, a Gaussian of a + b, which
/// is 0 on a common circle, times one of a - b, which is how far that circle turns. In radians.
SYNCLINE_API Law continuation(const EdgeView& edges, double tolerance = 0.2, double bend = 0.6);

/// 1 for two elements on one closed contour, and else 0. This finds the contours.
SYNCLINE_API Law closure(Context& context, const EdgeView& edges,
                         const ProgressCallback& progress = {});

/// The caller's own function of two of `count` features. It is called on the calling thread, at
/// most once for each pair, and with the lower index first.
SYNCLINE_API Law custom(Index count, std::function<double(Index, Index)> function);

}  // namespace gestalt

/// Groups the features that a law relates.
SYNCLINE_API Grouping group(Context& context, const gestalt::Law& law,
                            const GroupingOptions& options = {});

/// A law's interaction: the sparse matrix, less the separation for every pair.
struct LawInteraction {
  SparseMatrix matrix;
  double separation = 0;
};

/// The interaction that `group` uses, for inspecting it or for stepping the dynamics on it.
SYNCLINE_API LawInteraction evaluate(Context& context, const gestalt::Law& law,
                                     const ProgressCallback& progress = {});

}  // namespace syncline
