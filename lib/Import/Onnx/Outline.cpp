#include "Outline.h"

#include "kerf/Formats/Onnx/Protobuf.h"
#include "kerf/Import/Limits.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LEB128.h"

#include <onnx/onnx_pb.h>

namespace kerf::onnx {
namespace {

using llvm::formatv;

constexpr int64_t firstOpset = 13, lastOpset = 23;
/// Parsed, a field of two bytes can take three hundred.
constexpr int64_t maxFields = 5'000'000;
/// The newest that both of PyTorch's exporters write.
constexpr int64_t remedyOpset = 20;
constexpr size_t maxPathBytes = 1024;
constexpr StringLiteral scopesKey = "pkg.torch.onnx.name_scopes";
constexpr StringLiteral callKey = "pkg.torch.onnx.fx_node";
constexpr StringLiteral signatureKey = "pkg.torch.export.ExportedProgram.graph_signature";
constexpr StringLiteral foldedKey = "pkg.onnxscript.optimizer.folded_from";

// Fields that are newer than ONNX 1.12, which libprotobuf may therefore keep as unknown ones.
constexpr int nodeOverload = 8, nodeMetadata = 9, functionDefaults = 11, functionOverload = 13;
constexpr int graphMetadata = 16, valueMetadata = 4;

enum class Kind {
  Plain,
  Numbers,
  Model,
  Opset,
  Function,
  Graph,
  Node,
  Metadata,
  Attribute,
  Tensor,
  Value,
  ValueNotes,
  Type,
  TensorType,
  Shape,
  Dim
};

/// What the field with this number in onnx.proto holds, if the importer reads it.
std::optional<Kind> kindOf(Kind message, uint64_t number) {
  using enum Kind;
  // clang-format off
  static const std::map<Kind, std::map<uint64_t, Kind>> schema = {
      {Model, {{2, Plain}, {7, Graph}, {8, Opset}, {25, Function}}},
      {Opset, {{1, Plain}, {2, Plain}}},
      {Function, {{1, Plain}, {4, Plain}, {5, Plain}, {7, Node}, {9, Opset}, {10, Plain},
                  {functionDefaults, Attribute}, {functionOverload, Plain}}},
      {Graph, {{1, Node}, {5, Tensor}, {11, Value}, {12, Value}, {13, ValueNotes},
               {graphMetadata, Metadata}}},
      {Node, {{1, Plain}, {2, Plain}, {3, Plain}, {4, Plain}, {5, Attribute}, {7, Plain},
              {nodeOverload, Plain}, {nodeMetadata, Metadata}}},
      {Metadata, {{1, Plain}, {2, Plain}}},
      {Attribute, {{1, Plain}, {2, Plain}, {3, Plain}, {4, Plain}, {5, Tensor}, {6, Graph},
                   {7, Numbers}, {8, Numbers}, {20, Plain}, {21, Plain}}},
      {Value, {{1, Plain}, {2, Type}}},
      {ValueNotes, {{1, Plain}, {valueMetadata, Metadata}}},
      {Type, {{1, TensorType}}},
      {TensorType, {{1, Plain}, {2, Shape}}},
      {Shape, {{1, Dim}}},
      {Dim, {{1, Plain}, {2, Plain}}}};
  // clang-format on
  const std::map<uint64_t, Kind> &fields = schema.at(message);
  auto found = fields.find(number);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

/// Most of an export's notes, such as stack traces, are of no use, and would count against limits.
bool isWanted(Kind kind, StringRef payload) {
  auto holds = [&](StringRef key) { return payload.contains(key); };
  if (kind == Kind::Metadata)
    return llvm::any_of(std::array{scopesKey, callKey, signatureKey, foldedKey}, holds);
  return kind != Kind::ValueNotes || holds(foldedKey);
}

void appendField(std::string &message, uint64_t number, StringRef payload) {
  llvm::raw_string_ostream stream(message);
  llvm::encodeULEB128(number << 3 | rt::ProtoField::Delimited, stream);
  llvm::encodeULEB128(payload.size(), stream);
  stream << payload;
}

/// The recursion is bounded, because opening the file has checked how deep subgraphs nest.
struct Stripper {
  Result<std::string> strip(Kind message, std::string_view bytes) {
    std::string kept;
    if (message == Kind::Tensor) {
      TensorProto stub;
      stub.add_dims(bytes.data() - file.data());
      return stub.SerializeAsString();
    }
    KERF_TRY(rt::forEachField(bytes, fieldsLeft, [&](const rt::ProtoField &field) -> Status {
      std::optional<Kind> kind = kindOf(message, field.number);
      if (!kind || !isWanted(*kind, field.payload))
        return {};
      if (kind != Kind::Plain && kind != Kind::Numbers) {
        KERF_LET(inner, strip(*kind, field.payload));
        appendField(kept, field.number, inner);
        return {};
      }
      bytesLeft -= std::ssize(field.whole) * (kind == Kind::Numbers ? sizeof(int64_t) : 1);
      if (bytesLeft < 0)
        return Error{"without its weights, the graph is past the limit of " +
                     formatBytes(limits::graphBytes)};
      kept += field.whole;
      return {};
    }));
    return kept;
  }

  std::string_view file;
  int64_t fieldsLeft = maxFields, bytesLeft = limits::graphBytes;
};

/// The values of a field that holds strings or messages, whether or not the library knows it.
std::vector<std::string> valuesOf(const google::protobuf::Message &message, int number) {
  std::vector<std::string> values;
  const google::protobuf::Reflection &reflection = *message.GetReflection();
  if (const auto *field = message.GetDescriptor()->FindFieldByNumber(number)) {
    if (!field->is_repeated())
      return {reflection.GetString(message, field)};
    for (int index : llvm::seq(reflection.FieldSize(message, field)))
      values.push_back(reflection.GetRepeatedMessage(message, field, index).SerializeAsString());
  }
  const google::protobuf::UnknownFieldSet &unknown = reflection.GetUnknownFields(message);
  for (int index : llvm::seq(unknown.field_count()))
    if (const auto &field = unknown.field(index);
        field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      values.push_back(field.length_delimited());
  return values;
}

/// The value of `key` in a field of metadata, or "".
std::string noteOf(const google::protobuf::Message &message, int number, StringRef key) {
  for (const std::string &bytes : valuesOf(message, number))
    if (::onnx::StringStringEntryProto entry; entry.ParseFromString(bytes) && entry.key() == key)
      return entry.value();
  return "";
}

bool isDefaultDomain(StringRef domain) { return domain.empty() || domain == "ai.onnx"; }

std::string qualified(const std::string &domain, const std::string &name) {
  return isDefaultDomain(domain) ? name : domain + "." + name;
}

template <typename Opsets>
Status checkOpsets(const Opsets &opsets, bool isRequired) {
  std::string remedy = formatv("export it with opset_version={0}, or convert it with "
                               "onnx.version_converter.convert_version(model, {0})",
                               remedyOpset);
  for (const auto &opset : opsets) {
    if (!isDefaultDomain(opset.domain()))
      continue;
    if (opset.version() < firstOpset || opset.version() > lastOpset)
      return Error{formatv("the model uses opset {0}, but only {1} to {2} are supported",
                           opset.version(), firstOpset, lastOpset),
                   remedy};
    isRequired = false;
  }
  return isRequired ? Error{"the model names no ONNX opset", remedy} : Status();
}

/// "/layer1/layer1.0/conv1/Conv" is in "layer1.0.conv1": an element of a list repeats its name.
std::string pathInName(StringRef name) {
  std::string path;
  StringRef previous;
  for (StringRef part : llvm::split(name.rsplit('/').first.drop_front(), '/')) {
    if (!previous.empty() && part.starts_with((previous + ".").str()))
      path += part.drop_front(previous.size());
    else
      path += (path.empty() ? "" : ".") + part.str();
    previous = part;
  }
  return path;
}

} // namespace

Result<Outline> Outline::parse(const rt::OnnxFile &file) {
  std::string_view bytes = file.mapping->bytes();
  KERF_LET(stripped, Stripper{bytes}.strip(Kind::Model, bytes));
  Outline outline;
  outline.file = &file;
  outline.model = std::make_shared<ModelProto>();
  if (!outline.model->ParseFromString(stripped) || !outline.model->has_graph())
    return Error{"the file is truncated, or is not an ONNX model",
                 "copy it again, or write it with torch.onnx.export"};
  KERF_TRY(checkOpsets(outline.model->opset_import(), /*isRequired=*/true));
  for (const auto &opset : outline.model->opset_import())
    if (isDefaultDomain(opset.domain()))
      outline.version = opset.version();
  for (const FunctionProto &function : outline.model->functions()) {
    KERF_TRY(checkOpsets(function.opset_import(), /*isRequired=*/false));
    std::string name = qualified(function.domain(), function.name());
    outline.functions[name + ":" + llvm::join(valuesOf(function, functionOverload), "")] =
        &function;
  }
  return outline;
}

const GraphProto &Outline::graph() const { return model->graph(); }

bool Outline::isFromPyTorch() const { return model->producer_name() == "pytorch"; }

std::string Outline::exportSignature() const {
  return noteOf(graph(), graphMetadata, signatureKey);
}

llvm::StringMap<std::vector<std::string>> Outline::foldedValues() const {
  llvm::StringMap<std::vector<std::string>> folded;
  for (const auto &value : graph().value_info()) {
    // "['fc.weight', 'val_3']"
    std::string list = noteOf(value, valueMetadata, foldedKey);
    std::vector<std::string> &sources = folded[value.name()];
    bool isQuoted = false;
    for (StringRef part : llvm::split(list, '\''))
      if (std::exchange(isQuoted, !isQuoted) && !part.empty())
        sources.push_back(part.str());
  }
  return folded;
}

const rt::OnnxTensor *Outline::tensor(const TensorProto &proto) const {
  auto found = proto.dims_size() == 1 ? file->tensors.find(proto.dims(0)) : file->tensors.end();
  return found == file->tensors.end() ? nullptr : &found->second;
}

const FunctionProto *Outline::callee(const NodeProto &node) const {
  if (functions.empty())
    return nullptr;
  return functions.lookup(operatorOf(node) + ":" + llvm::join(valuesOf(node, nodeOverload), ""));
}

std::string operatorOf(const NodeProto &node) { return qualified(node.domain(), node.op_type()); }

std::string modulePathOf(const NodeProto &node, StringRef fallback) {
  // "['', 'model', 'model.norm', 'mul_3']" ends with the node's own name.
  std::string scopes = noteOf(node, nodeMetadata, scopesKey);
  if (StringRef path = StringRef(scopes).rsplit("', '").first.rsplit('\'').second; !path.empty())
    return path.take_front(maxPathBytes).str();
  StringRef name = StringRef(node.name()).take_front(maxPathBytes);
  return name.starts_with("/") && name.count('/') > 1 ? pathInName(name) : fallback.str();
}

std::string exportedCallOf(const NodeProto &node) { return noteOf(node, nodeMetadata, callKey); }

std::vector<AttributeProto> defaultsOf(const FunctionProto &function) {
  std::vector<AttributeProto> defaults;
  for (const std::string &bytes : valuesOf(function, functionDefaults))
    if (!defaults.emplace_back().ParseFromString(bytes))
      defaults.pop_back();
  return defaults;
}

} // namespace kerf::onnx
