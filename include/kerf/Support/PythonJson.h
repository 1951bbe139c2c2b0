// Reads JSON as Python's `json.dump` writes it, which is how a model's config is saved.

#ifndef KERF_SUPPORT_PYTHONJSON_H
#define KERF_SUPPORT_PYTHONJSON_H

#include "kerf/Support/Json.h"

namespace kerf {

/// As `parseJson`, but `Infinity`, `-Infinity` and `NaN` are values too. Each becomes an object
/// such as {"__float__": "NaN"}, which is valid JSON, and which transformers reads as that number.
Result<Json> parsePythonJson(std::string_view bytes, const std::string &origin);
Result<Json> readPythonJson(const std::string &path);

} // namespace kerf

#endif // KERF_SUPPORT_PYTHONJSON_H
