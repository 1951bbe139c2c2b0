#include "Syntax/AttributeText.h"

#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "llvm/ADT/StringExtras.h"

namespace kerf::foreign {

namespace {

/// Walks what follows an attribute's dialect, such as `dot<...>` or `precision HIGH`. After the
/// first mismatch nothing matches, so a reader asks only at its end whether all was well.
class Cursor {
public:
  explicit Cursor(Attribute attribute) : failed(!attribute) {
    if (failed)
      return;
    context = attribute.getContext();
    if (auto opaque = dyn_cast<OpaqueAttr>(attribute)) {
      rest = opaque.getAttrData();
      return;
    }
    std::string printed;
    llvm::raw_string_ostream(printed) << attribute;
    rest = StringAttr::get(context, printed).getValue();
    expect("#");
    expect(attribute.getDialect().getNamespace());
    if (!accept(".") && !(accept("<") && rest.consume_back(">")))
      fail();
  }

  bool accept(StringRef text) {
    rest = rest.ltrim();
    return !failed && rest.consume_front(text);
  }
  void expect(StringRef text) { failed = !accept(text); }
  void fail() { failed = true; }
  bool startsWith(bool (*test)(char)) {
    rest = rest.ltrim();
    return !failed && !rest.empty() && test(rest.front());
  }

  StringRef word() {
    rest = rest.ltrim();
    const StringRef result =
        rest.take_while([](char c) { return llvm::isAlnum(c) || StringRef("_$.-").contains(c); });
    rest = rest.substr(result.size());
    failed |= result.empty();
    return result;
  }

  int64_t integer() {
    int64_t value = 0;
    rest = rest.ltrim();
    failed |= rest.consumeInteger(10, value);
    return value;
  }

  StringRef string() {
    expect("\"");
    std::string value;
    while (!failed && !rest.consume_front("\"")) {
      uint8_t byte = 0;
      if (rest.empty()) {
        fail();
      } else if (rest.consume_front("\\") && rest.size() >= 2 &&
                 llvm::tryGetHexFromNibbles(rest[0], rest[1], byte)) {
        value += static_cast<char>(byte);
        rest = rest.substr(2);
      } else {
        value += rest.take_front();
        rest = rest.substr(1);
      }
    }
    return failed ? StringRef() : StringAttr::get(context, value).getValue();
  }

  /// Up to the next comma or closing bracket that is not nested.
  StringRef value() {
    size_t end = 0;
    for (int depth = 0; end < rest.size(); ++end) {
      if (depth == 0 && (rest[end] == ',' || rest[end] == '>'))
        break;
      depth += StringRef("<[{").contains(rest[end]) - StringRef(">]}").contains(rest[end]);
    }
    const StringRef result = rest.take_front(end).trim();
    rest = rest.substr(end);
    failed |= result.empty();
    return result;
  }

  void list(StringRef open, StringRef close, function_ref<void()> readItem) {
    expect(open);
    if (failed || accept(close))
      return;
    do
      readItem();
    while (accept(","));
    expect(close);
  }

  Integers integers() {
    Integers values;
    list("[", "]", [&] { values.push_back(integer()); });
    return values;
  }

  StringRef remainder() const { return rest; }

