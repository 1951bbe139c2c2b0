#include "kerf/Formats/Checkpoint/Checksum.h"

#include <cstdio>
#include <cstring>

namespace kerf::rt {

uint64_t checksum(std::string_view bytes) {
  uint64_t sum = bytes.size(), word = 0;
  const size_t words = bytes.size() / sizeof word;
  for (size_t i = 0; i < words; ++i) {
    std::memcpy(&word, bytes.data() + i * sizeof word, sizeof word);
    sum += randomBits(word, i);
  }
  word = 0;
  bytes.substr(words * sizeof word).copy(reinterpret_cast<char *>(&word), sizeof word);
  return sum + randomBits(word, words);
}

std::string checksumText(std::string_view bytes) {
  char text[17];
  std::snprintf(text, sizeof text, "%016lx", checksum(bytes));
  return text;
}

} // namespace kerf::rt
