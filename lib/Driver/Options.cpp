#include "Options.h"

#include "kerf/Layout/Schedule.h"
#include "kerf/Plan/Cluster.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Wording.h"

namespace kerf::driver {

static Status setPattern(std::string &field, const Given &given) {
  if (!given.value.is_string() || given.value.get<std::string>().empty())
    return expected(given, "a pattern for whole names");
  field = given.value.get<std::string>();
  return {};
}

static Status setDropout(Options &options, const Given &given) {
  std::string choice;
  if (!given.value.is_boolean())
    KERF_TRY(setChoice(choice, given, {"on", "off", "model"}));
  options.import.dropout = choice == "on" || given.value == true;
  if (choice == "model")
    options.import.dropout.reset();
  return {};
}

/// An empty pattern undoes that of a config or a checkpoint.
static Status setOrClearPattern(std::string &field, const Given &given) {
  field.clear();
  const bool clears = given.value.is_string() && given.value.get<std::string>().empty();
  return clears ? Status() : setPattern(field, given);
}

static Status setBackendOption(Options &options, const Given &given) {
  const Error wrong =
      expected(given, given.isFlag ? "KEY=VALUE" : R"(an object such as {"key": "value"})");
  auto &all = options.compile.backendOptions;
  if (given.value.is_object()) {
    for (const auto &[key, value] : given.value.items()) {
      if (value.is_structured() || value.is_null())
        return wrong;
      all[key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
    return {};
  }
  for (const OrderedJson &entry : given.value) {
    const std::string text = entry.is_string() ? entry.get<std::string>() : "";
    auto [key, value] = StringRef(text).split('=');
    if (key.empty() || key.size() == text.size())
      return wrong;
    all[key.str()] = value.str();
  }
  return {};
}

static Status setRoles(Options &options, const Given &given) {
  options.roles.clear();
  for (StringRef entry : llvm::split(given.value.get_ref<const std::string &>(), ',')) {
    auto [axis, role] = entry.split('=');
    if (role.empty() || !options.roles.try_emplace(axis.trim().str(), role.trim()).second)
      return expected(given, "one role for each axis, such as x=dp,y=tp");
  }
  return {};
}

static Status setSchedule(Options &options, const Given &given) {
  if (!given.value.is_string())
    return expected(given, "the name of a schedule, or the path of a JSON file");
  const std::string text = given.value.get<std::string>();
  if (Schedule::isFile(text))
    return setPath(options.compile.schedule, given);
  if (Result<Schedule> known = Schedule::named(text, 1, 1, 1); !known.ok())
    return Error{given.subject + ": " + known.error().message, known.error().remedy};
  options.compile.schedule = text;
  return {};
}

static Status setCluster(Options &options, const Given &given) {
  if (!given.value.is_string())
    return expected(given, "the name of a cluster, or the path of a JSON file");
  const std::string text = given.value.get<std::string>();
  if (Cluster::isFile(text))
    return setPath(options.cluster, given);
  if (Result<Cluster> known = Cluster::find(text); !known.ok())
    return Error{given.subject + ": " + known.error().message, known.error().remedy};
  options.cluster = text;
  return {};
}

static Status setSplitPoints(Options &options, const Given &given) {
  const Error wrong = expected(given, "module paths, such as model.layers.8,model.layers.16");
  std::vector<std::string> paths;
  if (given.value.is_string())
    for (StringRef path : llvm::split(given.value.get_ref<const std::string &>(), ','))
      paths.push_back(path.trim().str());
  else if (given.value.is_array())
    for (const OrderedJson &path : given.value)
      paths.push_back(path.is_string() ? path.get<std::string>() : "");
  else
    return wrong;
  if (llvm::is_contained(paths, ""))
    return wrong;
  options.compile.splitPoints = std::move(paths);
  return {};
}

/// A config's value as it would be typed after a flag.
static std::string asTyped(const OrderedJson &value) {
  if (std::string list = value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
      value.is_array())
    return list.substr(1, list.size() - 2);
  if (double real = value.is_number_float() ? value.get<double>() : NAN;
      real == std::floor(real) && std::abs(real) < 0x1p53)
    return std::to_string(static_cast<int64_t>(real));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// `own`, and then the options of `scope` that an emitted executable takes too.
static std::vector<Option> withRunOptions(rt::RunOption::Scope scope, std::vector<Option> own) {
  for (const rt::RunOption &option : rt::runOptions())
    if (option.scope == scope)
      own.push_back(
          {option.flag, option.placeholder, option.help, [&option](Options &o, const Given &g) {
             return option.set(o.run, asTyped(g.value), g.subject);
           }});
  return own;
}

static Result<Mesh> toMesh(const OrderedJson &value) {
  if (value.is_string())
    return Mesh::parse(value.get<std::string>());
  Mesh mesh;
  for (const auto &[name, size] : value.items()) {
    KERF_LET(number, toInteger({size, false, "mesh axis " + quote(name)}, 1, Mesh::maxRanks));
    KERF_TRY(mesh.addAxis(name, number));
  }
  return mesh;
}

static Status setMesh(Options &options, const Given &given) {
  if (!given.value.is_string() && !given.value.is_object())
    return expected(given, R"(an object such as {"dp": 2, "tp": 4})");
  Result<Mesh> mesh = toMesh(given.value);
  if (!mesh.ok())
    return Error{given.subject + ": " + mesh.error().message, mesh.error().remedy};
  options.compile.mesh = *mesh;
  return {};
}

std::string Option::key() const {
  std::string name = flag.ltrim('-').str();
  std::ranges::replace(name, '-', '_');
  return name;
}

Status Option::apply(Options &options, const Given &given) const {
  KERF_TRY(set(options, given));
  if (!findKey(key()))
    return {};
  OrderedJson &kept = options.given[key()] = given.value;
  if (int64_t number = 0; kept.is_string() && placeholder == "N" &&
                          !StringRef(kept.get<std::string>()).getAsInteger(10, number))
    kept = number;
  return {};
}

ArrayRef<Option> sharedOptions() {
  constexpr int64_t maxSize = int64_t(1) << 31, maxThreads = 1024, maxMicrobatches = 1 << 16;
  const std::initializer_list<Option> own = {
      {"--mesh", "AXES",
       "Named axes, outermost first, such as dp=2,tp=4 (one rank). dp splits the batch, fsdp also "
       "the stored weights, tp the weights of every matmul, and pp the layers. Any other name "
       "means what the layout map says",
       setMesh},
      {"--layout-map", "FILE",
       R"(JSON from name or pattern to layout, such as {".*fc1.weight": ["model", null]})",
       [](Options &o, const Given &g) { return setPath(o.compile.layoutMap, g); }},
      {"--backend", "NAME", "The parallel policy: default, nanotron, or a plugin's (default)",
       [](Options &o, const Given &g) {
         if (!g.value.is_string())
           return Status(expected(g, "the name of a backend"));
         o.compile.backend = g.value.get<std::string>();
         return Status();
       }},
      {"--backend-option", "KEY=VALUE", "An option of the backend. May be given several times",
       setBackendOption},
      {"--sequence-parallel", "", "Between tp layers, split activations on the sequence",
       [](Options &o, const Given &g) { return setSwitch(o.compile.sequenceParallel, g); }},
      {"--microbatches", "N",
       "Work through the batch in N parts, in a pipeline or in training (the size of pp, or 1)",
       [](Options &o, const Given &g) {
         return setInteger(o.compile.microbatches, g, 1, maxMicrobatches);
       }},
      {"--schedule", "NAME",
       "Of a pipeline: gpipe, 1f1b, interleaved, zero-bubble, or a FILE.json with a table (1f1b)",
       setSchedule},
      {"--split-points", "A,B", "Module paths that each begin a stage (balanced by cost)",
       setSplitPoints},
      {"--stages-per-rank", "N", "Of a pipeline (2 if it is interleaved, and otherwise 1)",
       [](Options &o, const Given &g) {
         return setInteger(o.compile.stagesPerRank, g, 1, Schedule::maxStages);
       }},
      {"--precision", "TYPE", "f32, bf16 with f32 accumulation, or model for its own (model)",
       [](Options &o, const Given &g) -> Status {
         KERF_TRY(setChoice(o.compile.precision, g, {"f32", "bf16", "model"}));
         if (o.compile.precision == "model")
           o.compile.precision.clear();
         return {};
       }},
      {"--batch-size", "N", "The global batch size, where the model leaves it open (the inputs')",
       [](Options &o, const Given &g) { return setInteger(o.import.batchSize, g, 1, maxSize); }},
      {"--seq-len", "N", "The sequence length, where the model leaves it open (the inputs')",
       [](Options &o, const Given &g) { return setInteger(o.import.seqLen, g, 1, maxSize); }},
      {"--cluster", "NAME", "What to estimate for: a100, h100, h200, or a FILE.json (h100)",
       setCluster},
      {"--auto", "",
       "Search for the mesh and the options with the fastest estimated step that fits. Axes and "
       "options that you give stay as they are",
       [](Options &o, const Given &g) { return setSwitch(o.searches, g); }},
      {"--devices", "N", "With --auto: how many to use",
       [](Options &o, const Given &g) { return setInteger(o.devices, g, 1, Mesh::maxRanks); }},
      {"--max-memory", "SIZE", "Fail if a rank needs more, such as 70GiB. --auto keeps below it",
       [](Options &o, const Given &g) { return setBytes(o.maxMemory, g); }},
      {"--max-bytes-sent", "SIZE", "Fail if a rank sends more in a step",
       [](Options &o, const Given &g) { return setBytes(o.maxBytesSent, g); }},
      {"--stats-modules", "PATTERN",
       "Have each step describe the inputs, outputs, weights and gradients of the modules whose "
       "whole path matches, for --stats (all, if that is given)",
       [](Options &o, const Given &g) { return setPattern(o.compile.statsModules, g); }},
      {"--stop-on-nan", "", "Fail at a NaN in a result, and name the first op that gave one",
       [](Options &o, const Given &g) { return setSwitch(o.compile.stopOnNan, g); }},
      {"--target", "NAME", "Where to run: cpu, with a thread for each rank, or cuda (cpu)",
       [](Options &o, const Given &g) { return setChoice(o.target, g, {"cpu", "cuda"}); }},
      {"--emulate", "", "With --target cuda: run the emitted CUDA on the host, with no GPU",
       [](Options &o, const Given &g) { return setSwitch(o.emulate, g); }},
      {"--threads", "N", "CPU threads for each rank (the cores, shared out)",
       [](Options &o, const Given &g) { return setInteger(o.run.threads, g, 1, maxThreads); }},
  };
  static const auto options = withRunOptions(rt::RunOption::Scope::AnyRun, own);
  return options;
}

ArrayRef<Option> trainingOptions() {
  const std::initializer_list<Option> own = {
      {"--recompute", "MODE",
       "Compute activations again in the backward pass: none, selective or full (none)",
       [](Options &o, const Given &g) {
         return setChoice(o.compile.recompute, g, {"none", "selective", "full"});
       }},
      {"--reshard-after-forward", "WHEN",
       "Whether fsdp gathers a block again for the backward pass: always, never or auto (auto)",
       [](Options &o, const Given &g) {
         return setChoice(o.compile.reshardAfterForward, g, {"always", "never", "auto"});
       }},
      {"--freeze", "PATTERN", "Do not train the parameters whose whole name matches",
       [](Options &o, const Given &g) { return setOrClearPattern(o.compile.freeze, g); }},
      {"--no-decay", "PATTERN", "Do not decay the parameters whose whole name matches",
       [](Options &o, const Given &g) { return setOrClearPattern(o.compile.noDecay, g); }},
      {"--dropout", "WHEN",
       "Drop at the model's rates: on, off, or model for as it was exported or configured (model)",
       setDropout},
  };
  static const auto options = withRunOptions(rt::RunOption::Scope::Training, own);
  return options;
}

ArrayRef<Option> commandOptions() {
  constexpr int64_t maxRepeat = 1'000'000;
  const std::initializer_list<Option> own = {
      {"--config", "FILE",
       R"(JSON that sets options, such as {"mesh": {"tp": 2}, "precision": "bf16"}. Flags win)",
       [](Options &o, const Given &g) { return setPath(o.config, g); }},
      // Not a config key: opening a config must not run code.
      {"--backend-plugin", "FILE",
       "A shared library with more backends. May be given several times",
       [](Options &o, const Given &g) { return setPath(o.backendPlugins.emplace_back(), g); }},
      {"-o", "PATH", "Where to write",
       [](Options &o, const Given &g) { return setPath(o.output, g); }},
      {"--train", "", "A training step, in place of a forward pass",
       [](Options &o, const Given &g) { return setSwitch(o.compile.train, g); }},
      {"--roles", "AXIS=ROLE,...",
       "Which of dp, fsdp and tp each axis acts as (batch and data as dp, model and tensor as tp; "
       "otherwise the first of two as dp and the last as tp)",
       setRoles},
      {"--json", "", "Print JSON in place of the tables",
       [](Options &o, const Given &g) { return setSwitch(o.json, g); }},
      {"--html", "FILE", "Also write the plan as a page with pictures",
       [](Options &o, const Given &g) { return setPath(o.html, g); }},
      {"--inputs", "FILE", "Safetensors, under the model's own names",
       [](Options &o, const Given &g) { return setPath(o.run.inputs, g); }},
      {"--outputs", "FILE", "Where to write the outputs, as safetensors",
       [](Options &o, const Given &g) { return setPath(o.run.outputs, g); }},
      {"--weights", "FILE", "A .safetensors or .pt2 file (the model's own)",
       [](Options &o, const Given &g) { return setPath(o.run.weights, g); }},
      {"--model", "MODEL", "The model that was trained, for what an older checkpoint lacks",
       [](Options &o, const Given &g) { return setPath(o.run.model, g); }},
      {"--report", "FILE", "Where to write the plan and what the run measured, as JSON",
       [](Options &o, const Given &g) { return setPath(o.report, g); }},
      {"--repeat", "N", "Run N times, to time the later steps (1)",
       [](Options &o, const Given &g) { return setInteger(o.run.repeat, g, 1, maxRepeat); }},
  };
  static const auto options = withRunOptions(
      rt::RunOption::Scope::Watching, withRunOptions(rt::RunOption::Scope::OneTraining, own));
  return options;
}

const Option *findKey(const std::string &key) {
  for (const Option &option : llvm::concat<const Option>(sharedOptions(), trainingOptions()))
    if (option.key() == key)
      return &option;
  return nullptr;
}

} // namespace kerf::driver
