// The importer of each kind of model file. Every error names the file.

#ifndef KERF_LIB_IMPORT_FORMATS_H
#define KERF_LIB_IMPORT_FORMATS_H

#include "kerf/Import/Import.h"

namespace kerf {

Result<OwningOpRef<ModuleOp>> importPt2(const std::string &path, MLIRContext &context,
                                        const ImportOptions &options);

Result<OwningOpRef<ModuleOp>> importOnnx(const std::string &path, MLIRContext &context,
                                         const ImportOptions &options);

Result<OwningOpRef<ModuleOp>> importMlir(const std::string &path, std::string_view contents,
                                         MLIRContext &context, const ImportOptions &options);
/// Whether a file with an extension that says nothing is MLIR, as text or as bytecode.
bool looksLikeMlir(std::string_view contents);

/// `path` is a directory, or a bare config under any name.
Result<OwningOpRef<ModuleOp>> importHuggingFace(const std::string &path, MLIRContext &context,
                                                const ImportOptions &options);
bool looksLikeJson(std::string_view contents);

/// Replaces each buffer whose stored values are a causal mask by ops that compute it.
void computeStoredMasks(ModuleOp module);

} // namespace kerf

#endif // KERF_LIB_IMPORT_FORMATS_H
