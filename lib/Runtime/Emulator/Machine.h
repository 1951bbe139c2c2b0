// The emulated machine as one process sees it: its GPUs and their memory.

#ifndef KERF_RUNTIME_EMULATOR_MACHINE_H
#define KERF_RUNTIME_EMULATOR_MACHINE_H

#include "Faults.h"
#include "kerf/Support/Result.h"

#include <cuda_runtime_api.h>

namespace kerf::emulator {

/// Fresh memory holds this byte, which reads as a NaN in every float type, and as -1.
constexpr unsigned char poison = 0xff;

/// Gives the machine `count` GPUs. Call it before forking the ranks.
Status installGpus(int count);

/// What cudaDriverGetVersion reports, which a test may change.
int &driverVersion();

/// Whether the bytes lie within one allocation of the thread's GPU.
bool isDeviceMemory(const void *address, size_t bytes);

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_MACHINE_H
