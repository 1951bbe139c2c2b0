#include "Syntax/WideBooleans.h"

#include "kerf/Passes/NewerText.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

namespace kerf {

using llvm::StringRef;

constexpr StringRef opening = "dense<\"0x";

llvm::SmallVector<bool> foreign::readWideBooleans(const char *text) {
  constexpr size_t longestType = 512;
  if (!StringRef(text, strnlen(text, opening.size())).starts_with(opening))
    return {};
  const StringRef digits(text + opening.size(), std::strcspn(text + opening.size(), "\""));
  StringRef type(digits.end(), strnlen(digits.end(), longestType));
  for (const StringRef token : {"\">", ":", "tensor<"})
    if (type = type.ltrim(); !type.consume_front(token))
      return {};
  uint64_t count = 1;
  for (uint64_t size = 0; !type.consumeInteger(10, size) && type.consume_front("x");)
    count = llvm::SaturatingMultiply(count, size);
  if (!type.starts_with("i1>") || count < 2 || digits.size() % 2 || digits.size() / 2 != count)
    return {};
  llvm::SmallVector<bool> values;
  for (size_t at = 0; at < digits.size(); at += 2) {
    uint8_t byte = 0;
    if (!llvm::tryGetHexFromNibbles(digits[at], digits[at + 1], byte))
      return {};
    values.push_back(byte != 0);
  }
  return values;
}

std::unique_ptr<llvm::MemoryBuffer> adaptNewerText(std::unique_ptr<llvm::MemoryBuffer> text) {
  if (mlir::isBytecode(*text))
    return text;
  const StringRef original = text->getBuffer();
  std::string adapted;
  // From quote to quote, which passes over megabytes of weights at the speed of memchr.
  const size_t before = opening.find('"');
  for (size_t quote = original.find('"', before); quote != StringRef::npos;
       quote = original.find('"', quote + 1)) {
    const llvm::SmallVector<bool> values =
        foreign::readWideBooleans(original.data() + quote - before);
    if (values.empty())
      continue;
    llvm::SmallVector<uint8_t> bytes(llvm::divideCeil(values.size(), 8));
    for (size_t at = 0; at < values.size(); ++at)
      bytes[at / 8] |= values[at] << at % 8;
    std::string digits = llvm::toHex(bytes) + '"';
    digits.resize(2 * values.size() + 1, ' ');
    if (adapted.empty())
      adapted = original;
    adapted.replace(quote - before + opening.size(), digits.size(), digits);
  }
  return adapted.empty()
             ? std::move(text)
             : llvm::MemoryBuffer::getMemBufferCopy(adapted, text->getBufferIdentifier());
}

} // namespace kerf
