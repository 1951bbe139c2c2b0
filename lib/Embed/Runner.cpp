// Left alone, the solver and the balancer of stages could choose otherwise for another shape. So
// the first compile that reads a parameter settles its layout, and the first of all the stages.

#include "kerf/Embed/Runner.h"

#include "Signature.h"
#include "kerf/Dialect/Conventions.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Import/AnySize.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Plan/ParameterLayouts.h"
#include "kerf/Plan/Planning.h"
#include "kerf/Runtime/Resident.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/TargetKind.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"

#include <list>

namespace kerf {
namespace {

struct Compiled {
  Runner::Shapes shapes;
  Report report;
  std::vector<ParameterLayout> layouts;
  std::string weights; ///< The model's own file.
  CpuProgram executable;
};

/// Several runners may have been given one context, and a compile takes over its diagnostics.
std::unique_lock<std::recursive_mutex> lockCallersContext(bool isCallers = true) {
  static std::recursive_mutex mutex;
  return isCallers ? std::unique_lock(mutex) : std::unique_lock<std::recursive_mutex>();
}

/// The process may change its folder between calls.
std::string absolute(const std::string &path) {
  SmallString<128> whole(path);
  return path.empty() || llvm::sys::fs::make_absolute(whole) ? path : std::string(whole);
}

} // namespace

struct Runner::State {
  explicit State(RunnerOptions given) : options(std::move(given)), ranks(options.threads) {
    options.weights = absolute(options.weights);
    options.statistics.file = absolute(options.statistics.file);
    options.compile.layoutMap = absolute(options.compile.layoutMap);
    if (Schedule::isFile(options.compile.schedule))
      options.compile.schedule = absolute(options.compile.schedule);
  }

  Result<Compiled *> programFor(const Shapes &shapes);
  Result<Compiled> compile(const Shapes &shapes, ModuleOp model, CompileOptions given);
  Result<Compiled> compileToShare(const Shapes &shapes);
  Result<rt::TensorFile> openWeights(const Compiled &compiled) const;

  RunnerOptions options;
  std::unique_ptr<MLIRContext> context; ///< For a file. It outlives all that follows.
  ModelBuilder build;
  embed::Signature signature;

