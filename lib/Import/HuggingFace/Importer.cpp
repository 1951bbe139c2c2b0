// From a Hugging Face directory, or a bare config, to the architecture that builds it.

#include "../Formats.h"
#include "Architectures.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include "kerf/Support/Utf16.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>

namespace kerf::hf {
namespace {

namespace fs = std::filesystem;

Result<Json> readConfig(const std::string &path) {
  constexpr size_t maxBytes = 16 << 20;
  KERF_LET(file, MappedFile::open(path));
  if (file->bytes().size() > maxBytes)
    return Error{quote(path) + " takes " + formatBytes(file->bytes().size()) +
                 ", and the limit for a config is " + formatBytes(maxBytes)};
  KERF_LET(config, parsePythonJson(file->bytes(), path));
  if (!config.is_object())
    return Error{quote(path) + " is not a model's config: it holds no JSON object"};
  return std::move(config);
}

/// The batch size and the sequence length.
Result<nn::Shape> inputShape(const ImportOptions &options) {
  if (auto given = options.inputShapes.find("input_ids"); given != options.inputShapes.end()) {
    const std::vector<int64_t> &shape = given->second;
    if (shape.size() != 2 || llvm::is_contained(shape, 0))
      return Error{"input 'input_ids' has the shape " + formatShape(shape) +
                       ", but must be a batch of sequences, with at least one token",
                   "for a single sequence, save ids.unsqueeze(0)"};
    return nn::Shape(shape.begin(), shape.end());
  }
  if (!options.inputShapes.empty())
    return Error{"the inputs file lacks 'input_ids'",
                 "it holds " + quoteAll(llvm::to_vector_of<std::string>(
                                   llvm::make_first_range(options.inputShapes)))};
  if (!options.batchSize || !options.seqLen)
    return Error{"the model leaves the size of 'input_ids' open",
                 "pass --batch-size N and --seq-len N"};
  return nn::Shape{*options.batchSize, *options.seqLen};
}

/// These mean that the files are not what they seem, whatever the architecture.
void refuseOtherStorage(const Config &config) {
  if (config.has("quantization_config"))
    config.refuse(
        "quantization_config", "quantized models are not implemented",
        "widen it in transformers: for MXFP4 or FP8, pass from_pretrained a Mxfp4Config or a "
        "FineGrainedFP8Config with dequantize=True, and call "
        "save_pretrained; to plan or to start at random, remove the key from a copy of the config");
  if (config.has("transformers_weights"))
    config.refuse("transformers_weights", "only the usual file names are read",
                  "rename the file to model.safetensors, and remove the key");
}

Status checkRandomnessIsImplemented(const Config &config, const Json &json) {
  for (const char *key : {"layerdrop", "router_jitter_noise"})
    if (config.optionalReal(key) > 0.0)
      return Error{quote(key) + " in the config is " + json[key].dump() +
                       ", but training with it is not implemented",
                   "set it to 0, or pass --dropout off"};
  return {};
}

Status checkEveryLayerIsUsed(ModuleOp module, const rt::TensorFile &checkpoint) {
  std::set<std::string> names;
  for (NamedTensor tensor : NamedTensor::all(module.lookupSymbol<func::FuncOp>("main")))
    names.insert(tensor.name());
  return rt::checkNoLayerIsLeftOver(names, checkpoint);
}

Result<OwningOpRef<ModuleOp>> build(const Json &json, const rt::TensorFile *checkpoint,
                                    MLIRContext &context, const ImportOptions &options) {
  nn::ModelBuilder builder(context);
  Config config(json, builder);
  Architecture architecture = findArchitecture(config);
  refuseOtherStorage(config);
  const Status randomness = checkRandomnessIsImplemented(config, json);
  if (!architecture || builder.failed())
    return builder.error();
  if (checkpoint) {
    std::error_code code;
    fs::path folder = fs::absolute(checkpoint->path, code);
    builder.setWeightsFile(code ? checkpoint->path : folder.string());
  }

  // A model that cannot be built at any size is reported before the sizes are asked for.
  Result<nn::Shape> shape = inputShape(options);
  Model model(builder, config, checkpoint, options);
  Tensor ids = builder.input("input_ids", shape.ok() ? *shape : nn::Shape{1, 1}, builder.i64());
  Tensor logits = architecture(model, ids);
  if (!shape.ok() && !builder.failed())
    return shape.error();
  KERF_LET(module, model.finish(logits));
  noteRefusal(*module, randomness, note::dropoutRefusal);
  return std::move(module);
}

} // namespace
} // namespace kerf::hf

namespace kerf {

bool looksLikeJson(std::string_view contents) {
  // Only what leads up to the first brace is decoded.
  std::string start(contents.substr(0, std::min<size_t>(contents.find('{'), 4096) + 2));
  if (isUtf16(start))
    start = decodeUtf16(start.substr(0, start.size() / 2 * 2)).value_or("");
  // The length that a safetensors file starts with may have the byte of a brace.
  const bool isSafetensors = contents.substr(0, 10).find(std::string(3, 0)) != std::string::npos;
  return !isSafetensors && StringRef(start).ltrim(" \t\r\n\xef\xbb\xbf").starts_with('{');
}

Result<OwningOpRef<ModuleOp>> importHuggingFace(const std::string &path, MLIRContext &context,
                                                const ImportOptions &options) {
  bool isFolder = llvm::sys::fs::is_directory(path);
  std::string configPath = isFolder ? (std::filesystem::path(path) / "config.json").string() : path;
  if (isFolder && !llvm::sys::fs::exists(configPath))
    return Error{quote(path) + " is a directory with no config.json",
                 "name a model file, or the folder that save_pretrained wrote; in the hub's cache, "
                 "that is snapshots/REVISION"};
  KERF_LET(config, hf::readConfig(configPath));

  std::optional<rt::TensorFile> checkpoint;
  if (isFolder && rt::hasCheckpoint(path)) {
    KERF_LET(opened, rt::TensorFile::open(path));
    checkpoint = std::move(opened);
  }
  auto module = hf::build(config, checkpoint ? &*checkpoint : nullptr, context, options);
  if (!module.ok())
    return Error{path + ": " + module.error().message, module.error().remedy, module.error().code};
  if (checkpoint)
    KERF_TRY(hf::checkEveryLayerIsUsed(**module, *checkpoint));
  return module;
}

} // namespace kerf
