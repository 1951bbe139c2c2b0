#include "kerf/Runtime/Export.h"

#include "../Transfer.h"
#include "SavedWeights.h"
#include "kerf/Runtime/Shard.h"
#include "kerf/Support/PythonJson.h"
#include "kerf/Support/Wording.h"

#include <filesystem>

namespace kerf::rt {

namespace fs = std::filesystem;

static Status writeWeights(const TensorFile &weights, const std::string &path) {
  Program contents;
  for (const auto &[name, tensor] : weights.tensors)
    contents.bindings.push_back(wholeOutput(name, tensor.dtype, tensor.shape));
  KERF_LET(file, OutputFile::create(path, contents));
  for (const Binding &weight : contents.bindings) {
    KERF_LET(buffer, allocateStaging(weight, bufferBytes(weight)));
    KERF_TRY(readShard(weight, 0, weights.tensors.at(weight.name), buffer.get()));
    KERF_TRY(file.write(weight, 0, buffer.get()));
  }
  return file.commit();
}

static Status writeDirectory(const TensorFile &weights, const fs::path &folder,
                             const Json &config) {
  std::error_code code;
  const bool isNew = fs::create_directory(folder, code);
  if (code)
    return Error{"cannot create " + quote(folder.string()) + ": " + code.message()};
  // The likeliest thing to be there is the model that training started from.
  if (!fs::is_empty(folder, code))
    return Error{quote(folder.string()) + " is not empty", "export to a new folder"};

  // Nothing takes the folder for a model until it has a config, so that comes last.
  Status status = writeWeights(weights, folder / "model.safetensors");
  if (status.ok())
    status = writeFile(folder / "config.json", config.dump(2) + "\n");
  if (!status.ok()) {
    fs::remove(folder / "model.safetensors", code);
    if (isNew)
      fs::remove(folder, code);
  }
  return status;
}

Status exportCheckpoint(const std::string &checkpoint, const std::string &output,
                        const std::string &modelConfig) {
  KERF_LET(saved, SavedWeights::open(checkpoint));
  if (saved.includes(output))
    return Error{quote(output) + " is a part of the checkpoint", "write to another file"};
  if (std::error_code ignored; !output.ends_with('/') && !fs::is_directory(output, ignored)) {
    if (!modelConfig.empty())
      return Error{"--model-config is for a directory, but " + quote(output) + " names a file",
                   "end the path with '/'"};
    return writeWeights(saved.file, output);
  }
  // transformers would fill in every weight at random, with no more than a warning.
  if (saved.file.whyNamesDiffer)
    return *saved.file.whyNamesDiffer;
  if (modelConfig.empty())
    KERF_TRY(saved.modelConfig);
  KERF_LET(config, modelConfig.empty() ? parseJson(*saved.modelConfig, checkpoint)
                                       : readPythonJson(modelConfig));
  if (const Result<Json> own =
          parseJson(saved.modelConfig.ok() ? *saved.modelConfig : "{}", checkpoint);
      own.ok()) {
    const Json &trained = memberOf(*own, "model_type"), &given = memberOf(config, "model_type");
    if (trained.is_string() && given != trained)
      return Error{quote(modelConfig) + " is of the type " + given.dump() +
                       ", but the checkpoint was trained as " + trained.dump(),
                   "leave --model-config out, or export to one .safetensors file"};
  }
  return writeDirectory(saved.file, output, config);
}

} // namespace kerf::rt
