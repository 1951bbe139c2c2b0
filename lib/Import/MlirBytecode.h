// Keeps damaged bytecode away from MLIR's reader, which trusts the sizes and the nesting in a file.

#ifndef KERF_LIB_IMPORT_MLIRBYTECODE_H
#define KERF_LIB_IMPORT_MLIRBYTECODE_H

#include "kerf/Support/MLIR.h"
#include "kerf/Support/Result.h"

#include "llvm/Support/MemoryBuffer.h"

namespace kerf {

/// The lexer needs a terminating zero, and bytecode needs the alignment of its sections.
std::unique_ptr<llvm::MemoryBuffer> copyForParser(StringRef contents, StringRef path);

/// Succeeds if reading `bytes` gives a module or a diagnostic. It finds out in a child process,
/// whose time and memory are bounded.
Status checkBytecode(const std::string &path, StringRef bytes, MLIRContext &context);

} // namespace kerf

#endif // KERF_LIB_IMPORT_MLIRBYTECODE_H
