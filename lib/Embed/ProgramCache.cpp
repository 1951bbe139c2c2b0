// Left alone, the solver and the balancer of stages could choose otherwise for another shape. So
// the first compile that reads a shared parameter settles its layout, and the first of all the
// stages.

#include "ProgramCache.h"

#include "Calls.h"
#include "kerf/Dialect/Conventions.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/Program.h"

#include "llvm/ADT/StringSet.h"

namespace kerf::embed {

using Compiled = ProgramCache::Compiled;
using Shapes = Runner::Shapes;

std::unique_lock<std::recursive_mutex> lockCallersContext(bool isCallers) {
  static std::recursive_mutex mutex;
  return isCallers ? std::unique_lock(mutex) : std::unique_lock<std::recursive_mutex>();
}

bool ProgramCache::sharesWeights() const {
  const KerfPlacement &placement = options.placement;
  return target == Target::Cpu && !options.compile.train && !options.compile.decode &&
         !placement.mpi && !placement.nccl && !placement.broadcast;
}

Result<Compiled> ProgramCache::compile(const Shapes &shapes, ModuleOp model, CompileOptions given) {
  Compiled compiled{shapes};
  if (auto own = model->getAttrOfType<StringAttr>(attr::weights))
    compiled.weights = own.str();
  OwningOpRef<ModuleOp> copy = model.clone();
  PlanHooks hooks{.warn = options.warn};
  if (sharesWeights()) {
    hooks.prepared = [&](func::FuncOp main) { pinParameterLayouts(main, layouts); };
    hooks.resharded = [&](func::FuncOp main) { compiled.layouts = readParameterLayouts(main); };
  }
  KERF_TRY(planProgram(copy, given, origin, compiled.report, hooks));
  if (options.profiler)
    KERF_TRY(annotateProgram(*copy));
  if (!sharesWeights()) {
    KERF_LET(program, buildProgram(*copy));
    KERF_LET(executable, Executable::build(*copy, target, options.placement, origin.path));
    compiled.program = std::make_shared<rt::Program>(std::move(program));
    compiled.executable = std::move(executable);
    return compiled;
  }
  KERF_LET(own, compileForCpu(*copy));
  // Which weights are joined depends on the shapes, and the loaded ones never move.
  if (!model->hasAttr(attr::parametersApart) && ranks.wantsOtherNeighbours(own.program)) {
    model->setAttr(attr::parametersApart, UnitAttr::get(model.getContext()));
    return compile(shapes, model, given);
  }
  compiled.program = std::make_shared<rt::Program>(std::move(own.program));
  compiled.executable.code =
      rt::CpuCode{compiled.program, std::move(own.kernels), std::move(own.code)};
  return compiled;
}

Result<Compiled> ProgramCache::compileFor(const Shapes &shapes) {
  const auto lock = lockCallersContext(!context);
  KERF_LET(model, build(shapes));
  KERF_LET(own, Signature::of(model.get()));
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
        compiled.ok() && !ranks.findConflict(*compiled->program))
      return compiled;
  }
  KERF_LET(compiled, compile(shapes, *model, options.compile));
  if (std::optional<std::string> name = ranks.findConflict(*compiled.program))
    return Error{"these shapes need " + quote(*name) +
                     " in another form or on other ranks than the earlier ones did",
                 std::string(splitPoints.empty() ? "" : "set CompileOptions::splitPoints, or ") +
                     "use another Runner for them: one never holds a parameter in two forms"};
  return std::move(compiled);
}

static Error lacksWeights() {
  return {"the model has parameters, but comes with no weights",
          "set RunnerOptions::weights or RunnerOptions::parameters"};
}

Result<rt::TensorFile> ProgramCache::openWeights(const Compiled &compiled) const {
  const rt::Program &program = *compiled.program;
  const std::string &own = compiled.weights;
  if (!options.parameters.empty())
    return rt::completeWeights(rt::asTensorFile(options.parameters, "RunnerOptions::parameters"),
                               program.bindings, own);
  if (options.weights.empty() && own.empty())
    return lacksWeights();
  return rt::openWeights(options.weights.empty() ? own : options.weights, program.bindings, own);
}

Status ProgramCache::adopt(Compiled &compiled) {
  KERF_TRY(ranks.adopt(*compiled.program, [&] { return openWeights(compiled); }));
  compiled.instance = rt::createInArenas(*std::get_if<rt::CpuCode>(&compiled.executable.code),
                                         ranks.arenas(), options.threads);
  llvm::StringSet<> settled;
  for (const ParameterLayout &layout : layouts)
    settled.insert(layout.name);
  for (ParameterLayout &layout : std::exchange(compiled.layouts, {}))
    if (!settled.contains(layout.name))
      layouts.push_back(std::move(layout));
  if (numCompiles == 0 && compiled.report.pipeline)
    splitPoints = compiled.report.pipeline->splitPoints;
  return {};
}

Status ProgramCache::instantiate(Compiled &compiled) {
  for (Compiled &other : programs)
    other.instance.reset();
  KerfPlacement placement = options.placement;
  if (options.threads > 0)
    placement.threads = int32_t(std::min<int64_t>(options.threads, INT32_MAX));
  KERF_LET(handle, compiled.executable.create(placement));
  KerfInstance *instance = handle.get();
  for (const auto &[key, value] : options.settings)
    KERF_TRY(rt::statusOf(kerfInstanceSet(instance, key.c_str(), value.c_str())));
  if (!options.weights.empty())
    KERF_TRY(rt::statusOf(kerfInstanceSet(instance, "weights", options.weights.c_str())));

  if (!options.resume.empty()) {
    KERF_TRY(rt::statusOf(kerfInstanceResume(instance, options.resume.c_str())));
  } else if (!options.parameters.empty()) {
    KERF_LET(weights, openWeights(compiled));
    KERF_TRY(writeWeights(instance, compiled.program->bindings, weights));
  } else if (const KerfError *error = kerfInstanceLoad(instance, nullptr)) {
    return options.weights.empty() && compiled.weights.empty() && !options.compile.train
               ? lacksWeights()
               : rt::statusOf(error);
  }
  compiled.instance = std::move(handle);
  return {};
}

Result<Compiled *> ProgramCache::select(const Shapes &shapes) {
  auto known = std::ranges::find(programs, shapes, &Compiled::shapes);
  if (known != programs.end() && known == programs.begin() && known->instance)
    return &*known;
  if (!sharesWeights() && !programs.empty() &&
      (mayBeChanged || options.compile.train || options.compile.decode))
    return Error{"the inputs have other shapes than before, and a new program would lose the "
                 "weights and the state of this one",
                 "pad them to the first shapes, or use another Runner"};

  if (known == programs.end()) {
    KERF_LET(compiled, compileFor(shapes));
    KERF_TRY(sharesWeights() ? adopt(compiled) : instantiate(compiled));
    ++numCompiles;
    if (programs.size() == options.maxPrograms)
      programs.pop_back();
    return &programs.emplace_front(std::move(compiled));
  }
  if (sharesWeights())
    known->instance->instance->takeOverArenas();
  else
    KERF_TRY(instantiate(*known));
  programs.splice(programs.begin(), programs, known);
  return &*known;
}

Result<Compiled *> ProgramCache::current() {
  if (programs.empty())
    return Error{"nothing has been compiled yet", "call Runner::prepare with the inputs' shapes"};
  return select(programs.front().shapes);
}

} // namespace kerf::embed
