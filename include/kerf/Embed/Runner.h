// A model that stays loaded on the ranks of a mesh, and is called like a function.
//
//   KERF_LET(mesh, Mesh::parse("tp=2"));
//   KERF_LET(model, Runner::load("opt-125m", {.compile = {.mesh = mesh}}));
//   std::vector<int64_t> ids{2, 100, 657};
//   KERF_LET(logits, model.call(rt::TensorView::of(ids, {1, 3})));
//
// The first call with each shape compiles. Every call then goes through kerf-c/Instance.h.

#ifndef KERF_EMBED_RUNNER_H
#define KERF_EMBED_RUNNER_H

#include "kerf-c/Instance.h"
#include "kerf/Import/Import.h"
#include "kerf/Passes/CompileOptions.h"
#include "kerf/Plan/Report.h"
#include "kerf/Runtime/HostTensor.h"
#include "kerf/Runtime/Monitor.h"

#include <functional>

namespace kerf {

struct RunnerOptions {
  CompileOptions compile;
  std::string target = "cpu"; ///< Or "cuda", or "emulated" for that target in the emulator.
  int64_t threads = 0;        ///< For each rank. 0 shares the cores out.

  /// A file, or else tensors by name, in place of the model's own weights. Each parameter is read
  /// by the first compile that needs it, so the memory must last until the last new shape.
  std::string weights;
  rt::TensorViews parameters;

  /// Shapes that the model accepts, if it leaves more open than a batch size and a length.
  std::map<std::string, std::vector<int64_t>> exampleShapes;
  /// The programs that are kept. One more drops the one that was used longest ago.
  size_t maxPrograms = 64;
  std::function<void(const Error &)> warn; ///< May be null. It must not call the runner.

  /// May be null. Each call is one of its steps. Call its `finish` to have its files written.
  std::shared_ptr<rt::Profiler> profiler;
  /// Where the calls' statistics go, if `compile.statsModules` is set.
  rt::StatisticsRequest statistics;

  /// In training: what `kerfInstanceSet` takes, such as {"lr", "3e-4"}, and a checkpoint to go on
  /// from.
  std::map<std::string, std::string> settings;
  std::string resume;
  /// The first GPU, or the caller's communicator.
  KerfPlacement placement = {};
};

/// Any thread may call it, and the calls take turns. After an error it works as before. A call
/// may compile in the context of a module that you gave, so only runners may use that meanwhile.
class Runner {
public:
  using Shapes = std::map<std::string, std::vector<int64_t>>;
  /// Gives the model for inputs of these shapes. The first call has `exampleShapes`, and is only to
  /// learn the inputs' names, types and ranks. The modules' context must outlive the runner.
  using ModelBuilder = std::function<Result<OwningOpRef<ModuleOp>>(const Shapes &)>;

  /// Of any file or folder that `importModel` reads. It is read again for each new shape, but for
  /// its weights.
  static Result<Runner> load(const std::string &path, RunnerOptions options = {});
  /// Of a copy of `model`, whose shapes are fixed. Its context must outlive the runner.
  static Result<Runner> create(ModuleOp model, RunnerOptions options = {});
  static Result<Runner> create(ModelBuilder build, RunnerOptions options = {});

  Runner(Runner &&) noexcept;
  Runner &operator=(Runner &&) noexcept;
  ~Runner();

  /// Every output, whole, for every input by its name. In training it takes a step: the inputs
  /// include "labels", and the outputs are "loss", "grad_norm" and the model's metrics.
  Result<rt::HostTensors> call(const rt::TensorViews &inputs);
  /// The first output of a model that has one input.
  Result<rt::HostTensor> call(const rt::TensorView &input);
  /// Runs another entry, such as "evaluate". A program that decodes must have been prepared.
  Result<rt::HostTensors> callEntry(const std::string &entry, const rt::TensorViews &inputs);
  /// Compiles and loads ahead of the first call with these shapes. Returns the plan.
  Result<Report> prepare(const Shapes &shapes);

  /// These are the calls of kerf-c/Instance.h, on the program that was last called or prepared.
  Status set(const std::string &key, const std::string &value);
  Result<rt::HostTensor> read(const std::string &name);
  Status write(const std::string &name, const rt::TensorView &values);
  Status save(const std::string &folder);
  /// For the rest of them, such as device buffers. It lasts until a call with other shapes, and
  /// calls on it do not take turns with the runner's.
  Result<KerfInstance *> instance();

  /// In the model's order. The inputs are those that every call must give.
  const std::vector<std::string> &inputNames() const;
  const std::vector<std::string> &outputNames() const;

  /// The programs that have been made, whether or not they are still kept.
  int64_t numCompiles() const;
  /// The last two are for forward passes on CPU threads, whose programs share their parameters.
  /// By rank. Tied names have the same buffers, and a parameter that no program reads has none.
  std::vector<rt::ParameterBuffer> buffersOf(const std::string &parameter) const;
  /// What has been copied into those, over all ranks and all compiles.
  int64_t parameterBytesLoaded() const;

private:
  struct State;
  explicit Runner(std::unique_ptr<State> state);

  std::unique_ptr<State> state;
};

} // namespace kerf

#endif // KERF_EMBED_RUNNER_H
