// The dialects that torch-mlir prints and that stock MLIR lacks.

#ifndef KERF_PASSES_FOREIGN_TORCH_TORCH_H
#define KERF_PASSES_FOREIGN_TORCH_TORCH_H

#include "kerf/Support/MLIR.h"
#include "kerf/Support/Result.h"

#include "mlir/IR/IRMapping.h"

namespace kerf::foreign {

/// `ml_program`, and stand-ins for those that a context does not have.
void registerTorchDialects(DialectRegistry &registry);

/// The error for an op of torch-mlir's other outputs, if `dialect` is one of those.
std::optional<Error> refuseOutputType(StringRef dialect);

/// Replaces the results of an op of `tm_tensor`. `tensors` stands for the scalars around it.
Status convertTmTensor(Operation *op, const IRMapping &tensors);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_TORCH_TORCH_H
