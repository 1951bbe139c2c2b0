// Tells the formats apart by their names and their first bytes. Every program has all of this, so
// that it can name a format which it was compiled without.

#ifndef KERF_FORMATS_SIGNATURES_H
#define KERF_FORMATS_SIGNATURES_H

#include <string>
#include <string_view>

namespace kerf::rt {

namespace format {
constexpr std::string_view safetensors = "safetensors", pt2 = "pt2", onnx = "onnx", mlir = "mlir";
/// Folders. The last two are what training saves.
constexpr std::string_view huggingFace = "hugging-face", checkpoint = "checkpoint",
                           nanotron = "nanotron";
} // namespace format

/// One of the above. A path that shows no other is taken for safetensors, or for Hugging Face's.
std::string_view formatOf(const std::string &path);

constexpr std::string_view mlirBytecodeSignature = "ML\xEFR";

/// ONNX has no signature, so the extension decides, in either case.
bool isOnnxPath(const std::string &path);

constexpr const char *manifestName = "manifest.json", *adapterConfigName = "adapter_config.json";
/// The name in `folder` that shows it to hold what training saved, or "".
std::string checkpointMarker(const std::string &folder);

constexpr const char *singleWeightsName = "model.safetensors",
                     *weightsIndexName = "model.safetensors.index.json";
/// Whether it has one of those two, as save_pretrained writes them.
bool hasPretrainedWeights(const std::string &folder);

namespace nanotron {
constexpr const char *latestName = "latest.txt", *modelName = "model",
                     *metadataName = "checkpoint_metadata.json", *configName = "model_config.json";
/// Whether `folder` holds the weights of one step.
bool isStepFolder(const std::string &folder);
/// Whether it is that, or has latest.txt.
bool isCheckpoint(const std::string &folder);
} // namespace nanotron

} // namespace kerf::rt

#endif // KERF_FORMATS_SIGNATURES_H
