#include "Syntax/Encodings.h"

namespace kerf::foreign {

using llvm::StringRef;

/// Bytecode starts with four bytes of magic, one of version, and the name of its producer.
static bool startsPortableBytecode(StringRef bytes) {
  return bytes.starts_with("ML\xEFR") && bytes.substr(5).starts_with("StableHLO_v");
}

std::optional<Error> refuseOtherEncodings(StringRef path, StringRef contents) {
  auto refuse = [&](StringRef what, StringRef remedy) {
    return Error{(path + ": the file is " + what + ", which kerf does not read").str(),
                 remedy.str()};
  };
  if (startsPortableBytecode(contents))
    return refuse("StableHLO's portable bytecode", printBytecodeAsText);
  // A flatbuffer starts with a small offset, and no text has a zero byte.
  if (contents.size() > 4 && contents[3] == 0 &&
      startsPortableBytecode(contents.substr(contents.find("ML\xEFR"))))
    return refuse("a serialized jax.export",
                  "print it as text: print(jax.export.deserialize(data).mlir_module())");
  if (contents.ltrim().starts_with("HloModule "))
    return refuse("XLA's HLO",
                  "write StableHLO, with jax.jit(f).lower(...).as_text() and no compile()");
  return std::nullopt;
}

} // namespace kerf::foreign
