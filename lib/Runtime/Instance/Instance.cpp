// An instance's options, where its weights come from and go to, and its runs.

#include "kerf/Runtime/Instance.h"

#include "../InputChanges.h"
#include "../Sources.h"
#include "../Transfer.h"
#include "CallerTraining.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/ReadFiles.h"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace kerf::rt {
namespace {

/// The rows that mean something when the caller brings the data and runs the loop.
OptionTable settableRows(RunRequest &request) {
  static const std::set<std::string> others = {"--seed",
                                               "--weights",
                                               "--model",
                                               "--steps",
                                               "--overwrite",
                                               "--model-config",
                                               "--allow-model-change",
                                               "--allow-copied-labels"};
  OptionTable table = optionRows(request);
  std::erase_if(table, [](const Option &option) {
    return option.has(Option::Recorded) ? option.is("--eos-token") : !others.contains(option.flag);
  });
  return table;
}

Status setOption(RunRequest &request, const std::string &key, const std::string &value,
                 bool trains) {
  const OptionTable table = settableRows(request);
  std::vector<std::string> keys;
  for (const Option &option : table)
    if (trains || option.scope == Option::OneRun || option.is("--model-config"))
      keys.push_back(option.key());
  const Option *option = findKey(table, key);
  if (!option)
    return Error{"an instance has no option " + quote(key), suggestName(key, keys, "options")};
  if (std::ranges::count(keys, key) == 0)
    return Error{"option " + quote(key) + " is for training, but this program does not train",
                 key == "seed" ? "to seed a sampler, write the state 'random_key'"
                               : "compile it with --train"};
  // The process may change its folder before the path is used.
  std::error_code ignored;
  return option->field.set(
      {value, "option " + quote(key), std::filesystem::current_path(ignored).string()});
}

Status checkCheckpointCall(const Program &program, const std::string &folder) {
  if (!program.trains)
    return Error{"only a training program has checkpoints",
                 "compile it with --train, or move tensors with kerfInstanceRead and "
                 "kerfInstanceWrite"};
  return folder.empty() ? Error{"the checkpoint's folder has no name", "give its path"} : Status();
}

/// The files that a load reads. All are opened and checked before any buffer is written.
struct Sources {
  Status open(const Program &program, const RunRequest &from, const Training *training) {
    for (const Binding &binding : program.bindings) {
      if (binding.role != Role::Parameter || (training && training->supplies(binding)))
        continue;
      if (const StoredTensor *kept = training ? training->keptBuffer(binding) : nullptr) {
        KERF_TRY(checkFits(binding, *kept, "the checkpoint's buffer " + quote(binding.name)));
        tensors.emplace_back(&binding, *kept);
        continue;
      }
      if (!file) {
        KERF_LET(opened, openWeights(from.weights, program.bindings, from.model, program.trains));
        file = std::move(opened);
      }
      Result<StoredTensor> tensor = findMatchingTensor(*file, binding);
      if (!tensor.ok() && from.weights.empty())
        return Error{tensor.error().message,
                     "give kerfInstanceLoad the weights' file, or set the option 'weights'"};
      KERF_TRY(tensor);
      tensors.emplace_back(&binding, std::move(*tensor));
    }
    return {};
  }

  std::optional<TensorFile> file;
  std::vector<std::pair<const Binding *, StoredTensor>> tensors;
};

} // namespace

Instance::Instance(std::shared_ptr<const Program> compiled, std::unique_ptr<Ranks> ranks)
    : program(std::move(compiled)), ranks(std::move(ranks)) {
  for (size_t entry = 0; entry <= program->entries.size(); ++entry)
    listTensors(program->entry(entry));
}

Instance::~Instance() = default;

Status Instance::start() {
  return together({}, [&](int64_t rank, Device &device) -> Status {
    KERF_TRY(device.allocateArena(program->partOf(rank).arenaBytes));
    return device.beginSteps();
  });
}

void Instance::takeOverArenas() {
  hasStarted = true;
  constantsOf = resultsOf = std::nullopt;
}

Status Instance::set(const std::string &key, const std::string &value) {
  RunRequest changed = request;
  KERF_TRY(setOption(changed, key, value, program->trains));
  request = std::move(changed);
  return training ? setOption(training->options, key, value, /*trains=*/true) : Status();
}

int64_t Instance::countSteps() const { return training ? training->steps : 0; }

Status Instance::restart(const RunRequest &from, bool isBlank) {
  std::unique_ptr<CallerTraining> next;
  Sources sources;
  const Status opened = [&]() -> Status {
    KERF_TRY(isBlank ? Status() : checkWeightsAreOwn(from));
    if (program->trains) {
      KERF_LET(own, CallerTraining::open(*program, from, isBlank));
      next = std::move(own);
    }
    return isBlank ? Status() : sources.open(*program, from, next ? &next->origin() : nullptr);
  }();
  KERF_TRY(together(opened, [](int64_t, Device &) { return Status(); }));

  hasStarted = true;
  resultsOf.reset();
  spoilage = Error{"the last load failed part of the way", "load or resume again"};
  const Status loaded = together({}, [&](int64_t rank, Device &device) -> Status {
    for (const auto &[binding, tensor] : sources.tensors)
      KERF_TRY(loadShard(*binding, rank, tensor, device));
    if (next)
      KERF_TRY(next->origin().load(rank, device));
    for (const Binding &binding : program->bindings)
      if (!next && (binding.role == Role::State || binding.role == Role::Setting) &&
          holds(binding, rank) && bufferBytes(binding) > 0)
        KERF_TRY(device.clear(binding.offset, bufferBytes(binding)));
    return checkMappedFilesAreWhole();
  });
  if (!loaded.ok())
    return Error{loaded.error().message + "; the instance's earlier weights are lost",
                 loaded.error().remedy};
  training = std::move(next);
  if (training)
    training->closeOrigin();
  spoilage.reset();
  written.clear();
  unloaded.clear();
  for (const Binding &binding : program->bindings)
    if (isBlank && binding.role == Role::Parameter)
      unloaded.insert(binding.name);
  return {};
}

