// What a test can set and see of the stand-in for NCCL.

#ifndef KERF_RUNTIME_EMULATOR_NCCL_H
#define KERF_RUNTIME_EMULATOR_NCCL_H

#include <nccl.h>

#include <functional>

namespace kerf::emulator {

struct Nccl {
  int version = NCCL_VERSION_CODE;
  /// Called as each ncclCommAbort begins, which is when NCCL stops that communicator's kernels.
  std::function<void()> onAbort;
};

Nccl &nccl();

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_NCCL_H
