// What both the library and the executable check before they start a rank.

#include "Launcher.h"

#include "kerf/Support/Formatting.h"

#include <cuda_runtime_api.h>

namespace kerf::cuda {

Result<rt::Program> readProgram(const KerfProgram &compiled) {
  const std::string remedy = "write the project again with 'kerf compile'";
  if (compiled.abiVersion != KERF_PROGRAM_ABI_VERSION)
    return Error{"the program has ABI version " + std::to_string(compiled.abiVersion) +
                     ", but its runtime has version " + std::to_string(KERF_PROGRAM_ABI_VERSION),
                 remedy};
  KERF_LET(program, rt::deserialize(compiled.description));
  if (program.kernels.size() != compiled.numKernels)
    return Error{"the program's description and its kernel table differ in length", remedy};
  program = rt::unroll(std::move(program));
  for (const rt::Program &part : program.allParts())
    for (const rt::Instruction &instruction : part.step)
      if (const auto *launch = std::get_if<rt::Launch>(&instruction.operation))
        if (launch->offsets.size() != compiled.kernels[launch->kernel].numArguments)
          return Error{"kernel " + quote(program.kernels[launch->kernel]) +
                           " is launched with the wrong number of buffers",
                       remedy};
  return std::move(program);
}

Result<int> countGpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0)
    return count;
  return Error{std::string("there is no usable GPU: ") +
                   cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status),
               "check the driver with nvidia-smi; without a GPU, use "
               "'kerf run --target cuda --emulate'"};
}

} // namespace kerf::cuda
