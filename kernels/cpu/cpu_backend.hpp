#pragma once

#include "kernels/backend.hpp"
#include "kernels/cpu/threads.hpp"

namespace syncline::detail {

/// The back end that is always there: OpenMP threads, and vectors chosen at run time.
class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int threads) : threads_(threads) {}

  [[nodiscard]] const Threads& threads() const { return threads_; }
  /// The instruction set that the kernels use on this processor.
  static std::string vector_instructions();

  [[nodiscard]] std::string name() const override { return "cpu"; }
  [[nodiscard]] bool is_host() const override { return true; }

  [[nodiscard]] double free_bytes() const override;
  void* allocate(std::size_t bytes) override;
  void release(void* memory, std::size_t bytes) noexcept override;
  void zero(void* memory, std::size_t bytes) override;
  void copy(void* target, const void* source, std::size_t bytes) override;
  void upload(void* target, const void* host_source, std::size_t bytes) override;
  void download(void* host_target, const void* source, std::size_t bytes) override;
  void copy_rows(void* target, const void* source, const RowCopy& shape) override;

  void sort(const std::int32_t* keys, Index count, std::int32_t limit, std::int32_t* sorted_keys,
            std::int32_t* order) override;
  void scan(const std::int32_t* values, Index count, std::int32_t* totals) override;
  void scan(const Index* values, Index count, Index* totals) override;
  Index select(const std::uint8_t* flags, Index count, std::int32_t* positions) override;
  void sum(const double* values, Index count, std::span<double> host_totals) override;

  // Each family defines its own, beside its kernels.
  void run(const GroupingKernel& kernel) override;
  void run(const SparseKernel& kernel) override;
  void run(const FeatureKernel& kernel) override;
  void run(const ImageKernel& kernel) override;
  void run(const PairKernel& kernel) override;
  void run(const NetworkKernel& kernel) override;
  void run(const AlgebraKernel& kernel) override;
  void run(const RegressionKernel& kernel) override;
  void run(const ReservoirKernel& kernel) override;
  void run(const ManifoldKernel& kernel) override;
  void run(const MotionKernel& kernel) override;
  void run(const ObjectiveKernel& kernel) override;

 private:
  Threads threads_;
};

}  // namespace syncline::detail
