// OpenBLAS, a tile per call, on the context's own threads. Its own threads are counted for the
// whole process and change the rounding; tiles that depend on the sizes alone do neither.

#include "kernels/algebra/cpu/blas.hpp"

#include <cblas.h>
#include <omp.h>

#include <charconv>
#include <cmath>
#include <cstddef>
#include <semaphore>
#include <string_view>
#include <utility>
#include <vector>

#include "kernels/cpu/subnormals.hpp"
#include "syncline/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name.
extern "C" void dpotrf_(const char* half, const blasint* size, double* matrix, const blasint* lead,
                        blasint* info, std::size_t half_length);
// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name.
extern "C" void dgeev_(const char* left_job, const char* right_job, const blasint* size,
                       double* matrix, const blasint* lead, double* real, double* imaginary,
                       double* left, const blasint* left_lead, double* right,
                       const blasint* right_lead, double* work, const blasint* work_size,
                       blasint* info, std::size_t left_job_length, std::size_t right_job_length);

// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name.
extern "C" void dsyevx_(const char* job, const char* range, const char* half, const blasint* size,
                        double* matrix, const blasint* lead, const double* low, const double* high,
                        const blasint* first, const blasint* last, const double* tolerance,
                        blasint* found, double* values, double* vectors, const blasint* vector_lead,
                        double* work, const blasint* work_size, blasint* index_work,
                        blasint* failed, blasint* info, std::size_t job_length,
                        std::size_t range_length, std::size_t half_length);

// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name.
extern "C" void dgeqrf_(const blasint* rows, const blasint* columns, double* matrix,
                        const blasint* leading_dimension, double* tau, double* work,
                        const blasint* work_size, blasint* info);
// NOLINTNEXTLINE(readability-identifier-naming): LAPACK's name.
extern "C" void dorgqr_(const blasint* rows, const blasint* columns, const blasint* reflectors,
                        double* matrix, const blasint* leading_dimension, const double* tau,
                        double* work, const blasint* work_size, blasint* info);

namespace syncline::detail {
namespace {

// Each tile copies its operands anew, which from this side on costs little.
constexpr Index usual_side = 320;
constexpr Index least_side = 32;
constexpr double least_shared_flops = 4e5;
constexpr Index vector_rows = 8;

/// OpenBLAS has buffers for the threads that it was built for, and more than that can crash it.
std::counting_semaphore<>& seats() {
  static std::counting_semaphore<> free([] {
    constexpr std::string_view key = "MAX_THREADS=";
    const std::string_view config = openblas_get_config();
    int count = 1;
    if (config.contains(key))
      std::from_chars(config.begin() + config.find(key) + key.size(), config.end(), count);
    return count;
  }());
  return free;
}

/// Keeps OpenBLAS on the calling thread, and away from slow subnormal numbers, into which the
/// factor of a short-ranged kernel decays.
class TileScope {
 public:
  TileScope() {
    seats().acquire();
    omp_set_num_threads(1);
  }
  TileScope(const TileScope&) = delete;
  TileScope& operator=(const TileScope&) = delete;
  ~TileScope() {
    omp_set_num_threads(threads_);
    seats().release();
  }

 private:
  int threads_ = omp_get_max_threads();
  FlushSubnormals flushing_;
};

template <class Work>
void for_each_tile(const Threads& threads, Index count, const Work& work) {
  // Its other builds cannot be kept on one thread, or not be called from several.
  const Index grain = openblas_get_parallel() == OPENBLAS_OPENMP ? 1 : count;
  threads.for_ranges(count, grain, [&](Range tiles) {
    const TileScope scope;
    for (Index i = tiles.begin; i < tiles.end; ++i) work(i);
  });
}

/// Cuts a side into nearly equal pieces.
struct Cut {
  Index size;
  Index pieces = std::max<Index>(1, size / usual_side);

  [[nodiscard]] Range operator[](Index i) const {
    return {.begin = border(i), .end = border(i + 1)};
  }
  [[nodiscard]] Index border(Index i) const {
    return std::min(size, round_up(size * i / pieces, vector_rows));
  }

