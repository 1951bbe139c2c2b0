// A backend is a parallel policy: what may be asked for, how layers communicate, and how a
// checkpoint is laid out. A target is hardware, and any backend runs on any target.
//
// A backend overrides what it wants to be different from the default:
//
//   struct Frugal : Backend {
//     StringRef name() const override { return "frugal"; }
//     LayerCommunication layers(const CompileOptions &) const override {
//       return {.row = LayerCommunication::Row::ReduceScatter};
//     }
//   };
//   extern "C" void kerfRegisterBackends(BackendRegistry &registry) {
//     registry.add(std::make_unique<Frugal>());
//   }
//
// No pass knows which backend runs it. Passes get options, and what they need later is in the IR.

#ifndef KERF_BACKEND_BACKEND_H
#define KERF_BACKEND_BACKEND_H

#include "kerf/Passes/CompileOptions.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

#include <functional>
#include <mutex>

namespace kerf {

namespace rt {
class CheckpointLayout;
} // namespace rt

/// What belongs to one compile. A backend keeps no state, so one serves any number at once.
struct CompileContext {
  using WarningHandler = std::function<void(const Error &)>;

  ModuleOp module;
  CompileOptions options; ///< As the backend's `validate` left them.
  WarningHandler warn;    ///< May be null.
  /// Off only for a program that is measured and then thrown away.
  bool verifies = true;
  /// Set by a pass that compiles, so that its pass manager prints and times the passes too.
  std::function<LogicalResult(OpPassManager &)> runNested;

  /// Runs the passes that `add` adds, and verifies the module. Returns the first error.
  Status run(function_ref<void(OpPassManager &)> add) const;
};

/// The pipelines of a compile, in order. See kerf/Passes/Passes.h.
enum class CompileStage { Prepare, Reshard, Localize, Lower };

/// One key of `--backend-option`.
struct BackendOption {
  std::string key;
  std::vector<std::string> values; ///< The first is the default. With none, any text is taken.
  std::string help;
};

class Backend {
public:
  virtual ~Backend() = default;

  virtual StringRef name() const = 0;
  virtual std::vector<BackendOption> options() const { return {}; }

  /// Refuses options that do not go together. It may also complete them, for instance by putting
  /// the mesh's axes in its own order. `backendOptions` has every key of `options` that has a
  /// default, with a value that is listed there.
  virtual Status validate(CompileOptions &options) const { return {}; }

  /// Sees the model as it was imported. Ties are marked here, before any pass splits a parameter.
  virtual Status preProcess(const CompileContext &context) const;

  virtual LayerCommunication layers(const CompileOptions &options) const;

  /// Adds the passes of one stage. An override calls this, and adds its own before or after.
  virtual void buildPipeline(CompileStage stage, OpPassManager &passes,
                             const CompileOptions &options) const;

  /// Sees the exec program.
  virtual Status postProcess(const CompileContext &context) const { return {}; }

  /// A layout for checkpoints that the backend brings, which must last as long as the process.
  /// Once the backend is registered, any backend reads it. See kerf/Formats/Checkpoint.
  virtual const rt::CheckpointLayout *ownCheckpointLayout() const { return nullptr; }

  /// The name of the layout that the program saves in: the backend's own, or else "kerf".
  virtual std::string checkpointLayout() const;
};

/// May be used from any thread.
class BackendRegistry {
public:
  /// The one that `Compiler` looks in. It starts with "default" and "nanotron".
  static BackendRegistry &global();

  /// False, and nothing is added, if its name or that of its checkpoint layout is taken.
  bool add(std::unique_ptr<Backend> backend);
  Result<const Backend *> find(StringRef name) const;
  std::vector<std::string> names() const;

  /// Opens a shared library, and calls its `kerfRegisterBackends`.
  Status load(const std::string &path);

private:
  mutable std::mutex mutex;
  std::recursive_mutex loading; ///< Held while a plugin registers, which takes `mutex` itself.
  std::vector<std::unique_ptr<Backend>> backends;
  std::vector<std::string> refused; ///< What had a name that was taken.
  std::vector<void *> plugins;
};

/// `options` as its backend will compile them: checked, and with the defaults filled in.
Result<CompileOptions> resolveOptions(CompileOptions options);

} // namespace kerf

/// What a backend plugin defines.
extern "C" void kerfRegisterBackends(kerf::BackendRegistry &registry);

#endif // KERF_BACKEND_BACKEND_H
