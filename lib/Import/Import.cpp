#include "kerf/Import/Import.h"

#include "Formats.h"
#include "Syntax/Encodings.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Import/Training.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace kerf {

constexpr StringLiteral acceptedKinds =
    "a model is a .pt2 archive from torch.export.save, an .onnx or .mlir file, or a Hugging Face "
    "directory or config.json";

static Result<OwningOpRef<ModuleOp>> importByKind(const std::string &path, MLIRContext &context,
                                                  const ImportOptions &options) {
  if (llvm::sys::fs::is_directory(path))
    return importHuggingFace(path, context, options);
  KERF_LET(file, MappedFile::open(path));
  StringRef contents = file->bytes();
  std::string extension = llvm::sys::path::extension(path).lower();

  // torch.save and torch.export.save both write a zip, and people give either any extension. The
  // first entry of torch.save's is the pickle.
  bool isZip = contents.starts_with("PK\x03\x04");
  bool isPickle = isZip ? contents.take_front(512).contains("/data.pkl")
                        : contents.size() > 1 && contents[0] == '\x80' && contents[1] >= 2 &&
                              contents[1] <= 5 && extension != ".safetensors";
  if (isPickle)
    return Error{
        quote(path) + " is a pickle from torch.save, which could run any code and is "
                      "never loaded",
        "write a .pt2 archive: torch.export.save(torch.export.export(model, inputs), path)"};
  if (extension == ".pt2" || isZip)
    return importPt2(path, context, options);
  if (extension == ".onnx")
    return importOnnx(path, context, options);
  if (llvm::is_contained({".mlir", ".mlirbc", ".stablehlo"}, extension))
    return importMlir(path, contents, context, options);
  if (extension == ".json" || looksLikeJson(contents))
    return importHuggingFace(path, context, options);
  if (looksLikeMlir(contents))
    return importMlir(path, contents, context, options);
  if (std::optional<Error> refusal = foreign::refuseOtherEncodings(path, contents))
    return *refusal;
  return Error{quote(path) + " is not a kind of model that kerf reads", acceptedKinds.str()};
}

Result<OwningOpRef<ModuleOp>> importModel(const std::string &path, MLIRContext &context,
                                          const ImportOptions &options) {
  KERF_LET(module, importByKind(path, context, options));
  if (options.dropout == false)
    setTrainingNote(*module, note::dropoutRefusal, nullptr);
  if (Status noted = raiseNotedRefusal(*module); options.train && !noted.ok())
    return Error{path + ": " + noted.error().message, noted.error().remedy};
  if (options.decode)
    computeStoredMasks(*module);
  KERF_TRY(nn::settleDropout(*module, options));
  return std::move(module);
}

} // namespace kerf
