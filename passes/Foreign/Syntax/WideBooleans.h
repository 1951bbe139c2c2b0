#ifndef KERF_PASSES_FOREIGN_SYNTAX_WIDEBOOLEANS_H
#define KERF_PASSES_FOREIGN_SYNTAX_WIDEBOOLEANS_H

#include "llvm/ADT/SmallVector.h"

namespace kerf::foreign {

/// The values, if `text` starts with MLIR 23's `dense<"0x010001"> : tensor<3xi1>`, and otherwise
/// none. The text ends with a zero byte.
llvm::SmallVector<bool> readWideBooleans(const char *text);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_WIDEBOOLEANS_H
