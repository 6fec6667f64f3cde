#include "host/regression/kernel_machine.hpp"

#include <cmath>
#include <utility>

#include "host/core/check.hpp"
#include "host/core/model_file.hpp"
#include "syncline/kernel_machines.hpp"

namespace syncline {
namespace detail {

KernelMachine::KernelMachine(std::shared_ptr<Backend> device, const Kernel& function,
                             OwnedBlock rows, OwnedBlock row_weights, OutputUnits output_units)
    : backend(std::move(device)),
      kernel(*backend, function, rows.columns),
      support(std::move(rows)),
      weights(std::move(row_weights)),
      units(std::move(output_units)) {}

Hidden<KernelMachine> KernelMachine::read(Backends& backends, const io::NpzReader& archive) {
  const Matrix rows = archive.matrix("x");
  const Matrix row_weights = archive.matrix("weights", rows.rows);
  const std::shared_ptr<Backend> device = backends.choose({});
  const Algebra algebra(*device);
  return hide<KernelMachine>(device, read_kernel(archive), algebra.upload(rows),
                             algebra.upload(row_weights),
                             OutputUnits::read(archive, row_weights.columns));
}

void KernelMachine::write(io::NpzWriter& archive) const {
  const Algebra algebra(*backend);
  write_kernel(archive, kernel.kernel());
  archive.add("x", algebra.download(support));
  archive.add("weights", algebra.download(weights));
  units.write(archive);
}

Matrix KernelMachine::predict(const MatrixView& x, const ProgressCallback& progress) const {
  Algebra algebra(*backend, progress);
  const Table queries(*backend, x, "x", support.columns);
  Matrix result = make_matrix(x.rows, weights.columns);
  for_each_batch(algebra, "prediction", x.rows, support.rows, [&](Range rows) {
    units.write_mean(algebra, kernel.between(support, queries.read(rows)), weights,
                     &result(rows.begin, 0));
  });
  return result;
}

}  // namespace detail

using namespace detail;

KernelRidge::KernelRidge(Context& context, const MatrixView& x, const MatrixView& y,
                         const KernelRidgeOptions& options) {
  const double given = options.ridge.value_or(0);
  require(given >= 0 && std::isfinite(given), "ridge is {}; it must be finite, and not negative",
          given);
  const Process process(context.backends(), x, y,
                        {.kernel = options.kernel,
                         .noise = options.ridge,
                         .optimize = !options.ridge,
                         .center = options.center,
                         .progress = options.progress});
  const Algebra algebra(*process.backend);
  machine_ = hide<KernelMachine>(process.backend, process.fit.kernel,
                                 algebra.copy(process.posterior->support()),
                                 algebra.copy(process.posterior->weights()), process.units);
  ridge_ = process.fit.noise;
  jitter_ = process.fit.jitter;
}

Matrix KernelRidge::predict(const MatrixView& x, const ProgressCallback& progress) const {
  return machine_->predict(x, progress);
}
const Kernel& KernelRidge::kernel() const { return machine_->kernel.kernel(); }
std::string KernelRidge::device() const { return machine_->backend->name(); }
Index KernelRidge::inputs() const { return machine_->support.columns; }

Matrix KernelRidge::dual_weights() const {
  const Algebra algebra(*machine_->backend);
  const OwnedBlock weights = algebra.copy(machine_->weights);
  algebra.standardize(weights, {}, machine_->units.scales);
  return algebra.download(weights);
}

std::string KernelRidge::to_bytes() const {
  io::NpzWriter archive = start_model("kernel_ridge");
  machine_->write(archive);
  archive.add_number("ridge", ridge_);
  archive.add_number("jitter", jitter_);
  return archive.pack();
}

KernelRidge KernelRidge::from_bytes(Context& context, std::string_view bytes) {
  const io::NpzReader archive = open_model(bytes, "kernel_ridge");
  KernelRidge model;
  model.machine_ = KernelMachine::read(context.backends(), archive);
  model.ridge_ = archive.number("ridge");
  model.jitter_ = archive.number("jitter");
  return model;
}

}  // namespace syncline
