// The public handle of a Gaussian process.

#include "syncline/gaussian_process.hpp"

#include "host/core/model_file.hpp"
#include "host/regression/process.hpp"

namespace syncline {
namespace {

using namespace detail;

constexpr std::string_view gaussian_process_kind = "gaussian_process";

}  // namespace

GaussianProcess::GaussianProcess(Context& context, const MatrixView& x, const MatrixView& y,
                                 const GaussianProcessOptions& options)
    : process_(hide<Process>(context.backends(), x, y, options)) {}

const GaussianProcessFit& GaussianProcess::fit() const { return process_->fit; }

Matrix GaussianProcess::inducing_points() const {
  return process_->is_exact ? Matrix()
                            : Algebra(*process_->backend).download(process_->posterior->support());
}

Matrix GaussianProcess::predict(const MatrixView& x, const ProgressCallback& progress) const {
  return process_->predict(x, false, progress).mean;
}

Prediction GaussianProcess::predict_with_variance(const MatrixView& x,
                                                  const ProgressCallback& progress) const {
  return process_->predict(x, true, progress);
}

Matrix GaussianProcess::covariance(const MatrixView& x, const ProgressCallback& progress) const {
  const Algebra algebra(*process_->backend, progress);
  const Table rows(algebra.backend(), x, "x", fit().inputs);
  if (x.rows == 0) return {};
  const OwnedBlock result = process_->covariance(algebra, rows.read());
  algebra.mirror(result);
  return algebra.download(result);
}

Matrix GaussianProcess::sample(const MatrixView& x, Index count, std::uint64_t seed,
                               const ProgressCallback& progress) const {
  return process_->sample(x, count, seed, progress);
}

void GaussianProcess::add(const MatrixView& x, const MatrixView& y,
                          const std::vector<double>& row_noise, const ProgressCallback& progress) {
  process_->add(x, y, row_noise, progress);
}

std::string GaussianProcess::to_bytes() const {
  io::NpzWriter archive = start_model(gaussian_process_kind);
  process_->write(archive);
  return archive.pack();
}

GaussianProcess GaussianProcess::from_bytes(Context& context, std::string_view bytes) {
  return GaussianProcess(
      hide<Process>(context.backends(), open_model(bytes, gaussian_process_kind)));
}

Evidence log_evidence(Context& context, const MatrixView& x, const MatrixView& y,
                      const GaussianProcessOptions& options) {
  return find_evidence(context.backends(), x, y, options);
}

}  // namespace syncline
