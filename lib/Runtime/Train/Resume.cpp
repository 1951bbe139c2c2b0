#include "Resume.h"

#include "Hyperparameters.h"
#include "kerf/Runtime/RunOptions.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

namespace kerf::rt {
namespace {

/// Stored for its effect on a decay, and never restored.
constexpr const char *stepsFlag = "--steps";

std::string valueOr(const NamedTexts &texts, const std::string &name,
                    const std::string &absent = "") {
  auto found = texts.find(name);
  return found == texts.end() ? absent : found->second;
}

template <typename Map>
std::set<std::string> namesInEither(const Map &a, const Map &b) {
  std::set<std::string> names;
  for (const Map *map : {&a, &b})
    for (const auto &entry : *map)
      names.insert(entry.first);
  return names;
}

std::string describeChange(const std::string &subject, const std::string &was,
                           const std::string &now) {
  return subject + " was " + was + " and is now " + now;
}

/// A switch is stored as "true".
std::string spellOption(const std::string &value) {
  return value.empty() ? "not given" : value == "true" ? "given" : value;
}

void noteOptions(const NamedTexts &saved, const NamedTexts &current, const TrainRequest &request,
                 std::vector<std::string> &notes) {
  const NamedTexts defaults = optionsOf({}, {});
  std::string kept;
  for (const std::string &flag : namesInEither(saved, current)) {
    // An option that is newer than the checkpoint was at its default.
    const std::string usual = valueOr(defaults, flag);
    const std::string was = spellOption(valueOr(saved, flag, usual));
    const std::string now = spellOption(valueOr(current, flag));
    if (flag == stepsFlag) {
      if (was != now && request.optimizer.schedule != LrSchedule::Constant &&
          !request.optimizer.decaySteps)
        notes.push_back(describeChange(flag, was, now) +
                        ", which moves the end of the decay. --decay-steps would hold it.");
    } else if (was != now) {
      notes.push_back(describeChange(flag, was, now) + ".");
    } else if (now != spellOption(usual)) {
      kept.append(" ").append(flag).append(now == "given" ? "" : " " + now);
    }
  }
  if (!kept.empty())
    notes.push_back("As in the checkpoint:" + kept);
}

/// What another value of a config's key does to trained weights.
enum class Change {
  Harmless, ///< They keep their meaning, so a run may resume.
  Tunable,  ///< The model differs, but it is usual to fine-tune them in it.
  Harmful,
};

/// The first pattern that matches decides. A key that is not known here may do any harm.
Change changeOf(const std::string &key) {
  using enum Change;
  constexpr std::pair<const char *, Change> patterns[] = {{"_name_or_path", Harmless},
                                                          {"transformers_version", Harmless},
                                                          {"use_cache", Harmless},
                                                          {"dtype", Harmless},
                                                          {"torch_dtype", Harmless},
                                                          {"init_std", Harmless},
                                                          {"initializer_range", Harmless},
                                                          {"*drop", Harmless},
                                                          {"*dropout", Harmless},
                                                          {"*dropout_prob", Harmless},
                                                          {"output_router_logits", Harmless},
                                                          {"router_aux_loss_coef", Harmless},
                                                          {"router_jitter_noise", Harmless},
                                                          {"[be]os_token_id", Harmless},
                                                          {"pad_token_id", Harmless},
                                                          {"*_token_id", Tunable},
                                                          {"_*", Tunable},
                                                          {"architectures", Tunable},
                                                          {"pretraining_tp", Tunable},
                                                          {"reorder_and_upcast_attn", Tunable},
                                                          {"rope_*", Tunable},
                                                          {"*max_position_embeddings", Tunable},
                                                          {"n_ctx", Tunable},
                                                          {"n_positions", Tunable},
                                                          {"*sliding_window", Tunable},
                                                          {"layer_types", Tunable},
                                                          {"max_window_layers", Tunable}};
  for (const auto &[pattern, change] : patterns)
    if (fnmatch(pattern, key.c_str(), 0) == 0)
      return change;
  return Harmful;
}

Json parseConfig(const std::string &text) {
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

std::string listSome(const std::vector<std::string> &differences) {
  constexpr size_t mostNamed = 8;
  std::string list;
  for (size_t i = 0; i < std::min(differences.size(), mostNamed); ++i)
    list.append(i == 0 ? "" : "; ").append(differences[i]);
  return list;
}

struct Differences {
  std::vector<std::string> harmful, harmless;
};

Differences compareConfigs(const Json &saved, const Json &current) {
  auto spell = [](const Json &value) {
    return value.is_null() ? "not set" : value.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  std::set<std::string> keys = namesInEither(saved.get_ref<const Json::object_t &>(),
                                             current.get_ref<const Json::object_t &>());
  // The other keys of another architecture would say nothing more.
  if (memberOf(saved, "model_type") != memberOf(current, "model_type"))
    keys = {"model_type"};
  Differences found;
  for (const std::string &key : keys)
    if (const Json &was = memberOf(saved, key.c_str()), &now = memberOf(current, key.c_str());
        was != now)
      (changeOf(key) == Change::Harmless ? found.harmless : found.harmful)
          .push_back(describeChange(quote(key) + " in the config", spell(was), spell(now)));
  return found;
}

Differences compareTraits(const NamedTexts &saved, const NamedTexts &current) {
  auto differs = [&](const std::string &name) {
    return saved.contains(name) && current.contains(name) && saved.at(name) != current.at(name);
  };
  const bool isSameFile =
      saved.contains(trait::file) && current.contains(trait::file) && !differs(trait::file);
  const std::set<std::string> hashes = {trait::file, trait::graph, trait::graphContext,
                                        trait::layers, trait::layersContext};
  Differences found;
  for (const auto &[name, was] : saved)
    if (differs(name) && name.starts_with(trait::buffer))
      found.harmful.push_back("the " + name + " has other values");
    else if (differs(name) && !isSameFile && !hashes.contains(name))
      found.harmful.push_back(describeChange(name, was, current.at(name)));
  if (isSameFile || !found.harmful.empty())
    return found;
  if (!differs(trait::graphContext) && differs(trait::graph))
    found.harmful.emplace_back("its weights may have the same shapes, but its operations differ");
  else if (!differs(trait::layersContext) && differs(trait::layers))
    found.harmful.emplace_back("its weights may have the same shapes, but its layers apply other "
                               "functions or have other heads");
  else if (differs(trait::graphContext))
    found.harmless.emplace_back("its format, its inputs, --dropout or kerf's version differs, so "
                                "its layers were compared, but not each operation");
  return found;
}

Differences compareModels(const Manifest &saved, const NamedTexts &current) {
  const Json was = parseConfig(saved.identity.empty() ? saved.modelConfig
                                                      : valueOr(saved.identity, trait::config));
  const Json now = parseConfig(valueOr(current, trait::config));
  if (!was.is_object() || !now.is_object())
    return compareTraits(saved.identity, current);
  // A config that transformers has saved again spells out defaults, and is still the same model.
  if (const std::string graph = valueOr(current, trait::graph);
      !graph.empty() && graph == valueOr(saved.identity, trait::graph))
    return {};
  return compareConfigs(was, now);
}

} // namespace

Error wouldReplaceCheckpoint(const TrainRequest &request, int64_t step) {
  return {quote(request.save) + " holds a checkpoint of step " + std::to_string(step) +
              ", which this run would replace",
          "go on from it with --resume or --resume-if-present, discard it with --overwrite, or "
          "save to another folder"};
}

Status settleCheckpointFolders(TrainRequest &request) {
  if (request.save.empty())
    return {};
  KERF_TRY(checkFolderCanBeMade(request.save));
  if (!isPresent(Manifest::pathIn(request.save)))
    return {};
  const bool resumesIfPresent = std::exchange(request.resumeIfPresent, false);
  // A manifest that cannot be read is refused by CheckpointWriter, with or without --overwrite.
  const Result<Manifest> held = Manifest::read(request.save);
  if (resumesIfPresent)
    request.resume = request.save;
  if (resumesIfPresent && held.ok() && held->position.step == request.steps &&
      isPresent(request.saveGrads))
    request.saveGrads.clear();
  if (std::error_code ignored; !held.ok() || request.overwrite ||
                               std::filesystem::equivalent(request.save, request.resume, ignored))
    return {};
  return wouldReplaceCheckpoint(request, held->position.step);
}

std::string explainStoredOption(const std::string &flag, const std::string &value,
                                const std::string &folder) {
  return flag + " " + value + " was not given, but is stored in the checkpoint " + quote(folder) +
         "; give another " + flag + " to replace it";
}

NamedTexts readStoredOptions(const std::string &folder) {
  Result<Manifest> manifest = Manifest::read(folder);
  return manifest.ok() ? std::move(manifest->options) : NamedTexts();
}

NamedTexts readStoredIdentity(const std::string &folder) {
  Result<Manifest> manifest = Manifest::read(folder);
  if (!manifest.ok())
    return {};
  if (!manifest->modelConfig.empty())
    manifest->identity.emplace(trait::config, manifest->modelConfig);
  return std::move(manifest->identity);
}

std::string describeContradictions(const NamedTexts &origin, const NamedTexts &current) {
  const Json was = parseConfig(valueOr(origin, trait::config));
  const Json now = parseConfig(valueOr(current, trait::config));
  if (was.is_object() && now.is_object()) {
    // A key that one of them leaves out has its default there. The layers show a wrong one.
    Json before = Json::object(), after = Json::object();
    for (const auto &entry : was.items()) {
      const Json &other = memberOf(now, entry.key().c_str());
      const bool unties = entry.key() == "tie_word_embeddings" && other == false;
      if (!entry.value().is_null() && !other.is_null() && !unties &&
          changeOf(entry.key()) == Change::Harmful) {
        before[entry.key()] = entry.value();
        after[entry.key()] = other;
      }
    }
    if (const Differences found = compareConfigs(before, after); !found.harmful.empty())
      return listSome(found.harmful);
  }
  // The hashes and the buffers change with what fine-tuning may change.
  NamedTexts layers = origin;
  for (const char *name : {trait::config, trait::file, trait::graph, trait::layers})
    layers.erase(name);
  std::erase_if(layers, [](const auto &entry) { return entry.first.starts_with(trait::buffer); });
  return listSome(compareTraits(layers, current).harmful);
}

NamedTexts optionsOf(const TrainRequest &request, const Program &program) {
  NamedTexts options(program.options.begin(), program.options.end());
  options[stepsFlag] = std::to_string(request.steps);
  RunRequest run = {.train = request};
  for (const Option &option : optionRows(run))
    if (option.has(Option::Recorded))
      options[option.flag] = option.text();
  return options;
}

Status restoreOptions(const Manifest &saved, const Program &program, TrainRequest &request,
                      std::vector<std::string> &notes) {
  if (request.seed < 0)
    request.seed = saved.position.seed;
  if (request.seed != saved.position.seed)
    notes.push_back(describeChange("--seed", std::to_string(saved.position.seed),
                                   std::to_string(request.seed)) +
                    ", which also changes the order of the data.");
  if (saved.options.empty()) {
    notes.push_back("This older checkpoint holds no hyper-parameters, so they are those given or "
                    "the defaults: --lr is " +
                    optionsOf(request, program).at("--lr") + ".");
    return {};
  }

  RunRequest restored = {.train = request};
  OptionTable unset = optionTable(restored);
  std::erase_if(unset, [&](const Option &option) {
    return !option.has(Option::Recorded) || isSet(option, restored);
  });
  for (const Option &option : unset)
    if (auto stored = saved.options.find(option.flag);
        stored != saved.options.end() && stored->second != option.text())
      KERF_TRY(option.field.set(
          {stored->second, quote(option.flag) + " in the checkpoint " + quote(request.resume)}));
  // A run that leaves a schedule leaves its stored shape behind too.
  if (restored.train.optimizer.schedule != LrSchedule::WarmupStableDecay)
    restored.train.optimizer.cooldownSteps = request.optimizer.cooldownSteps;
  if (Optimizer &optimizer = restored.train.optimizer; optimizer.schedule == LrSchedule::Constant) {
    optimizer.decaySteps = request.optimizer.decaySteps;
    optimizer.minLearningRate = request.optimizer.minLearningRate;
  }
  if (const Optimizer &optimizer = restored.train.optimizer;
      optimizer.schedule != LrSchedule::Constant &&
      optimizer.minLearningRate > optimizer.learningRate)
    for (const Option &option : unset)
      if (option.is("--lr") || option.is("--min-lr"))
        return Error{checkSchedule(optimizer).error().message,
                     explainStoredOption(option.flag, option.text(), request.resume)};
  request = std::move(restored.train);
  noteOptions(saved.options, optionsOf(request, program), request, notes);
  return {};
}

Status checkSameModel(const Manifest &saved, const Program &program, const TrainRequest &request,
                      std::vector<std::string> &notes) {
  const Differences found =
      compareModels(saved, {program.identity.begin(), program.identity.end()});
  if (!found.harmful.empty() && !request.allowModelChange) {
    const std::string list = listSome(found.harmful);
    return Error{"the checkpoint " + quote(request.resume) + " is of another model: " + list,
                 "resume with the model that was trained; if the change is meant, add "
                 "--allow-model-change"};
  }
  for (const auto *changes : {&found.harmful, &found.harmless})
    for (const std::string &change : *changes)
      notes.push_back("Compared with the checkpoint's model: " + change + ".");
  return {};
}

} // namespace kerf::rt
