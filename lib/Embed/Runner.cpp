#include "kerf/Embed/Runner.h"

#include "Calls.h"
#include "ProgramCache.h"
#include "kerf/Dialect/Conventions.h"
#include "kerf/Embed/Recipe.h"
#include "kerf/Import/AnySize.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FileSystem.h"

namespace kerf {

/// The process may change its folder between calls.
static std::string absolute(const std::string &path) {
  SmallString<128> whole(path);
  return path.empty() || llvm::sys::fs::make_absolute(whole) ? path : std::string(whole);
}

struct Runner::State : embed::ProgramCache {
  State(RunnerOptions given, embed::Target target) : ProgramCache(std::move(given), target) {
    for (std::string *path :
         {&options.weights, &options.resume, &options.statistics.file, &options.compile.layoutMap})
      *path = absolute(*path);
    if (Schedule::isFile(options.compile.schedule))
      options.compile.schedule = absolute(options.compile.schedule);
  }

  Result<Compiled *> programFor(rt::TensorViews inputs) {
    if (options.compile.decode)
      return current();
    // The compiler adds this input itself, unless the loss is the model's own.
    if (options.compile.train && !signature.shapes.contains("labels"))
      inputs.erase("labels");
    KERF_LET(shapes, signature.shapesOf(inputs));
    return select(shapes);
  }

  /// Calls `use` with the current instance, in its turn.
  template <typename Use>
  std::invoke_result_t<Use, KerfInstance *> withInstance(Use use) {
    const std::lock_guard lock(mutex);
    KERF_LET(compiled, current());
    return use(compiled->instance.get());
  }

  std::mutex mutex;
  int64_t numSteps = 0;
};

static Result<embed::Target> checkOptions(const RunnerOptions &options) {
  KERF_LET(target, embed::findTarget(options.target));
  if (target != embed::Target::Cpu && (options.profiler || !options.statistics.file.empty()))
    return Error{"a Runner's profiler and statistics are for the CPU",
                 "leave them out, or use 'kerf profile --target cuda'"};
  if (!options.compile.train && (!options.settings.empty() || !options.resume.empty()))
    return Error{"RunnerOptions::settings and RunnerOptions::resume are for training",
                 "set CompileOptions::train"};
  if (!options.resume.empty() && !options.parameters.empty())
    return Error{"the weights are given both as a checkpoint and in memory",
                 "set only one of RunnerOptions::resume and RunnerOptions::parameters"};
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
  return target;
}

Result<Runner> Runner::load(const std::string &path, RunnerOptions options) {
  KERF_LET(target, checkOptions(options));
  auto state = std::make_unique<State>(std::move(options), target);
  state->context = embed::makeContext(state->options.warn);
  MLIRContext &context = *state->context;

  ImportOptions import =
      embed::importFor(state->options.compile, {.inputShapes = state->options.exampleShapes});
  state->origin = {absolute(path), import};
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
  KERF_LET(target, checkOptions(options));
  if (!build)
    return Error{"there is no function to build the model"};
  auto state = std::make_unique<State>(std::move(options), target);
  state->build = std::move(build);
  const auto lock = embed::lockCallersContext();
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
  return callEntry("main", inputs);
}

Result<rt::HostTensors> Runner::callEntry(const std::string &entry, const rt::TensorViews &inputs) {
  const std::lock_guard lock(state->mutex);
  KERF_LET(compiled, state->programFor(inputs));
  const RunnerOptions &options = state->options;
  if (state->target == embed::Target::Cpu && (entry == "main" || entry.empty())) {
    rt::Instance &own = *compiled->instance->instance;
    own.monitor = {options.profiler, options.statistics};
    if (state->numSteps == 0)
      KERF_TRY(own.monitor.begin(*own.program, /*isLeader=*/own.ranks->first == 0,
                                 /*appends=*/!options.resume.empty()));
    own.mainRuns = state->numSteps++;
  }
  return embed::callEntry(compiled->instance.get(), entry, inputs,
                          /*mayIgnore=*/!options.compile.decode);
}

Result<rt::HostTensor> Runner::call(const rt::TensorView &input) {
  if (state->options.compile.train || state->options.compile.decode)
    return Error{"a call with one tensor is for a forward pass", "give the inputs by name"};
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
  KERF_LET(compiled, state->select(shapes));
  return compiled->report;
}

Status Runner::set(const std::string &key, const std::string &value) {
  return state->withInstance([&](KerfInstance *own) {
    return rt::statusOf(kerfInstanceSet(own, key.c_str(), value.c_str()));
  });
}

Result<rt::HostTensor> Runner::read(const std::string &name) {
  return state->withInstance([&](KerfInstance *own) { return embed::readTensor(own, name); });
}

Status Runner::write(const std::string &name, const rt::TensorView &values) {
  return state->withInstance([&](KerfInstance *own) -> Status {
    KERF_TRY(embed::writeTensor(own, name, values));
    state->mayBeChanged = true;
    return {};
  });
}

Status Runner::save(const std::string &folder) {
  return state->withInstance(
      [&](KerfInstance *own) { return rt::statusOf(kerfInstanceSave(own, folder.c_str())); });
}

Result<KerfInstance *> Runner::instance() {
  return state->withInstance([&](KerfInstance *own) -> Result<KerfInstance *> {
    state->mayBeChanged = true;
    return own;
  });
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
