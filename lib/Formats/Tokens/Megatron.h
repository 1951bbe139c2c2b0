// The layout of Megatron's .idx. After its magic it has a version, a type, and the numbers of
// sequences and of documents. Then come each sequence's length, each one's offset in the .bin, and
// each document's first sequence.

#ifndef KERF_LIB_FORMATS_TOKENS_MEGATRON_H
#define KERF_LIB_FORMATS_TOKENS_MEGATRON_H

#include <cstring>
#include <string_view>

namespace kerf::rt {

/// Zero where `bytes` ends too soon.
template <typename Integer>
Integer integerAt(std::string_view bytes, size_t offset) {
  Integer value = 0;
  if (offset <= bytes.size() && bytes.size() - offset >= sizeof value)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

namespace megatron {

constexpr size_t versionAt = 9, typeAt = 17, sequencesAt = 18, documentsAt = 26, headerBytes = 34;

constexpr size_t offsetsAt(size_t sequences) { return headerBytes + 4 * sequences; }
constexpr size_t firstSequencesAt(size_t sequences) { return headerBytes + 12 * sequences; }

} // namespace megatron
} // namespace kerf::rt

#endif // KERF_LIB_FORMATS_TOKENS_MEGATRON_H
