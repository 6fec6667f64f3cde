// Compiles the kernels on dense matrices once for each instruction set, as one translation unit.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/grouping/cpu/dense_kernels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/grouping/cpu/add_rows.cpp"
#include "kernels/grouping/cpu/asymmetry.cpp"
#include "kernels/grouping/cpu/lateral_field.cpp"
#include "kernels/grouping/cpu/matrix.cpp"
#include "kernels/grouping/cpu/propose_moves.cpp"
#include "kernels/grouping/cpu/sweep.cpp"
#include "kernels/grouping/cpu/thermal.cpp"
