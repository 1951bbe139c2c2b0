// From a model to an instance of kerf-c/Instance.h, on any target. The C API and Runner share it.

#ifndef KERF_EMBED_EXECUTABLE_H
#define KERF_EMBED_EXECUTABLE_H

#include "kerf/Import/Import.h"
#include "kerf/Plan/Planning.h"
#include "kerf/Runtime/CpuRanks.h"
#include "kerf/Target/CudaLibrary.h"

namespace kerf::embed {

enum class Target { Cpu, Cuda, Emulated };
Result<Target> findTarget(const std::string &name);

/// Where a model came from. The path is empty for one that the caller built.
struct Origin {
  std::string path;
  ImportOptions import = {};
};

/// A context in which `importModel` works, and whose warnings go to `warn`, if that is not null.
std::unique_ptr<MLIRContext> makeContext(const std::function<void(const Error &)> &warn);

/// `planModel`, with what `kerf compile` adds: the further entries, and for training the recipe.
Status planProgram(OwningOpRef<ModuleOp> &module, CompileOptions &options, const Origin &origin,
                   Report &report, const PlanHooks &hooks);

/// The machine code of an exec module. It outlives the module.
struct Executable {
  /// `placement` says only how many of the ranks this process will run.
  static Result<Executable> build(ModuleOp module, Target target, const KerfPlacement &placement,
                                  const std::string &modelPath);
  /// Has the options that name the model's own weights and its config.
  Result<rt::InstanceHandle> create(const KerfPlacement &placement) const;

  std::variant<rt::CpuCode, CudaLibrary> code;
  std::vector<std::pair<const char *, std::string>> options = {};
};

} // namespace kerf::embed

#endif // KERF_EMBED_EXECUTABLE_H
