#include "../Runtime/RunAlone.h"
#include "CUDA/Gpu.h"
#include "Emulator/Machine.h"

#include <cstdlib>

namespace kerf::rt {

Status runOnTarget(const Program &program, Arena &arena, int64_t) {
  KERF_TRY(cuda::check(cudaDeviceReset(), "cudaDeviceReset"));
  KERF_TRY(emulator::installGpus(1));
  setenv("KERF_CUDNN", "off", 1); // These tests are of the portable kernels.
  cuda::Gpu gpu(program, nullptr, {}, 1);
  KERF_TRY(gpu.allocateArena(program.arenaBytes));
  KERF_TRY(gpu.beginSteps());
  KERF_TRY(gpu.upload(0, arena.bytes.data(), program.arenaBytes));
  KERF_TRY(gpu.runStep());
  return gpu.download(0, arena.bytes.data(), program.arenaBytes);
}

} // namespace kerf::rt
