// Text in UTF-16, as PowerShell and some editors on Windows save it.

#ifndef KERF_SUPPORT_UTF16_H
#define KERF_SUPPORT_UTF16_H

#include <optional>
#include <string>
#include <string_view>

namespace kerf {

/// Goes by the byte order mark. Without one, the text must start with an ASCII character, as JSON
/// does, so that a zero byte shows it.
bool isUtf16(std::string_view bytes);

/// The text for which `isUtf16` holds, in UTF-8 and without a byte order mark, unless it is broken.
std::optional<std::string> decodeUtf16(std::string_view bytes);

} // namespace kerf

#endif // KERF_SUPPORT_UTF16_H
