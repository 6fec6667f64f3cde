#include "bench/plain_read.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/plain_read.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <atomic>

HWY_BEFORE_NAMESPACE();
namespace syncline::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <int Streams>
std::uint32_t add_up(const std::uint32_t* words, Index count) {
  const hn::ScalableTag<std::uint32_t> tag;
  constexpr Index lanes = hn::MaxLanes(tag);
  const Index length = count / Streams;
  auto sum = hn::Zero(tag);
#pragma GCC unroll 4
  for (Index i = 0; i + lanes <= length; i += lanes) {
    for (int k = 0; k < Streams; ++k) sum = hn::Add(sum, hn::LoadU(tag, words + (k * length) + i));
  }
  return hn::GetLane(hn::SumOfLanes(tag, sum));
}

std::uint32_t read_words(const std::uint32_t* words, Index count, int streams) {
  return streams == 1 ? add_up<1>(words, count) : add_up<8>(words, count);
}

}  // namespace
}  // namespace syncline::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace syncline::bench {

HWY_EXPORT(read_words);

std::uint32_t plain_read(const detail::Threads& threads, std::span<const std::uint32_t> words,
                         int streams) {
  constexpr Index words_per_task = 1'000'064;
  std::atomic<std::uint32_t> sum = 0;
  threads.for_ranges(std::ssize(words), words_per_task, [&](detail::Range range) {
    sum += HWY_DYNAMIC_DISPATCH(read_words)(words.data() + range.begin, range.size(), streams);
  });
  return sum;
}

}  // namespace syncline::bench
#endif
