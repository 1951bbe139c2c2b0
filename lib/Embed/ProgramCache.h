// A Runner's programs, one for each shape, and the instances that run them.

#ifndef KERF_LIB_EMBED_PROGRAMCACHE_H
#define KERF_LIB_EMBED_PROGRAMCACHE_H

#include "Signature.h"
#include "kerf/Embed/Executable.h"
#include "kerf/Plan/ParameterLayouts.h"
#include "kerf/Runtime/Resident.h"

#include <list>
#include <mutex>

namespace kerf::embed {

/// Several runners may have been given one context, and a compile takes over its diagnostics.
std::unique_lock<std::recursive_mutex> lockCallersContext(bool isCallers = true);

/// Forward passes on threads all read the same parameter buffers. Any other instance has its own,
/// so only one lives at a time.
class ProgramCache {
public:
  struct Compiled {
    Runner::Shapes shapes;
    Report report;
    std::vector<ParameterLayout> layouts;
    std::string weights; ///< The model's own file.
    std::shared_ptr<rt::Program> program;
    Executable executable;
    rt::InstanceHandle instance;
  };

  ProgramCache(RunnerOptions given, Target target)
      : options(std::move(given)), target(target), ranks(options.threads) {}

  /// Makes the program for these shapes the current one, with an instance that is loaded.
  Result<Compiled *> select(const Runner::Shapes &shapes);
  Result<Compiled *> current();

  RunnerOptions options;
  const Target target;
  std::unique_ptr<MLIRContext> context; ///< For a file. It outlives all that follows.
  Runner::ModelBuilder build;
  Origin origin;
  Signature signature;
  rt::ResidentRanks ranks;
  int64_t numCompiles = 0;
  bool mayBeChanged = false; ///< The caller may have written to the current instance.

private:
  bool sharesWeights() const;
  Result<Compiled> compile(const Runner::Shapes &shapes, ModuleOp model, CompileOptions given);
  Result<Compiled> compileFor(const Runner::Shapes &shapes);
  Result<rt::TensorFile> openWeights(const Compiled &compiled) const;
  Status adopt(Compiled &compiled);
  Status instantiate(Compiled &compiled);

  std::list<Compiled> programs; ///< The latest to be used is first.
  std::vector<ParameterLayout> layouts;
  std::vector<std::string> splitPoints;
};

} // namespace kerf::embed

#endif // KERF_LIB_EMBED_PROGRAMCACHE_H