  std::mutex mutex;
  rt::ResidentRanks ranks;
  std::list<Compiled> programs; ///< The latest to be used is first.
  std::vector<ParameterLayout> layouts;
  std::vector<std::string> splitPoints;
  int64_t numCompiles = 0, numCalls = 0;
};

Result<Compiled> Runner::State::compile(const Shapes &shapes, ModuleOp model,
                                        CompileOptions given) {
  Compiled compiled{shapes};
  if (auto own = model->getAttrOfType<StringAttr>(attr::weights))
    compiled.weights = own.str();
  OwningOpRef<ModuleOp> copy = model.clone();
  KERF_TRY(planModel(copy, given, compiled.report,
                     {[&](func::FuncOp main) { pinParameterLayouts(main, layouts); },
                      [&](func::FuncOp main) { compiled.layouts = readParameterLayouts(main); },
                      options.warn}));
  if (options.profiler)
    KERF_TRY(annotateProgram(*copy));
  KERF_LET(executable, compileForCpu(*copy));
  // Which weights are joined depends on the shapes, and the loaded ones never move.
  if (!model->hasAttr(attr::parametersApart) && ranks.wantsOtherNeighbours(executable.program)) {
    model->setAttr(attr::parametersApart, UnitAttr::get(model.getContext()));
    return compile(shapes, model, given);
  }
  compiled.executable = std::move(executable);
  return compiled;
}

Result<Compiled> Runner::State::compileToShare(const Shapes &shapes) {
  const auto lock = lockCallersContext(!context);
  KERF_LET(model, build(shapes));
  KERF_LET(own, embed::Signature::of(model.get()));
  if (!signature.hasNamesOf(own))
    return Error{"the model has other inputs or outputs for these shapes",
                 "build it with the same names for every shape"};
  KERF_TRY(own.checkForm(shapes));
  KERF_TRY(own.checkSizes(shapes));

  // A stage may begin where no module does. Balancing may then find the same place again.
  if (options.compile.splitPoints.empty() && !splitPoints.empty()) {
    CompileOptions pinned = options.compile;
    pinned.splitPoints = splitPoints;
    if (Result<Compiled> compiled = compile(shapes, *model, pinned);
        compiled.ok() && !ranks.findConflict(compiled->executable.program))
      return compiled;
  }
  KERF_LET(compiled, compile(shapes, *model, options.compile));
  if (std::optional<std::string> name = ranks.findConflict(compiled.executable.program))
    return Error{"these shapes need " + quote(*name) +
                     " in another form or on other ranks than the earlier ones did",
                 std::string(splitPoints.empty() ? "" : "set CompileOptions::splitPoints, or ") +
                     "use another Runner for them: one never holds a parameter in two forms"};
  return std::move(compiled);
}

Result<rt::TensorFile> Runner::State::openWeights(const Compiled &compiled) const {
  const rt::Program &program = compiled.executable.program;
  const std::string &own = compiled.weights;
  if (!options.parameters.empty())
    return rt::completeWeights(rt::asTensorFile(options.parameters, "RunnerOptions::parameters"),
                               program.bindings, own);
  if (options.weights.empty() && own.empty())
    return Error{"the model has parameters, but comes with no weights",
                 "set RunnerOptions::weights or RunnerOptions::parameters"};
  return rt::openWeights(options.weights.empty() ? own : options.weights, program.bindings, own);
}

Result<Compiled *> Runner::State::programFor(const Shapes &shapes) {
  if (auto known = std::ranges::find(programs, shapes, &Compiled::shapes);
      known != programs.end()) {
    programs.splice(programs.begin(), programs, known);
    return &*known;
  }
  KERF_LET(compiled, compileToShare(shapes));
  KERF_TRY(ranks.adopt(compiled.executable.program, [&] { return openWeights(compiled); }));

  llvm::StringSet<> settled;
  for (const ParameterLayout &layout : layouts)
    settled.insert(layout.name);
  for (ParameterLayout &layout : std::exchange(compiled.layouts, {}))
    if (!settled.contains(layout.name))
      layouts.push_back(std::move(layout));
  if (numCompiles++ == 0 && compiled.report.pipeline)
    splitPoints = compiled.report.pipeline->splitPoints;
  if (programs.size() == options.maxPrograms)
    programs.pop_back();
  return &programs.emplace_front(std::move(compiled));
}

static Status checkOptions(const RunnerOptions &options) {
  const std::optional<TargetKind> target = findChoice<TargetKind>(options.target);
  if (target == TargetKind::Cuda)
    return Error{"the CUDA target cannot run inside this process",
                 "use the target 'cpu', or write a program for GPUs with 'kerf compile'"};
  if (!target)
    return Error{"unknown target " + quote(options.target), "use 'cpu'"};
  if (options.compile.train)
    return Error{"a Runner runs forward passes, and cannot train", "use 'kerf train'"};
  if (options.threads < 0 || options.maxPrograms < 1)
    return Error{options.threads < 0 ? "RunnerOptions::threads is negative"
                                     : "RunnerOptions::maxPrograms is 0",
                 "make it at least 1"};
  if (!options.weights.empty() && !options.parameters.empty())
    return Error{"the weights are given both as a file and in memory",
                 "set only one of RunnerOptions::weights and RunnerOptions::parameters"};
  for (const auto &[name, view] : options.parameters)
    KERF_TRY(view.check("parameter " + quote(name)));
  KERF_TRY(resolveOptions(options.compile));
  return {};
}

Result<Runner> Runner::load(const std::string &path, RunnerOptions options) {
  KERF_TRY(checkOptions(options));
  auto state = std::make_unique<State>(std::move(options));
  DialectRegistry registry;
  registerDialects(registry);
  state->context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  MLIRContext &context = *state->context;
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([warn = state->options.warn](Diagnostic &diagnostic) {
    if (warn && diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      warn({diagnostic.str()});
  });

  ImportOptions import{.inputShapes = state->options.exampleShapes,
                       .entry = state->options.compile.entry,
                       .parameters = state->options.compile.parameters};
  state->build = [file = absolute(path), &context, import](const Shapes &shapes) {
    ImportOptions sized = import;
    sized.inputShapes = shapes;
    return importModel(file, context, sized);
  };
  Result<OwningOpRef<ModuleOp>> example = importAtAnySize(path, context, import, 1);
  if (!example.ok()) {
    Error error = example.error();
    if (error.code == ErrorCode::OpenInputSize)
      error.remedy = "set RunnerOptions::exampleShapes";
    return error;
  }
  KERF_LET(signature, embed::Signature::of(**example));
  if (example->get()->hasAttr(attr::conventions) && signature.shapes.contains("input_ids"))
    signature.allowTokenInputs();
  state->signature = std::move(signature);
  return Runner(std::move(state));
}

Result<Runner> Runner::create(ModuleOp model, RunnerOptions options) {
  auto own = std::make_shared<OwningOpRef<ModuleOp>>(model ? model.clone() : nullptr);
  return create(
      [own](const Shapes &) -> Result<OwningOpRef<ModuleOp>> {
        return OwningOpRef<ModuleOp>(*own ? (*own)->clone() : nullptr);
      },
      std::move(options));
}

Result<Runner> Runner::create(ModelBuilder build, RunnerOptions options) {
  KERF_TRY(checkOptions(options));
  if (!build)
    return Error{"there is no function to build the model"};
  auto state = std::make_unique<State>(std::move(options));
  state->build = std::move(build);
  const auto lock = lockCallersContext();
  KERF_LET(example, state->build(state->options.exampleShapes));
  KERF_LET(signature, embed::Signature::of(example.get()));
  state->signature = std::move(signature);
  return Runner(std::move(state));
}

Runner::Runner(std::unique_ptr<State> state) : state(std::move(state)) {}
Runner::Runner(Runner &&) noexcept = default;
Runner &Runner::operator=(Runner &&) noexcept = default;
Runner::~Runner() = default;

Result<rt::HostTensors> Runner::call(const rt::TensorViews &inputs) {
  KERF_LET(shapes, state->signature.shapesOf(inputs));
  const std::lock_guard lock(state->mutex);
  KERF_LET(compiled, state->programFor(shapes));
  const rt::Monitor monitor(state->options.profiler, state->options.statistics);
  if (state->numCalls == 0)
    KERF_TRY(monitor.begin(compiled->executable.program, /*isLeader=*/true, /*appends=*/false));
  return state->ranks.run(compiled->executable.program, compiled->executable.kernels, inputs,
                          monitor, state->numCalls++);
}

Result<rt::HostTensor> Runner::call(const rt::TensorView &input) {
  if (inputNames().size() != 1 || outputNames().empty())
    return Error{outputNames().empty() ? "the model has no output"
                                       : "the model takes " + std::to_string(inputNames().size()) +
                                             " inputs, not one",
                 inputNames().empty() ? "call it with no tensors"
                                      : "call it with " + quoteAll(inputNames()) + " by name"};
  KERF_LET(outputs, call(rt::TensorViews{{inputNames()[0], input}}));
  return std::move(outputs.at(outputNames()[0]));
}

Result<Report> Runner::prepare(const Shapes &shapes) {
  KERF_TRY(state->signature.checkForm(shapes));
  const std::lock_guard lock(state->mutex);
  KERF_LET(compiled, state->programFor(shapes));
  return compiled->report;
}

const std::vector<std::string> &Runner::inputNames() const { return state->signature.inputs; }
const std::vector<std::string> &Runner::outputNames() const { return state->signature.outputs; }

int64_t Runner::numCompiles() const {
  const std::lock_guard lock(state->mutex);
  return state->numCompiles;
}

std::vector<rt::ParameterBuffer> Runner::buffersOf(const std::string &parameter) const {
  const std::lock_guard lock(state->mutex);
  return state->ranks.buffersOf(parameter);
}

int64_t Runner::parameterBytesLoaded() const {
  const std::lock_guard lock(state->mutex);
  return state->ranks.bytesLoaded();
}

} // namespace kerf
