// The other forms in which JAX and XLA store a program. kerf reads none, but can say how to get
// text.

#ifndef KERF_PASSES_FOREIGN_SYNTAX_ENCODINGS_H
#define KERF_PASSES_FOREIGN_SYNTAX_ENCODINGS_H

#include "kerf/Support/Result.h"

#include "llvm/ADT/StringRef.h"

namespace kerf::foreign {

/// How to turn StableHLO's bytecode, portable or not, into text.
constexpr llvm::StringLiteral printBytecodeAsText =
    "print it as text: "
    "print(jax.extend.mlir.deserialize_portable_artifact(data, "
    "jax.interpreters.mlir.make_ir_context()))";

/// The error for portable bytecode, a serialized `jax.export`, or XLA's HLO.
std::optional<Error> refuseOtherEncodings(llvm::StringRef path, llvm::StringRef contents);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_ENCODINGS_H
