#include "MlirWeights.h"

#include "Torch/Resources.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Import/Limits.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringSet.h"

#include <filesystem>

namespace kerf {

static DialectResourceBlobManager &blobsOf(MLIRContext &context) {
  return DenseResourceElementsHandle::getManagerInterface(&context).getBlobManager();
}

Result<MlirWeights> MlirWeights::find(const std::string &path, StringRef contents,
                                      MLIRContext &context, const ImportOptions &options) {
  MlirWeights weights;
  weights.path = path;
  // A model has one file of weights. If that is another, what this file holds stays in the IR.
  auto scan = [&](bool withInline) {
    weights.file = rt::MlirFile::scan(contents, withInline);
    if (!weights.file.edits.empty() && weights.file.graphBytes() <= limits::graphBytes)
      weights.hollowed = weights.file.graph();
  };
  scan(options.parameters.empty());
  if (StringRef(weights.hollowed).contains(attr::weights))
    weights.file = {.contents = contents};
  else if (StringRef(weights.hollowed).contains(attr::param))
    scan(/*withInline=*/false);
  if (weights.file.graphBytes() > limits::graphBytes)
    return Error{path + ": the file is larger than the limit of " + formatBytes(limits::graphBytes),
                 "only weights that are dense_resource constants do not count"};

  // The parser numbers a key that the context has from an earlier module.
  llvm::StringSet<> taken;
  for (const std::string &key : weights.file.keys) {
    std::string unique = key;
    for (int64_t count = 1; blobsOf(context).lookup(unique) || !taken.insert(unique).second;)
      unique = key + "_" + std::to_string(count++);
    weights.keys.emplace_back(key, unique);
  }
  return weights;
}

Status MlirWeights::announce(ModuleOp module, const ImportOptions &options) const {
  if (options.train && options.dropout == false && module.lookupSymbol(foreign::seedGlobal))
    return Error{path + ": torch-mlir has written the dropout out, so it cannot be turned off",
                 "call model.eval() before the export"};
  MLIRContext &context = *module.getContext();
  llvm::StringMap<Type> elements;
  module.walk([&](Operation *op) {
    if (auto resource = foreign::resourceOf(op))
      elements.try_emplace(resource.getRawHandle().getKey(), resource.getElementType());
  });
  SmallVector<NamedAttribute> entries;
  for (const auto &[key, unique] : keys) {
    auto tensor = file.tensors.find(key);
    if (tensor == file.tensors.end() || !elements.contains(unique) || key.empty())
      continue;
    const DenseResourceElementsHandle handle(blobsOf(context).lookup(unique),
                                             context.getLoadedDialect<BuiltinDialect>());
    auto type = RankedTensorType::get(tensor->second.shape, elements[unique]);
    entries.emplace_back(StringAttr::get(&context, key),
                         DenseResourceElementsAttr::get(type, handle));
  }
  if (!entries.empty())
    module->setAttr(foreign::resourcesAttr, DictionaryAttr::get(&context, entries));
  return {};
}

void MlirWeights::attach(ModuleOp module) const {
  std::error_code ignored;
  auto hasData = [](const auto &entry) { return !entry.second.data.empty(); };
  if (module->removeAttr(foreign::resourcesAttr) && llvm::any_of(file.tensors, hasData))
    module->setAttr(
        attr::weights,
        StringAttr::get(module.getContext(), std::filesystem::absolute(path, ignored).string()));
}

} // namespace kerf
