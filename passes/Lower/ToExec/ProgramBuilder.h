// Turns a legal function into an exec.program. Every stored value has a buffer of its own, and a
// collective is awaited as late as possible: just before its result is first read.

#ifndef KERF_PASSES_LOWER_TOEXEC_PROGRAMBUILDER_H
#define KERF_PASSES_LOWER_TOEXEC_PROGRAMBUILDER_H

#include "KernelLibrary.h"

#include "kerf/Layout/Schedule.h"

#include <map>

namespace kerf {

/// One end of a `dist.send`.
struct Port {
  Value buffer;
  bool sends;
  int64_t peer, tag;
  StringAttr why;
  int64_t microbatch = 0;
};

struct LoweredTask {
  exec::TaskOp op;
  SmallVector<Port, 2> ports;
};

/// A pipeline's program still lacks the runs of its tasks, and their messages.
struct LoweredRank {
  exec::ProgramOp program;
  std::map<Task, LoweredTask> tasks;
};

/// The program goes just after `model`.
FailureOr<LoweredRank> buildExecProgram(func::FuncOp model, KernelLibrary &kernels);

/// Starts these sends and receives together, and returns the event.
Value createExchange(OpBuilder &builder, ArrayRef<Port> ports);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_PROGRAMBUILDER_H
