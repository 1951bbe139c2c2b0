// The emulated machine as one process sees it: its GPUs, their memory, and what has gone wrong.

#ifndef KERF_RUNTIME_EMULATOR_MACHINE_H
#define KERF_RUNTIME_EMULATOR_MACHINE_H

#include "kerf/Support/Result.h"

#include <cuda_runtime_api.h>

namespace kerf::emulator {

/// Fresh memory holds this byte, which reads as a NaN in every float type, and as -1.
constexpr unsigned char poison = 0xff;

/// Gives the machine `count` GPUs. Call it before forking the ranks.
Status installGpus(int count);

/// What cudaDriverGetVersion reports, which a test may change.
int &driverVersion();

/// What each library's error string reports.
std::string &lastRefusal();

/// Returns `status`, and keeps `reason` as the last refusal.
template <typename LibraryStatus>
LibraryStatus refuse(LibraryStatus status, std::string reason) {
  lastRefusal() = std::move(reason);
  return status;
}

/// Records an error of work that was queued earlier. As on a GPU, the first one stays, no more
/// work runs, and each synchronisation reports it.
void raiseFault(cudaError_t status, std::string reason);
bool hasFault();
cudaError_t reportFault();

/// Whether the bytes lie within one allocation.
bool isDeviceMemory(const void *address, size_t bytes);

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_MACHINE_H
