// Runs an emitted program with a process for each rank: forked here, or started by a launcher.
// A lone rank runs in the calling process, where a profiler or a debugger finds it.

#ifndef KERF_RUNTIME_CUDA_LAUNCH_LAUNCHER_H
#define KERF_RUNTIME_CUDA_LAUNCH_LAUNCHER_H

#include "kerf-c/Program.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Runtime/Run.h"

namespace kerf::cuda {

/// The description of `compiled`, checked against its kernels.
Result<rt::Program> readProgram(const KerfProgram &compiled);

/// At least 1, or an error that says why there is no GPU. This process can fork no ranks
/// afterwards.
Result<int> countGpus();

/// Runs the rank that `request.launched` names, or else all of them. With `shareGpus`, ranks that
/// have no GPU of their own take turns on the others'.
Result<rt::Measured> launchProgram(const rt::Program &program, const KerfProgram &compiled,
                                   const rt::RunRequest &request, bool shareGpus);

/// The whole of an emitted executable. Returns its exit status.
int runCommandLine(const KerfProgram &compiled, int argc, char **argv);

} // namespace kerf::cuda

#endif // KERF_RUNTIME_CUDA_LAUNCH_LAUNCHER_H