Status Instance::load(const std::string &weights) {
  RunRequest from = request;
  if (!weights.empty())
    from.weights = weights;
  return restart(from, /*isBlank=*/false);
}

Status Instance::resume(const std::string &folder) {
  KERF_TRY(checkCheckpointCall(*program, folder));
  RunRequest from = request;
  from.train.resume = folder;
  return restart(from, /*isBlank=*/false);
}

Status Instance::checkIsLoaded() const {
  if (spoilage)
    return *spoilage;
  if (unloaded.empty())
    return {};
  return Error{"nothing has been loaded into " +
                   quoteAll(std::vector(unloaded.begin(), unloaded.end())),
               "call kerfInstanceLoad, or give each weight to kerfInstanceWrite"};
}

Status Instance::save(const std::string &folder) {
  KERF_TRY(checkCheckpointCall(*program, folder));
  if (!hasStarted)
    KERF_TRY(restart(request, /*isBlank=*/true));
  KERF_TRY(checkIsLoaded());
  std::map<std::string, StoredTensor> buffers;
  for (const std::string &name : written) {
    const Binding &binding = find(0, name)->front();
    if (binding.initial != Initial::None)
      continue;
    const int64_t bytes = *denseBytes(binding.dtype, binding.shape);
    StoredTensor values{binding.dtype, binding.shape, rowMajorStrides(binding.shape)};
    values.owned.reset(new char[bytes]);
    values.data = values.owned.get();
    KERF_TRY(read(name, {values.owned.get(), size_t(bytes)}));
    buffers[name] = values;
    for (const std::string &alias : binding.aliases)
      buffers[alias] = values;
  }
  KERF_TRY(together(training->prepareSave(folder, !written.empty(), buffers),
                    [&](int64_t rank, Device &device) { return training->save(rank, device); }));
  training->countSave();
  return {};
}

/// `kerf train` shifts a collator's labels. Here that would change what the caller's buffer means
/// with where it lies, since those on a device are never seen.
Status Instance::checkLabels(const Transfers &inputs) {
  if (hasCheckedLabels || !training || hasOwnLoss(*program) ||
      training->options.train.allowCopiedLabels)
    return {};
  TensorFile batch{.path = "the batch"};
  std::multiset<const void *> addresses;
  const void *labels = nullptr;
  for (const auto &[tensor, buffer] : inputs) {
    const Binding &input = tensor->front();
    addresses.insert(buffer.memory.data);
    if (input.name == "labels")
      labels = buffer.memory.data;
    if (!buffer.memory.isOnDevice)
      batch.tensors[input.name] = {buffer.dtype, input.shape, rowMajorStrides(input.shape),
                                   static_cast<const char *>(buffer.memory.data)};
  }
  const Result<bool> needShift = judgeInputs(batch, *program, /*allowCopiedLabels=*/false);
  if (needShift.ok() && !*needShift && addresses.count(labels) < 2)
    return {};
  return Error{
      "the 'labels' equal an input, wholly or largely, so the model would learn to copy it",
      "make each label the next token, and the last of a row -100; if copying is meant, "
      "set the option 'allow_copied_labels'"};
}

Status Instance::run(const std::string &name) {
  const std::optional<size_t> found = name.empty() || name == "main" ? 0 : program->findEntry(name);
  if (!found) {
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &KerfEntry::name);
    return Error{"the program has no entry " + quote(name), suggestName(name, names, "entries")};
  }
  const size_t number = *found;
  if (!hasStarted)
    KERF_TRY(restart(request, /*isBlank=*/true));
  const Result<Transfers> inputs = findBound(number, Role::Input),
                          outputs = findBound(number, Role::Output);
  const Status ready = [&]() -> Status {
    KERF_TRY(checkIsLoaded());
    KERF_TRY(inputs);
    KERF_TRY(outputs);
    KERF_TRY(training ? training->checkOptions() : Status());
    KERF_TRY(checkLabels(*inputs));
    return copyFromDevice(*inputs);
  }();

  const Program &entry = program->entry(number);
  const bool hasConstants = std::exchange(constantsOf, std::nullopt) == number;
  resultsOf.reset();
  bool hasStepped = false;
  auto step = [&](int64_t rank, Device &device) -> Status {
    if (!hasConstants)
      KERF_TRY(loadConstants(entry, rank, device));
    KERF_TRY(copyFromHost(*inputs, rank, device));
    if (training && number == 0)
      return training->step(rank, device, monitor, mainRuns);
    if (training)
      KERF_TRY(training->writeSettings(entry, rank, device));
    KERF_TRY(number == 0 ? monitor.step(*program, rank, device, mainRuns, mainRuns + 1)
                         : runEntry(*program, number, rank, device));
    return {};
  };
  const Status status = together(ready, step, &hasStepped);
  mainRuns += hasStepped && number == 0;
  if (!status.ok() && hasStepped && training && number == 0) {
    Error error = status.error();
    const std::string remedy = "load or resume before going on";
    spoilage = Error{"a step that failed has changed the weights: " + error.message, remedy};
    error.remedy += (error.remedy.empty() ? "" : "; ") +
                    std::string("the step has changed the weights, so ") + remedy;
    return error;
  }
  KERF_TRY(status);
  if (training && number == 0)
    training->countStep();
  hasCheckedLabels = true;
  constantsOf = resultsOf = number;
  return copyOut(*outputs);
}

} // namespace kerf::rt