  /// So that two threads get equal shares of a job that is worth sharing.
  [[nodiscard]] Cut even(double flops) const {
    const bool shares = flops >= least_shared_flops && size >= 2 * least_side;
    return {.size = size, .pieces = shares ? round_up(pieces, 2) : pieces};
  }
};

double flops_of(const Block& result, Index depth) {
  return 2.0 * static_cast<double>(result.rows * result.columns) * static_cast<double>(depth);
}

blasint narrow(Index size) { return static_cast<blasint>(size); }
CBLAS_TRANSPOSE flag(bool transposed) { return transposed ? CblasTrans : CblasNoTrans; }

void multiply(const Multiply& product) {
  const BlasMatrix a(product.left);
  const BlasMatrix b(product.right);
  const BlasMatrix c(product.result);
  const blasint rows = narrow(product.result.rows);
  const blasint depth = narrow(product.left.columns);
  if (product.result.columns == 1) {
    if (product.kept == 0) std::fill_n(c.data, rows, 0.0);  // Else an old NaN may stay.
    cblas_dgemv(CblasColMajor, flag(a.transposed), a.transposed ? depth : rows,
                a.transposed ? rows : depth, product.factor, a.data, narrow(a.lead), b.data,
                narrow(product.right.row_step), product.kept, c.data, 1);
    return;
  }
  cblas_dgemm(CblasColMajor, flag(a.transposed), flag(b.transposed), rows,
              narrow(product.result.columns), depth, product.factor, a.data, narrow(a.lead), b.data,
              narrow(b.lead), product.kept, c.data, narrow(c.lead));
}

}  // namespace

void launch(const Threads& threads, const Multiply& kernel) {
  const Multiply whole = kernel.upright();
  Cut down{.size = whole.result.rows};
  Cut across{.size = whole.result.columns};
  Cut& longer = down.size >= across.size ? down : across;
  if (down.pieces * across.pieces % 2 != 0)
    longer = longer.even(flops_of(whole.result, whole.left.columns));
  for_each_tile(threads, down.pieces * across.pieces, [&](Index i) {
    const Range rows = down[i % down.pieces];
    const Range columns = across[i / down.pieces];
    multiply({.left = whole.left.some_rows(rows),
              .right = whole.right.some_columns(columns),
              .result = whole.result.part(rows, columns),
              .factor = whole.factor,
              .kept = whole.kept});
  });
}

void launch(const Threads& threads, const MultiplySelf& kernel) {
  const Cut cut =
      Cut{.size = kernel.result.rows}.even(flops_of(kernel.result, kernel.left.columns));
  // The tiles on the diagonal are half the work, so they come last.
  std::vector<std::pair<Range, Range>> tiles;
  for (Index offset = cut.pieces - 1; offset >= 0; --offset) {
    for (Index i = offset; i < cut.pieces; ++i) tiles.emplace_back(cut[i], cut[i - offset]);
  }
  for_each_tile(threads, std::ssize(tiles), [&](Index i) {
    const auto [rows, columns] = tiles[i];
    const Block left = kernel.left.some_rows(rows);
    const Block result = kernel.result.part(rows, columns);
    if (rows.begin != columns.begin) {
      multiply({.left = left,
                .right = kernel.left.some_rows(columns).transposed(),
                .result = result,
                .factor = kernel.factor,
                .kept = kernel.kept});
      return;
    }
    const BlasMatrix a(left);
    cblas_dsyrk(CblasColMajor, CblasLower, flag(a.transposed), narrow(left.rows),
                narrow(left.columns), kernel.factor, a.data, narrow(a.lead), kernel.kept,
                result.data, narrow(BlasMatrix(result).lead));
  });
}

void launch(const Threads& threads, const ApplyTriangle& kernel) {
  const BlasMatrix a(kernel.triangle);
  if (kernel.target.columns == 1) {
    const TileScope scope;
    const auto apply = kernel.inverse ? cblas_dtrsv : cblas_dtrmv;
    apply(CblasColMajor, CblasLower, flag(a.transposed), CblasNonUnit, narrow(kernel.target.rows),
          a.data, narrow(a.lead), kernel.target.data, narrow(kernel.target.row_step));
    return;
  }
  const Cut cut =
      Cut{.size = kernel.target.columns}.even(flops_of(kernel.target, kernel.target.rows) / 2);
  for_each_tile(threads, cut.pieces, [&](Index i) {
    ApplyTriangle piece = kernel;
    piece.target = kernel.target.some_columns(cut[i]);
    const Block b = piece.stored_target();
    const auto apply = kernel.inverse ? cblas_dtrsm : cblas_dtrmm;
    apply(CblasColMajor, piece.from_right() ? CblasRight : CblasLeft, CblasLower,
          flag(piece.transposes()), CblasNonUnit, narrow(b.rows), narrow(b.columns), 1, a.data,
          narrow(a.lead), b.data, narrow(BlasMatrix(b).lead));
  });
}

void launch(const Threads& /*threads*/, const Factorize& kernel) {
  const TileScope scope;
  const blasint size = narrow(kernel.matrix.rows);
  const blasint lead = narrow(BlasMatrix(kernel.matrix).lead);
  blasint info = 0;
  dpotrf_("L", &size, kernel.matrix.data, &lead, &info, 1);
  *kernel.host_succeeded = info == 0;
}

double largest_eigenvalue_magnitude(Matrix matrix) {
  const TileScope scope;
  const blasint size = narrow(matrix.rows);
  const blasint one = 1;
  const blasint work_size = (128 * size) + 4160;  // Enough for its blocked reductions.
  std::vector<double> real(size);
  std::vector<double> imaginary(size);
  std::vector<double> work(work_size);
  blasint info = 0;
  dgeev_("N", "N", &size, matrix.values.data(), &size, real.data(), imaginary.data(), nullptr, &one,
         nullptr, &one, work.data(), &work_size, &info, 1, 1);
  if (info != 0) throw Error("LAPACK could not find the eigenvalues");
  double largest = 0;
  for (blasint i = 0; i < size; ++i) largest = std::max(largest, std::hypot(real[i], imaginary[i]));
  return largest;
}

LeadingEigenpairs find_leading_eigenpairs(Matrix symmetric, Index count) {
  const TileScope scope;
  for (double& entry : symmetric.values) entry = -entry;  // LAPACK starts with the least.
  const blasint size = narrow(symmetric.rows);
  const blasint first = 1;
  const blasint last = narrow(count);
  const blasint work_size = 64 * size;
  const double unused = 0;
  LeadingEigenpairs pairs{.values = std::vector<double>(size),
                          .vectors = {.rows = count, .columns = size}};
  std::vector<double> work(work_size);
  std::vector<blasint> index_work(6 * symmetric.rows);
  blasint found = 0;
  blasint info = 0;
  dsyevx_("V", "I", "L", &size, symmetric.values.data(), &size, &unused, &unused, &first, &last,
          &unused, &found, pairs.values.data(), pairs.vectors.values.data(), &size, work.data(),
          &work_size, index_work.data() + size, index_work.data(), &info, 1, 1, 1);
  if (info != 0) throw Error("LAPACK could not find the eigenvectors");
  pairs.values.resize(count);
  for (double& value : pairs.values) value = -value;
  return pairs;
}

void orthonormalize_columns(double* matrix, Index row_count, Index column_count) {
  const TileScope scope;
  const blasint rows = narrow(row_count);
  const blasint columns = narrow(column_count);
  const blasint work_size = 64 * columns;
  std::vector<double> tau(columns);
  std::vector<double> work(work_size);
  blasint info = 0;  // Reports only invalid arguments.
  dgeqrf_(&rows, &columns, matrix, &rows, tau.data(), work.data(), &work_size, &info);
  dorgqr_(&rows, &columns, &columns, matrix, &rows, tau.data(), work.data(), &work_size, &info);
}

}  // namespace syncline::detail
