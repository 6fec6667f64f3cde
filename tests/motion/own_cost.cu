#include "tests/motion/own_cost.hpp"

namespace syncline::test {

Cost inlined_by_nvcc(const OwnCost& cost) { return costs::inlined<2>(cost); }

}  // namespace syncline::test
