// Keeps the weights of an MLIR file out of the parser. They stay in the file, and the module names
// it as its weights.

#ifndef KERF_LIB_IMPORT_MLIRWEIGHTS_H
#define KERF_LIB_IMPORT_MLIRWEIGHTS_H

#include "kerf/Formats/Mlir/MlirFile.h"
#include "kerf/Import/Import.h"

namespace kerf {

class MlirWeights {
public:
  /// To be made just before the graph is parsed into `context`.
  static Result<MlirWeights> find(const std::string &path, StringRef contents, MLIRContext &context,
                                  const ImportOptions &options);

  /// What is left to parse.
  StringRef graph() const { return file.edits.empty() ? StringRef(file.contents) : hollowed; }
  /// Tells `kerf-lift-weights` what the file calls each resource.
  Status announce(ModuleOp module, const ImportOptions &options) const;
  /// Once the resources are parameters, points the module to the file.
  void attach(ModuleOp module) const;

private:
  std::string path, hollowed;
  rt::MlirFile file;
  /// Each key of the file, and what it will be in the context.
  std::vector<std::pair<std::string, std::string>> keys;
};

} // namespace kerf

#endif // KERF_LIB_IMPORT_MLIRWEIGHTS_H
