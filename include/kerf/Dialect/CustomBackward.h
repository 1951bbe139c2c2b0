// An export has only the forward ops of a custom autograd function. They run as they are, but
// differentiating them gives another gradient than the function's own backward.

#ifndef KERF_DIALECT_CUSTOMBACKWARD_H
#define KERF_DIALECT_CUSTOMBACKWARD_H

#include "llvm/ADT/StringRef.h"

namespace kerf::attr {

/// On the module: a dictionary from each weight whose gradient passes through such a function to
/// where that function is, as "model.py:12".
constexpr llvm::StringLiteral customBackward = "import.custom_backward";

} // namespace kerf::attr

#endif // KERF_DIALECT_CUSTOMBACKWARD_H
