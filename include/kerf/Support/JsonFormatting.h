// The phrases that errors about JSON files share.

#ifndef KERF_SUPPORT_JSONFORMATTING_H
#define KERF_SUPPORT_JSONFORMATTING_H

#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <cmath>

namespace kerf {

/// "`subject` takes `what`, not a list". A value that may be long is named by its kind.
template <typename Document>
Error wrongValue(const std::string &subject, const std::string &what, const Document &value) {
  const std::string shown = value.is_string()   ? quote(value.template get<std::string>())
                            : value.is_array()  ? "a list"
                            : value.is_object() ? "an object"
                                                : value.dump();
  return {subject + " takes " + what + ", not " + shown};
}

/// For a file whose `version` is past `newest`. `format` is a noun, such as "config".
inline Error tooNew(const std::string &path, const std::string &format, const std::string &version,
                    int64_t newest) {
  return {quote(path) + " is a " + format + " of version " + version +
              ", but this kerf reads up to version " + std::to_string(newest),
          "use a newer kerf"};
}

/// The `version` of a file's top object, which is 1 if it has none. `format` is a noun, such as
/// "config". Read it first: a newer file may have keys that this build would call unknown.
template <typename Document>
Result<int64_t> readVersion(const Document &object, const std::string &path,
                            const std::string &format, int64_t newest) {
  const auto version = object.find("version");
  if (version == object.end() || version->is_null())
    return 1;
  const double number = version->is_number() ? version->template get<double>() : 0;
  if (number < 1 || number != std::floor(number))
    return wrongValue("'version' in " + quote(path), "a whole number from 1", *version);
  if (number > newest)
    return tooNew(path, format, version->dump(), newest);
  return static_cast<int64_t>(number);
}

} // namespace kerf

#endif // KERF_SUPPORT_JSONFORMATTING_H
