#include <variant>

#include "kernels/cpu/cpu_backend.hpp"
#include "kernels/cpu/launch.hpp"
#include "kernels/reservoir/cpu/drive.hpp"

namespace syncline::detail {

void CpuBackend::run(const ReservoirKernel& kernel) {
  std::visit(
      [&]<class Kernel>(const Kernel& chosen) {
        if constexpr (std::derived_from<Kernel, DriveArguments>) {
          drive_on(threads_, kernel);
        } else if constexpr (std::same_as<Kernel, WidenRows>) {
          const Index entries =
              WidenRows::tile * std::min(chosen.target.columns, WidenRows::tile_width);
          threads_.for_ranges(chosen.count(), ceil_div(16'384, entries + 1), [&](Range tiles) {
            for (Index i = tiles.begin; i < tiles.end; ++i) chosen(SoloTeam{}, i);
          });
        } else {
          launch(threads_, chosen);
        }
      },
      kernel);
}

}  // namespace syncline::detail
