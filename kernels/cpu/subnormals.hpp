#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace syncline::detail {

/// While it lasts, the calling thread rounds subnormal results to 0. On x86 they are slow, and
/// whatever decays runs into them.
class FlushSubnormals {
#ifdef __SSE__
 public:
  FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { _MM_SET_FLUSH_ZERO_MODE(before_); }

 private:
  unsigned before_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

}  // namespace syncline::detail
