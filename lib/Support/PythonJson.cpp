#include "kerf/Support/PythonJson.h"

#include "kerf/Support/File.h"

#include <algorithm>

namespace kerf {

static std::string tagSpecialFloats(std::string_view text) {
  constexpr std::string_view words[] = {"Infinity", "-Infinity", "NaN"};
  std::string tagged;
  bool isInString = false;
  while (!text.empty()) {
    const auto *word = std::ranges::find_if(
        words, [&](std::string_view word) { return !isInString && text.starts_with(word); });
    if (word != std::end(words)) {
      tagged.append(R"({"__float__": ")").append(*word).append("\"}");
      text.remove_prefix(word->size());
      continue;
    }
    const std::string_view next = text.substr(0, isInString && text.front() == '\\' ? 2 : 1);
    isInString = isInString != (next == "\"");
    tagged += next;
    text.remove_prefix(next.size());
  }
  return tagged;
}

Result<Json> parsePythonJson(std::string_view bytes, const std::string &origin) {
  // Python writes neither comments nor UTF-16, and a text that has them is best left as it is.
  Result<Json> plain = parseJson(bytes, origin);
  if (plain.ok() || std::ssize(bytes) > jsonLimits.bytes)
    return plain;
  return parseJson(tagSpecialFloats(bytes), origin);
}

Result<Json> readPythonJson(const std::string &path) {
  KERF_LET(file, MappedFile::open(path));
  return parsePythonJson(file->bytes(), path);
}

} // namespace kerf
