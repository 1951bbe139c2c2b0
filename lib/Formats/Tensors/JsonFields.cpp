#include "kerf/Formats/JsonFields.h"

#include <utility>

namespace kerf::rt {

/// Each binding and instruction gets a line, so that two programs can be compared with diff.
static void print(const Json &json, const std::string &indent, std::string &text) {
  if (!json.is_array() || json.empty()) {
    text += json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
    return;
  }
  const char *separator = "[\n  ";
  for (const Json &element : json) {
    text.append(std::exchange(separator, ",\n  ")).append(indent);
    if (!element.contains("step") && !element.contains("instructions")) {
      text += element.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
      continue;
    }
    const char *opening = "{\"";
    for (const auto &member : element.items()) {
      text.append(std::exchange(opening, ", \"")).append(member.key()).append("\": ");
      print(member.value(), indent + "  ", text);
    }
    text += "}";
  }
  text.append("\n").append(indent).append("]");
}

std::string printTable(int64_t version, const Json &document) {
  std::string text = "{\n\"kerf_program\": " + std::to_string(version);
  for (const auto &member : document.items()) {
    text += ",\n\"" + member.key() + "\": ";
    print(member.value(), "", text);
  }
  return text + "\n}\n";
}

} // namespace kerf::rt
