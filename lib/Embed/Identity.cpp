#include "kerf/Embed/Recipe.h"

#include "LayerTraits.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Installation.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/PythonJson.h"

#include "kerf/Formats/Signatures.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace kerf::embed {
namespace {

std::string hashOf(StringRef bytes) { return llvm::utohexstr(llvm::xxh3_64bits(bytes)); }

/// An exporter's own constants, such as a folded mask, may take their shape from the inputs. In
/// ONNX, only a module's path shows that a tensor is not one of those.
bool isExportersOwn(StringRef name, bool isOnnx) {
  return isOnnx ? !name.contains('.') || name.starts_with("/") || name.starts_with("onnx::")
                : name.contains("lifted_tensor");
}

/// An export keeps some of its config in buffers, such as the rotary frequencies.
void addBufferTraits(func::FuncOp model, rt::NamedTexts &identity) {
  auto own = model->getParentOp()->getAttrOfType<StringAttr>(attr::weights);
  const std::string path = own ? own.str() : "";
  const Result<rt::TensorFile> file = rt::TensorFile::open(path);
  for (NamedTensor tensor : NamedTensor::all(model)) {
    if (!tensor.isParameter() || tensor.isWeight())
      continue;
    const std::string subject = std::string(rt::trait::buffer) + quote(tensor.name());
    const std::string shape = formatShape(tensor.view().getShape().vec());
    if (!isExportersOwn(tensor.name(), rt::isOnnxPath(path)))
      identity["the shape of the " + subject] = shape;
    const rt::StoredTensor *stored = file.ok() ? file->find(tensor.name()) : nullptr;
    if (stored && stored->data && stored->pieces.empty())
      identity[llvm::join_items("", subject, " (", shape, " ",
                                std::string(rt::dtypeName(stored->dtype)), ")")] =
          hashOf({stored->data,
                  size_t(*rt::viewBytes(stored->dtype, stored->shape, stored->strides))});
  }
}

/// Where an archive keeps a weight's bytes is no part of the model, and one without data has no
/// such place. Other ties show in the set of weights. Nor do scopes change what it computes.
std::string hashOfOperations(func::FuncOp model) {
  OwningOpRef<func::FuncOp> copy = model.clone();
  for (unsigned index : llvm::seq(copy->getNumArguments()))
    copy->removeArgAttr(index, attr::storage);
  copy->walk([](Operation *op) { op->removeDiscardableAttr(attr::scope); });
  std::string text;
  llvm::raw_string_ostream stream(text);
  copy->print(stream, OpPrintingFlags().useLocalScope().assumeVerified());
  return hashOf(text);
}

/// Reads only the ends of a large file. ONNX starts with its nodes, and a zip ends with a checksum
/// of each entry. Other files are read whole.
void addFileTrait(const std::string &path, rt::NamedTexts &identity) {
  const Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (!file.ok())
    return;
  const StringRef bytes = (*file)->bytes();
  const size_t part = rt::isOnnxPath(path) || bytes.starts_with("PK") ? 32 << 20 : bytes.size();
  identity[rt::trait::file] = std::to_string(bytes.size()) + " " + hashOf(bytes.take_front(part)) +
                              " " + hashOf(bytes.take_back(part));
}

} // namespace

rt::NamedTexts identityOf(ModuleOp module, const std::string &path, const ImportOptions &import) {
  auto model = module.lookupSymbol<func::FuncOp>("main");
  const bool isFolder = llvm::sys::fs::is_directory(path);
  LayerTraits layers = findLayerTraits(model);
  rt::NamedTexts identity = std::move(layers.portable);
  if (const Result<Json> config = isFolder                  ? readPythonJson(path + "/config.json")
                                  : path.ends_with(".json") ? readPythonJson(path)
                                                            : Json();
      config.ok() && config->is_object()) {
    identity[rt::trait::config] = config->dump(-1, ' ', false, Json::error_handler_t::replace);
  } else {
    addBufferTraits(model, identity);
    addFileTrait(path, identity);
  }

  std::string context = std::string("kerf ") + version() + ", " +
                        (isFolder ? "a folder" : llvm::sys::path::extension(path).str());
  identity[rt::trait::layers] = hashOf(layers.outline);
  identity[rt::trait::layersContext] = context;

  if (const std::optional<bool> drops = import.dropout)
    context += *drops ? ", dropout on" : ", dropout off";
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isInput())
      context += ", " + tensor.name() + " " + formatShape(tensor.globalShape().vec());
  identity[rt::trait::graph] = hashOfOperations(model);
  identity[rt::trait::graphContext] = context;
  return identity;
}

} // namespace kerf::embed
