#include "kerf/Layout/OptionFields.h"

#include "kerf/Layout/AxisRoles.h"
#include "kerf/Layout/Schedule.h"
#include "kerf/Support/Formatting.h"

namespace kerf {

static Result<Mesh> toMesh(const OptionValue &value) {
  if (value.text())
    return Mesh::parse(*value.text());
  Mesh mesh;
  for (const auto &[name, size] : value.json.items()) {
    KERF_LET(number, OptionValue{size, "mesh axis " + quote(name)}.toInteger(1, Mesh::maxRanks));
    KERF_TRY(mesh.addAxis(name, number));
  }
  return mesh;
}

OptionField meshField(Mesh &field) {
  auto set = [&field](const OptionValue &value) -> Status {
    if (!value.text() && !value.json.is_object())
      return value.expected(R"(an object such as {"dp": 2, "tp": 4})");
    Result<Mesh> mesh = toMesh(value);
    if (!mesh.ok())
      return value.blame(mesh.error());
    field = *mesh;
    return {};
  };
  auto get = [&field] {
    OrderedJson axes = OrderedJson::object();
    for (unsigned index = 0; index < field.numAxes(); ++index)
      axes[field.names()[index]] = field.axis(index).size;
    return axes;
  };
  return {set, get};
}

const char *meshHelp() {
  static const std::string help = "Named axes, outermost first, such as dp=2,tp=4 (one rank). " +
                                  describeRoles() +
                                  ". Any other name means what the layout map says";
  return help.c_str();
}

OptionField scheduleField(std::string &field) {
  return nameOrPathField(
      field, "the name of a schedule",
      [](const std::string &text) { return Schedule::isFile(text); },
      [](const std::string &name) -> Status {
        KERF_TRY(Schedule::named(name, 1, 1, 1));
        return {};
      });
}

} // namespace kerf
