// The types that --token-type names. Every program parses them, with or without Tokens/.

#ifndef KERF_FORMATS_TOKENDTYPE_H
#define KERF_FORMATS_TOKENDTYPE_H

#include "kerf/Support/Choice.h"

namespace kerf::rt {

enum class TokenDType { UInt8, UInt16, UInt32, Int32, Int64 };
inline ChoiceNames<TokenDType> choicesOf(TokenDType) {
  using enum TokenDType;
  return {
      {UInt8, "uint8"}, {UInt16, "uint16"}, {UInt32, "uint32"}, {Int32, "int32"}, {Int64, "int64"}};
}

} // namespace kerf::rt

#endif // KERF_FORMATS_TOKENDTYPE_H
