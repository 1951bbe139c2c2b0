// Compiles models under many plans at once.

#ifndef KERF_PLAN_SEARCH_WORKERS_H
#define KERF_PLAN_SEARCH_WORKERS_H

#include "kerf/Plan/Report.h"

namespace kerf {

struct Compiled {
  Status status;
  Report report;
  std::vector<Error> warnings;
};

/// A model that any thread may compile. Diagnostics go to a context, and a context frees nothing,
/// so each compile has a context of its own, into which it reads the model's bytecode.
class PortableModel {
public:
  /// `module` must outlive this.
  explicit PortableModel(ModuleOp module);

  /// `inspect` sees the exec program, if there is one.
  Compiled compile(CompileOptions plan, const Cluster &cluster,
                   function_ref<void(ModuleOp, const Report &)> inspect = {},
                   std::optional<int64_t> maxMemory = {}) const;

  int64_t numOps() const { return ops; }
  /// How many compiles of it the machine has the memory for. It is 1 if the model has ops that
  /// only its own context knows.
  unsigned mostAtOnce() const;

private:
  OwningOpRef<ModuleOp> readInto(MLIRContext &context) const;

  ModuleOp module;
  int64_t ops = 0;
  std::string bytecode; ///< Empty if another context cannot read it.
};

/// Calls `job` with each number below `count`, on at most `threads` threads, and waits for all.
/// With 0 there is a thread for each core.
void runJobs(size_t count, unsigned threads, const PortableModel &largest,
             function_ref<void(size_t)> job);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_WORKERS_H
