// One model on its way through the compiler, as the commands share it.

#ifndef KERF_DRIVER_JOB_H
#define KERF_DRIVER_JOB_H

#include "Options.h"
#include "kerf/Dialect/Kerf.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Plan/Report.h"

#include <chrono>

namespace kerf::driver {

class Job {
public:
  /// Calls that may look at the function, or change it, after a stage.
  struct Hooks {
    std::function<void(func::FuncOp)> prepared, resharded;
  };

  explicit Job(Options options);

  /// Reads the model. Sizes that it leaves open come from the options and the inputs file, or
  /// with `atAnySize` are made up. A tie of weights that stays in doubt is an error with
  /// `mustSettleTies`, and in a run that saves.
  Status import(bool atAnySize = false, bool mustSettleTies = false);
  /// Leaves an exec program in the module, and its plan in the report.
  Status plan(const Hooks &hooks = {});
  /// Whether the report keeps to --max-memory and --max-bytes-sent.
  Status checkLimits() const;
  /// Both.
  Status compile(const Hooks &hooks = {});
  /// The same for training, with an entry that evaluates.
  Status compileWithEvaluation();
  /// Leaves the best plan in the options and the report, and the module as it is.
  Status search();
  /// Runs the program on the options' target, and adds what was measured to the report.
  Status run();

  ModuleOp module() { return *imported; }
  func::FuncOp model() { return module().lookupSymbol<func::FuncOp>("main"); }
  /// The file that the options or else the model name. Empty if there is none.
  std::string weights();
  /// The file or folder that has the model's own tensors, if any has.
  std::string modelFile();
  /// The inputs file, or as much of --data as shows its masks and positions.
  Result<rt::TensorFile> sampleInputs() const;
  void warn(const Error &warning) const;

  Options options;
  Report report;
  bool printsWarnings = true;

private:
  double seconds() const;
  /// The safetensors file or the folder with the inputs, or empty.
  std::string inputsFile() const;
  /// Whether the model's inputs are what the options and the inputs file say.
  Status checkInputs();

  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> imported;
};

/// Writes to standard output, which may be closed or full.
Status print(StringRef text);

} // namespace kerf::driver

#endif // KERF_DRIVER_JOB_H
