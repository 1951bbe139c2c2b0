// What has gone wrong on the emulated machine.

#ifndef KERF_RUNTIME_EMULATOR_FAULTS_H
#define KERF_RUNTIME_EMULATOR_FAULTS_H

#include <cuda_runtime_api.h>
#include <string>

namespace kerf::emulator {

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

void clearFault();

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_FAULTS_H