  template <typename T>
  std::optional<T> finish(T value) const {
    return failed || !rest.ltrim().empty() ? std::nullopt : std::optional(std::move(value));
  }

private:
  MLIRContext *context = nullptr;
  StringRef rest;
  bool failed;
};

} // namespace

std::optional<StringRef> readEnum(Attribute attribute) {
  Cursor text(attribute);
  text.word();
  const bool isBracketed = text.accept("<");
  const StringRef value = text.word();
  if (isBracketed)
    text.expect(">");
  return text.finish(value);
}

static const Fields::Field *fieldNamed(const Fields &all, StringRef name) {
  const auto *found =
      llvm::find_if(all.fields, [&](const auto &field) { return field.name == name; });
  return found == all.fields.end() ? nullptr : found;
}

ArrayRef<int64_t> Fields::list(StringRef name) const {
  const Field *field = fieldNamed(*this, name);
  return field ? ArrayRef(field->integers) : ArrayRef<int64_t>();
}

int64_t Fields::integer(StringRef name) const {
  return list(name).empty() ? 0 : list(name).front();
}

StringRef Fields::text(StringRef name) const {
  const Field *field = fieldNamed(*this, name);
  return field ? field->text : "";
}

std::optional<Fields> readFields(Attribute attribute, StringRef kind) {
  constexpr size_t mostFields = 32;
  Cursor text(attribute);
  text.expect(kind);
  Fields result;
  text.list("<", ">", [&] {
    Fields::Field field;
    field.name = text.word();
    text.expect("=");
    if (text.startsWith([](char c) { return c == '['; })) {
      const StringRef start = text.remainder();
      field.integers = text.integers();
      field.text = start.drop_back(text.remainder().size());
    } else {
      field.text = text.value();
      if (int64_t number = 0; !field.text.getAsInteger(10, number))
        field.integers = {number};
    }
    if (fieldNamed(result, field.name) || result.fields.size() == mostFields)
      text.fail();
    result.fields.push_back(std::move(field));
  });
  return text.finish(std::move(result));
}

/// `[b, 0, 1, f]`: where each of the two letters is, and where each number.
static void readRoles(Cursor &text, StringRef letters, int64_t &first, int64_t &second,
                      Integers &spatial) {
  SmallVector<StringRef> roles;
  text.list("[", "]", [&] { roles.push_back(text.word()); });
  if (roles.size() < 2)
    return text.fail();
  first = second = -1;
  spatial.assign(roles.size() - 2, -1);
  for (auto [position, role] : llvm::enumerate(roles)) {
    size_t number = 0;
    int64_t *slot = nullptr;
    if (role == letters.take_front() || role == letters.take_back())
      slot = role == letters.take_front() ? &first : &second;
    else if (!role.getAsInteger(10, number) && number < spatial.size())
      slot = &spatial[number];
    if (!slot || *slot >= 0)
      return text.fail();
    *slot = static_cast<int64_t>(position);
  }
}

std::optional<ConvolutionDimensions> readConvolution(Attribute attribute) {
  Cursor text(attribute);
  ConvolutionDimensions dims;
  text.expect("conv<");
  readRoles(text, "bf", dims.inputBatch, dims.inputFeature, dims.inputSpatial);
  text.expect("x");
  readRoles(text, "io", dims.kernelInputFeature, dims.kernelOutputFeature, dims.kernelSpatial);
  text.expect("->");
  readRoles(text, "bf", dims.outputBatch, dims.outputFeature, dims.outputSpatial);
  text.expect(">");
  if (dims.inputSpatial.size() != dims.kernelSpatial.size() ||
      dims.inputSpatial.size() != dims.outputSpatial.size())
    text.fail();
  return text.finish(std::move(dims));
}

static MeshText meshAt(Cursor &text) {
  MeshText mesh;
  text.expect("mesh<");
  text.list("[", "]", [&] {
    const StringRef name = text.string();
    text.expect("=");
    mesh.axes.emplace_back(name, text.integer());
    if (mesh.axes.back().second < 1)
      text.fail();
  });
  if (text.accept(",")) {
    text.expect("device_ids");
    text.expect("=");
    mesh.deviceIds = text.integers();
  }
  text.expect(">");
  return mesh;
}

static AxisText axisAt(Cursor &text) {
  AxisText axis{text.string()};
  if (text.accept(":")) {
    text.expect("(");
    axis.preSize = text.integer();
    text.expect(")");
    axis.size = text.integer();
    if (axis.preSize < 1 || axis.size < 1)
      text.fail();
  }
  return axis;
}

static AxesText axesAt(Cursor &text) {
  AxesText axes;
  text.list("{", "}", [&] { axes.push_back(axisAt(text)); });
  return axes;
}

static ShardingText::Dimension dimensionAt(Cursor &text) {
  ShardingText::Dimension dimension;
  text.list("{", "}", [&] {
    if (dimension.isOpen)
      text.fail();
    dimension.isOpen = text.accept("?");
    if (!dimension.isOpen)
      dimension.axes.push_back(axisAt(text));
  });
  if (text.accept("p"))
    dimension.priority = text.integer();
  if (dimension.priority.value_or(0) < 0)
    text.fail();
  return dimension;
}

static ShardingText shardingAt(Cursor &text) {
  ShardingText sharding;
  text.expect("<");
  if (!text.accept("@"))
    sharding.mesh = meshAt(text);
  else
    sharding.meshName =
        text.startsWith([](char c) { return c == '"'; }) ? text.string() : text.word();
  text.expect(",");
  text.list("[", "]", [&] { sharding.dimensions.push_back(dimensionAt(text)); });
  while (text.accept(",")) {
    const StringRef name = text.word();
    AxesText &axes = name == "replicated" ? sharding.replicated : sharding.unreduced;
    if ((name != "replicated" && name != "unreduced") || !axes.empty())
      text.fail();
    text.expect("=");
    axes = axesAt(text);
  }
  text.expect(">");
  return sharding;
}

std::optional<MeshText> readMesh(Attribute attribute) {
  Cursor text(attribute);
  return text.finish(meshAt(text));
}

std::optional<ShardingText> readSharding(Attribute attribute) {
  Cursor text(attribute);
  text.expect("sharding");
  return text.finish(shardingAt(text));
}

std::optional<SmallVector<ShardingText, 1>> readShardings(Attribute attribute) {
  Cursor text(attribute);
  SmallVector<ShardingText, 1> shardings;
  text.expect("sharding_per_value<");
  text.list("[", "]", [&] { shardings.push_back(shardingAt(text)); });
  text.expect(">");
  return text.finish(std::move(shardings));
}

std::optional<AxesText> readAxes(Attribute attribute) {
  Cursor text(attribute);
  if (!text.accept("manual_axes"))
    text.expect("axis_ref_list");
  return text.finish(axesAt(text));
}

bool isToken(Type type) {
  if (auto opaque = dyn_cast<OpaqueType>(type))
    return opaque.getDialectNamespace() == "stablehlo" && opaque.getTypeData() == "token";
  if (type.getDialect().getNamespace() != "stablehlo")
    return false;
  std::string printed;
  llvm::raw_string_ostream(printed) << type;
  return printed == "!stablehlo.token";
}

} // namespace kerf::foreign
