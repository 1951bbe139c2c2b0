// Where the tokens lie in a file, and of what type they are.

#ifndef KERF_FORMATS_TOKENS_TOKENFORMATS_H
#define KERF_FORMATS_TOKENS_TOKENFORMATS_H

#include "kerf/Formats/TokenDType.h"
#include "kerf/Support/Result.h"

#include <cstdint>

namespace kerf::rt {

struct TokenType {
  int64_t width = 0;
  bool isSigned = false, isBigEndian = false;

  /// "uint16"
  std::string name() const { return (isSigned ? "int" : "uint") + std::to_string(8 * width); }
};

struct TokenLayout {
  std::string path; ///< For Megatron's, the .bin, however --data names the pair.
  TokenType type;
  int64_t offset = 0, count = 0;
  std::string index = {}; ///< Megatron's .idx.
};

/// NumPy's .npy, llm.c's and Megatron's files are taken at their word, and the type that was
/// `asked` for, if any, must agree with it. Any other file is bare tokens of that type.
Result<TokenLayout> findTokens(const std::string &path, std::optional<TokenDType> asked);

/// Whether the file is one of those that say what they hold.
bool describesItsTokens(const std::string &path);

/// Refuses an archive, a compressed file and the like, which no --token-type would make readable.
Status checkIsNoContainer(const std::string &path);

} // namespace kerf::rt

#endif // KERF_FORMATS_TOKENS_TOKENFORMATS_H
