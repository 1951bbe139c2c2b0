// How the stand-in for cuDNN behaves, and what it has done.

#ifndef KERF_RUNTIME_EMULATOR_CUDNN_H
#define KERF_RUNTIME_EMULATOR_CUDNN_H

#include "OperationGraph.h"

#include <functional>

namespace kerf::emulator {

struct Cudnn {
  size_t version = CUDNN_VERSION;
  bool hasEngine = true;
  bool isNondeterministic = false; ///< What the engine's numerical notes say.
  int64_t workspaceBytes = 1024;
  /// Changes each graph as it is planned, which makes a library with a bug.
  std::function<void(OperationGraph &)> miscompile = {};
  int64_t mostExecutions = INT64_MAX; ///< Later ones fail.

  int64_t plans = 0, executions = 0;
};

Cudnn &cudnn();

} // namespace kerf::emulator

#endif // KERF_RUNTIME_EMULATOR_CUDNN_H
