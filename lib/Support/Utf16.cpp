#include "kerf/Support/Utf16.h"

#include <iconv.h>

namespace kerf {

static bool isBigEndian(std::string_view bytes) {
  return bytes.starts_with("\xfe\xff") || bytes[0] == 0;
}

bool isUtf16(std::string_view bytes) {
  return bytes.size() >= 2 &&
         isBigEndian(bytes) != (bytes.starts_with("\xff\xfe") || bytes[1] == 0);
}

std::optional<std::string> decodeUtf16(std::string_view bytes) {
  iconv_t converter = iconv_open("UTF-8", isBigEndian(bytes) ? "UTF-16BE" : "UTF-16LE");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    return std::nullopt;
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with("\xff\xfe"))
    bytes.remove_prefix(2);
  // Two bytes become at most three.
  std::string text(bytes.size() / 2 * 3, 0);
  char *from = const_cast<char *>(bytes.data()), *to = text.data();
  size_t unread = bytes.size(), room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

} // namespace kerf
