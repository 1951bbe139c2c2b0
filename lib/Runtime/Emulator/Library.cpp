// kerf-emulated.so is the library of an emitted project without its kernels, which link to it. It
// also exports the stand-ins, so that a caller can make device buffers, streams and communicators.

#include "Machine.h"

#include "kerf/Runtime/InstanceHandle.h"

#include <mutex>

/// Gives the machine at least `count` GPUs.
extern "C" const KerfError *kerfEmulateGpus(int count) {
  return kerf::rt::reportToC([&] {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    int installed = 0;
    (void)cudaGetDeviceCount(&installed);
    return count > installed ? kerf::emulator::installGpus(count) : kerf::Status();
  });
}
