// Each fills in a file whose `contents` are set.

#ifndef KERF_LIB_FORMATS_MLIR_SCANNERS_H
#define KERF_LIB_FORMATS_MLIR_SCANNERS_H

#include "kerf/Formats/Mlir/MlirFile.h"

namespace kerf::rt {

void scanMlirText(MlirFile &file, bool withInline);
void scanMlirBytecode(MlirFile &file);

/// The type that MLIR writes as `name`, such as "bf16".
std::optional<DType> mlirDType(std::string_view name);

} // namespace kerf::rt

#endif // KERF_LIB_FORMATS_MLIR_SCANNERS_H
