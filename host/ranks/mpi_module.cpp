// The only code that sees MPI. It is a module, so that a single process never loads that.

#include <mpi.h>

#include <algorithm>
#include <vector>

#include "host/ranks/transport.hpp"
#include "syncline/error.hpp"

namespace syncline::detail {
namespace {

bool is_running() {
  int started = 0;
  int stopped = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&stopped);
  return started != 0 && stopped == 0;
}

MPI_Datatype type_of(DType dtype) {
  switch (dtype) {
    case DType::int32: return MPI_INT32_T;
    case DType::int64: return MPI_INT64_T;
    case DType::float32: return MPI_FLOAT;
    default: return MPI_DOUBLE;
  }
}

MPI_Op operation_of(Reduction how) {
  if (how == Reduction::sum) return MPI_SUM;
  return how == Reduction::least ? MPI_MIN : MPI_MAX;
}

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(int handle) {
    if (!is_running()) throw InvalidInput("there is a communicator, but MPI is not running");
    if (MPI_Comm_f2c(handle) == MPI_COMM_NULL) throw InvalidInput("the communicator is null");
    MPI_Comm_dup(MPI_Comm_f2c(handle), &all_);
    // The ranks cannot agree on an error once they cannot talk.
    MPI_Comm_set_errhandler(all_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(all_, &seat_.rank);
    MPI_Comm_size(all_, &seat_.count);
    MPI_Comm local = MPI_COMM_NULL;
    MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, seat_.rank, MPI_INFO_NULL, &local);
    MPI_Comm_rank(local, &seat_.local_rank);
    MPI_Comm_size(local, &seat_.local_count);
    MPI_Allreduce(&seat_.rank, &seat_.machine, 1, MPI_INT, MPI_MIN, local);
    MPI_Comm_free(&local);
  }

  ~MpiTransport() override {
    if (is_running()) MPI_Comm_free(&all_);
  }

  [[nodiscard]] Seat seat() const override { return seat_; }

  void reduce(void* values, Index count, DType dtype, Reduction how) override {
    // MPI's counts have 32 bits, and it takes a copy of what it reduces.
    constexpr Index piece = Index{1} << 20U;
    int bytes = 0;
    MPI_Type_size(type_of(dtype), &bytes);
    for (Index first = 0; first < count; first += piece) {
      MPI_Allreduce(MPI_IN_PLACE, static_cast<std::byte*>(values) + (first * bytes),
                    static_cast<int>(std::min(piece, count - first)), type_of(dtype),
                    operation_of(how), all_);
    }
  }

  void gather(void* items, std::size_t item_bytes, std::span<const Index> starts) override {
    std::vector<int> counts(seat_.count);
    std::vector<int> places(seat_.count);
    for (int k = 0; k < seat_.count; ++k) {
      places[k] = static_cast<int>(starts[k]);
      counts[k] = static_cast<int>(starts[k + 1] - starts[k]);
    }
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(static_cast<int>(item_bytes), MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Allgatherv(MPI_IN_PLACE, 0, item, items, counts.data(), places.data(), item, all_);
    MPI_Type_free(&item);
  }

  void pass(std::span<const std::byte> sent, int to, std::span<std::byte> received,
            int from) override {
    MPI_Sendrecv(sent.data(), static_cast<int>(sent.size()), MPI_BYTE, to, 0, received.data(),
                 static_cast<int>(received.size()), MPI_BYTE, from, 0, all_, MPI_STATUS_IGNORE);
  }

 private:
  MPI_Comm all_ = MPI_COMM_NULL;
  Seat seat_;
};

int start() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  return MPI_Comm_c2f(MPI_COMM_WORLD);
}

void stop() { MPI_Finalize(); }

std::unique_ptr<Transport> open(int communicator) {
  return std::make_unique<MpiTransport>(communicator);
}

}  // namespace
}  // namespace syncline::detail

const syncline::detail::MpiModule* syncline_mpi_module() {
  using namespace syncline::detail;
  static constexpr MpiModule module{
      .version = SYNCLINE_VERSION, .start = start, .stop = stop, .open = open};
  return &module;
}
