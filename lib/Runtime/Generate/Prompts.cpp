#include "kerf/Runtime/Prompts.h"

#include "../InputChanges.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {

namespace fs = std::filesystem;

/// The tensor of that name, which has one number for each token, or else `usual` for each.
static Result<Tokens> readBeside(const TensorFile &file, const char *name, int64_t usual) {
  const StoredTensor *given = file.find(name), &ids = *file.find("input_ids");
  if (!given)
    return Tokens(*denseBytes(DType::U8, ids.shape), usual);
  if (given->shape != ids.shape)
    return Error{"the " + quote(name) + " of " + quote(file.path) + " is " +
                     formatShape(given->shape) + ", but its 'input_ids' is " +
                     formatShape(ids.shape),
                 "give it one entry for each token"};
  return readAll<int64_t>(*given, DType::I64);
}

Result<std::vector<Tokens>> readPrompts(const RunRequest &request,
                                        const std::optional<Conventions> &conventions) {
  if (const std::string &text = request.generation.prompt; !text.empty()) {
    Tokens bytes(text.size());
    std::ranges::transform(text, bytes.begin(), [](unsigned char byte) { return byte; });
    return std::vector<Tokens>{bytes};
  }
  KERF_LET(file, TensorFile::open(request.inputs));
  const StoredTensor *ids = file.find("input_ids");
  if (!ids || ids->shape.size() != 2 || isFloat(ids->dtype) || std::ranges::min(ids->shape) == 0)
    return Error{quote(file.path) + " has no 'input_ids' that is a matrix of integers",
                 "give it a row of tokens for each prompt"};
  KERF_TRY(checkNothingIsLost(file, {"input_ids", "attention_mask", "position_ids"}, conventions));
  KERF_TRY(makeMaskIntegers(file));
  KERF_LET(tokens, readAll<int64_t>(*ids, DType::I64));
  KERF_LET(isReal, readBeside(file, "attention_mask", 1));
  KERF_LET(positions, readBeside(file, "position_ids", -1));
  std::vector<Tokens> prompts(ids->shape[0]);
  for (size_t at = 0; at < tokens.size(); ++at) {
    Tokens &prompt = prompts[at / ids->shape[1]];
    if (!isReal[at])
      continue;
    if (positions[at] != -1 && positions[at] != std::ssize(prompt))
      return Error{"the 'position_ids' of " + quote(file.path) +
                       " do not count each prompt's tokens from 0, as decoding does",
                   "give each prompt a row of its own, and remove that tensor"};
    prompt.push_back(tokens[at]);
  }
  if (auto empty = std::ranges::find_if(prompts, &Tokens::empty); empty != prompts.end())
    return Error{"row " + std::to_string(empty - prompts.begin()) + " of " + quote(file.path) +
                     " is all padding",
                 "begin each prompt with a token, such as the tokenizer's bos_token"};
  return prompts;
}

/// The first that exists. As in transformers, a generation config takes the place of the model's.
static std::string findConfig(const RunRequest &request) {
  std::error_code ignored;
  for (const char *name : {"generation_config.json", "config.json"})
    for (const fs::path given : {request.weights, request.model})
      if (const fs::path folder = fs::is_directory(given, ignored) ? given : given.parent_path();
          !given.empty() && fs::is_regular_file(folder / name, ignored) &&
          // A config under another name is not the folder's model.
          (given.extension() != ".json" || given.filename() == "config.json"))
        return folder / name;
  return request.model.ends_with(".json") ? request.model : "";
}

static Result<Tokens> readIds(const Json &config, const char *key, const std::string &path) {
  const Json &given = memberOf(config, key);
  Tokens ids;
  for (const Json &id : given.is_array() || given.is_null() ? given : Json::array({given})) {
    if (!integerOf(id))
      return Error{quote(key) + " in " + quote(path) + " is neither a token nor a list of them",
                   "mend that file"};
    ids.push_back(*integerOf(id));
  }
  return ids;
}

Result<Stops> readStops(const RunRequest &request) {
  const GenerationRequest &asked = request.generation;
  const std::string path = findConfig(request);
  KERF_LET(config, path.empty() ? Json::object() : readPythonJson(path));
  KERF_LET(ends, readIds(config, "eos_token_id", path));
  KERF_LET(padding, readIds(config, "pad_token_id", path));
  Stops stops{asked.ignoresStops ? Tokens() : asked.stopTokens.empty() ? ends : asked.stopTokens};
  stops.padding = !padding.empty() ? padding[0] : !stops.tokens.empty() ? stops.tokens[0] : 0;

  if (path.empty() && stops.tokens.empty() && !asked.ignoresStops)
    stops.notes.emplace_back("there is no config beside the model or its weights, so no token ends "
                             "a row: give --stop-tokens or --ignore-eos");

  // Each has the value at which it does nothing.
  const std::pair<const char *, Json> unread[] = {
      {"do_sample", false},        {"num_beams", 1},      {"repetition_penalty", 1},
      {"no_repeat_ngram_size", 0}, {"min_new_tokens", 0}, {"suppress_tokens", Json::array()}};
  std::vector<std::string> keys;
  for (const auto &[key, neutral] : unread)
    if (const Json &value = memberOf(config, key); !value.is_null() && value != neutral)
      keys.emplace_back(key);
  if (!keys.empty())
    stops.notes.push_back("kerf takes only the stop tokens and the padding from " + quote(path) +
                          ", and not its " + quoteAll(keys));
  return stops;
}

} // namespace kerf::rt
