#include "LaunchOrder.h"

#include "Check.h"

#include <cstdio>
#include <cstdlib>

namespace kerf::cuda {

constexpr const char *variable = "NCCL_LAUNCH_ORDER_IMPLICIT";
constexpr int firstOrderingNccl = NCCL_VERSION(2, 26, 0);
/// Older drivers cannot capture the event that says that a kernel has started, so NCCL waits for
/// the kernel's end.
constexpr int firstOverlappingDriver = 12090;

void orderLaunches() { setenv(variable, "1", /*overwrite=*/0); }

Status warnOfSerialGraph(size_t communicators) {
  const char *setting = std::getenv(variable);
  if (communicators < 2 || !setting || std::strtoll(setting, nullptr, 0) == 0)
    return {};
  int driver = 0, nccl = 0;
  KERF_CHECK(cudaDriverGetVersion(&driver));
  KERF_CHECK(ncclGetVersion(&nccl));
  if (driver < firstOverlappingDriver && nccl >= firstOrderingNccl)
    std::fprintf(stderr,
                 "warning: the driver is for CUDA %d.%d, so NCCL runs the collectives of this "
                 "program's %zu groups one at a time, and steps may be slower than estimated\n"
                 "note: install a driver for CUDA 12.9 or later; %s=0 also lets them overlap, but "
                 "they may then deadlock\n",
                 driver / 1000, driver % 1000 / 10, communicators, variable);
  return {};
}

} // namespace kerf::cuda
