#include "host/ranks/ranks.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <array>
#include <limits>
#include <numeric>
#include <string>
#include <utility>

#include "syncline/error.hpp"

namespace syncline::detail {

/// An exception as it travels.
struct Ranks::Failure {
  enum class Kind : std::uint8_t { other, input, memory, device, cancelled };

  Kind kind = Kind::other;
  std::array<char, 2000> message{};

  void note(Kind own_kind, std::string_view text) {
    kind = own_kind;
    // Of a long one, such as a traceback, the end names the cause.
    const std::size_t kept = std::min(text.size(), message.size() - 1);
    text.copy(message.data(), kept, text.size() - kept);
  }

  void note_current() {
    try {
      throw;
    } catch (const InvalidInput& error) {
      note(Kind::input, error.what());
    } catch (const OutOfMemory& error) {
      note(Kind::memory, error.what());
    } catch (const std::bad_alloc&) {
      note(Kind::memory, "out of memory");
    } catch (const DeviceError& error) {
      note(Kind::device, error.what());
    } catch (const Cancelled& error) {
      note(Kind::cancelled, error.what());
    } catch (const std::exception& error) {
      note(Kind::other, error.what());
    } catch (...) {
      note(Kind::other, "a callback threw an exception");
    }
  }

  [[noreturn]] void raise(int rank) const {
    const std::string text = fmt::format("on rank {}: {}", rank, message.data());
    switch (kind) {
      case Kind::input: throw InvalidInput(text);
      case Kind::memory: throw OutOfMemory(text);
      case Kind::device: throw DeviceError(text);
      case Kind::cancelled: throw Cancelled(text);
      default: throw Error(text);
    }
  }
};

namespace {

constexpr int out_of_step = -1;

}  // namespace

Ranks::Ranks(int communicator)
    : transport_(load_mpi_module().open(communicator)), seat_(transport_->seat()) {}

const std::shared_ptr<const Ranks>& Ranks::alone() {
  static const auto only = std::make_shared<const Ranks>();
  return only;
}

int Ranks::exchange(Index signature, bool has_failed, Failure& failure) const {
  std::array<Index, 3> least{has_failed ? rank() : count(), signature, -signature};
  transport_->reduce(least.data(), least.size(), DType::int64, Reduction::least);
  const auto first = static_cast<int>(least[0]);
  if (first == count()) return least[1] == -least[2] ? first : out_of_step;
  std::vector<Index> starts(count() + 1, 1);
  std::fill_n(starts.begin(), first + 1, 0);
  transport_->gather(&failure, sizeof(failure), starts);
  return first;
}

bool Ranks::check_in(Index signature) const {
  if (count() == 1) return false;
  Failure failure;
  const int first = exchange(signature, false, failure);
  if (first == count()) return true;
  all_know_ = true;
  if (first != out_of_step) failure.raise(first);
  throw Error(
      "the ranks are out of step; they must make the same calls with the same options, on "
      "processors of one kind");
}

void Ranks::together(const std::function<void()>& work) const {
  try {
    work();
    check_in(-1);
  } catch (...) {
    if (count() > 1 && !std::exchange(all_know_, false)) {
      Failure failure;
      failure.note_current();
      exchange(0, true, failure);
    }
    throw;
  }
}

void Ranks::gather(void* items, std::size_t item_bytes, std::span<const Index> starts) const {
  const Index bytes = static_cast<Index>(item_bytes) * starts.back();
  if (check_in(2 + (4 * bytes)) && bytes > 0) transport_->gather(items, item_bytes, starts);
}

void Ranks::pass(std::span<const std::byte> sent, int to, std::span<std::byte> received,
                 int from) const {
  if (check_in(3)) transport_->pass(sent, to, received, from);
}

std::vector<Index> Ranks::line_up(Index own_count) const {
  std::vector<Index> starts(count() + 1);
  starts[rank() + 1] = own_count;
  reduce(std::span(starts), Reduction::sum);
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  return starts;
}

bool Ranks::agree_on(std::string_view bytes) const {
  if (count() == 1) return true;
  const auto hash = static_cast<Index>(std::hash<std::string_view>()(bytes) / 2);
  return reduced(hash, Reduction::least) == reduced(hash, Reduction::most);
}

int Ranks::own_cores() const {
  struct Cores {
    int machine;
    cpu_set_t allowed;
  };
  Cores own{.machine = seat_.machine, .allowed = {}};
  // That fails with more cores than the set can hold.
  const bool is_known = sched_getaffinity(0, sizeof(own.allowed), &own.allowed) == 0;
  const auto sharers = std::ranges::count_if(join(std::vector{own}), [&](const Cores& other) {
    return other.machine == own.machine && CPU_EQUAL(&other.allowed, &own.allowed);
  });
  return is_known ? std::max(1, CPU_COUNT(&own.allowed) / static_cast<int>(sharers))
                  : std::numeric_limits<int>::max();
}

}  // namespace syncline::detail
