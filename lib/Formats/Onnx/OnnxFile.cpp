// The field numbers are those of onnx.proto.

#include "kerf/Formats/Onnx/OnnxFile.h"

#include "kerf/Formats/Onnx/Protobuf.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <charconv>
#include <deque>
#include <filesystem>
#include <set>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

constexpr int64_t maxFields = 20'000'000;
constexpr size_t maxTensors = 500'000;
constexpr size_t maxExternalFiles = 20'000;
constexpr size_t maxRank = 20;
constexpr size_t maxNameBytes = 1024;
constexpr int maxSubgraphDepth = 16;
constexpr int64_t maxDecodedBytes = int64_t{256} << 20;

/// All that the tensors point into.
struct Storage {
  std::shared_ptr<MappedFile> model;
  std::map<std::string, std::shared_ptr<MappedFile>, std::less<>> external;
  std::deque<std::string> decoded;
};

/// The ways in which a TensorProto can give its elements.
struct Payload {
  std::optional<std::string_view> raw;
  std::vector<ProtoField> typed;
  bool isExternal = false;
  std::string_view location, offset = "0", length;
};

std::optional<int64_t> parseCount(std::string_view text) {
  int64_t count = 0;
  auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem != std::errc() || end != text.data() + text.size() || count < 0)
    return std::nullopt;
  return count;
}

class Indexer {
public:
  Indexer(const std::string &path, Storage &storage, OnnxFile &file)
      : path(path), storage(storage), file(file) {}

  Status model() {
    return forEachField(storage.model->bytes(), budget, [&](const ProtoField &field) -> Status {
      if (field.number == 7)
        return graph(field.payload, 0);
      return field.number == 25 ? function(field.payload) : Status();
    });
  }

private:
  Status graph(std::string_view bytes, int depth) {
    if (depth > maxSubgraphDepth)
      return Error{"subgraphs are nested deeper than " + std::to_string(maxSubgraphDepth)};
    return forEachField(bytes, budget, [&](const ProtoField &field) -> Status {
      if (field.number == 15)
        return Error{"sparse initializers are not supported", "store them as dense tensors"};
      if (field.number == 1)
        return node(field.payload, depth);
      return field.number == 5 ? tensor(field.payload, std::nullopt, depth) : Status();
    });
  }

  Status function(std::string_view bytes) {
    return forEachField(bytes, budget, [&](const ProtoField &field) -> Status {
      if (field.number == 11)
        return attribute(field.payload, "default", 1);
      return field.number == 7 ? node(field.payload, 1) : Status();
    });
  }

  Status node(std::string_view bytes, int depth) {
    std::string_view output;
    KERF_TRY(forEachField(bytes, budget, [&](const ProtoField &field) -> Status {
      if (field.number == 2 && output.empty())
        output = field.payload;
      return {};
    }));
    return forEachField(bytes, budget, [&](const ProtoField &field) {
      return field.number == 5 ? attribute(field.payload, output, depth) : Status();
    });
  }

  Status attribute(std::string_view bytes, std::string_view output, int depth) {
    return forEachField(bytes, budget, [&](const ProtoField &field) -> Status {
      if (field.number == 5)
        return tensor(field.payload, output, depth);
      return field.number == 6 ? graph(field.payload, depth + 1) : Status();
    });
  }

  Status tensor(std::string_view bytes, std::optional<std::string_view> output, int depth) {
    if (file.tensors.size() == maxTensors)
      return Error{"the model has more than " + std::to_string(maxTensors) + " tensors"};
    int64_t offset = bytes.data() - storage.model->bytes().data();
    OnnxTensor &tensor = file.tensors[offset];
    Payload payload;
    KERF_TRY(forEachField(
        bytes, budget, [&](const ProtoField &field) { return readField(field, tensor, payload); }));
    tensor.isInitializer = !output;
    tensor.name = tensor.valueName = output.value_or(tensor.valueName);
    if (tensor.name.size() > maxNameBytes)
      return Error{"a tensor's name has more than " + std::to_string(maxNameBytes) + " bytes"};
    if (depth > 0 || (output && names.contains(tensor.name)))
      tensor.name += "@" + std::to_string(offset);
    if (!names.insert(tensor.name).second)
      return Error{"two tensors are named " + quote(tensor.name)};
    if (Status status = locate(tensor, payload); !status.ok())
      return Error{"tensor " + quote(tensor.name) + ": " + status.error().message,
                   status.error().remedy};
    return {};
  }

  Status readField(const ProtoField &field, OnnxTensor &tensor, Payload &payload) {
    std::string_view rest = field.payload;
    switch (field.number) {
    case 1:
      while (!rest.empty() && tensor.shape.size() <= maxRank)
        tensor.shape.push_back(takeVarint(rest).value_or(-1));
      return {};
    case 2:
      tensor.typeNumber = takeVarint(rest).value_or(0);
      return {};
    case 4:
    case 5:
    case 7:
    case 10:
      payload.typed.push_back(field);
      return {};
    case 8:
      tensor.valueName = rest.substr(0, maxNameBytes + 1);
      return {};
    case 9:
      payload.raw = rest;
      return {};
    case 13:
      return readExternalEntry(rest, payload);
    case 14:
      payload.isExternal = takeVarint(rest) == 1;
      return {};
    default:
      return {};
    }
  }

  Status readExternalEntry(std::string_view bytes, Payload &payload) {
    std::string_view key, value;
    KERF_TRY(forEachField(bytes, budget, [&](const ProtoField &field) -> Status {
      if (field.number <= 2)
        (field.number == 1 ? key : value) = field.payload;
      return {};
    }));
    if (key == "location")
      payload.location = value;
    else if (key == "offset" || key == "length")
      (key == "offset" ? payload.offset : payload.length) = value;
    return {};
  }

  Status locate(OnnxTensor &tensor, const Payload &payload) {
    if (tensor.shape.size() > maxRank)
      return Error{"it has more than " + std::to_string(maxRank) + " dimensions"};
    Result<DType> dtype = onnxDType(tensor.typeNumber);
    if (!dtype.ok()) {
      tensor.data = dtype.error();
      return {};
    }
    std::optional<int64_t> size = denseBytes(*dtype, tensor.shape);
    if (!size)
      return Error{"its shape " + formatShape(tensor.shape) + " is not valid"};
    if (payload.isExternal)
      return locateExternal(tensor, payload, *size);
    KERF_LET(bytes, payload.raw ? *payload.raw : decode(payload.typed, *dtype));
    if (std::ssize(bytes) != *size)
      return Error{"it has " + std::to_string(bytes.size()) + " bytes, which is not the size of " +
                   formatShape(tensor.shape) + " " + std::string(dtypeName(*dtype))};
    tensor.data = bytes.data();
    return {};
  }

  Result<std::string_view> decode(const std::vector<ProtoField> &fields, DType dtype) {
    bool isFixed = dtype == DType::F32 || dtype == DType::F64;
    if (isFixed && fields.size() == 1)
      return fields.front().payload;
    std::string &bytes = storage.decoded.emplace_back();
    for (const ProtoField &field : fields) {
      std::string_view rest = field.payload;
      decodedBytes += std::ssize(rest) * (isFixed ? 1 : byteWidth(dtype));
      if (decodedBytes > maxDecodedBytes)
        return Error{"the model's lists of numbers pass the limit of " +
                         formatBytes(maxDecodedBytes),
                     "store its tensors as raw_data"};
      if (isFixed)
        bytes += rest;
      else
        while (std::optional<uint64_t> number = takeVarint(rest))
          bytes.append(reinterpret_cast<const char *>(&*number), byteWidth(dtype));
    }
    return std::string_view(bytes);
  }

  /// Null if the file does not exist.
  Result<std::shared_ptr<MappedFile>> mapExternal(std::string_view location) {
    if (auto known = storage.external.find(location); known != storage.external.end())
      return known->second;
    if (storage.external.size() == maxExternalFiles)
      return Error{"the model has more than " + std::to_string(maxExternalFiles) + " data files",
                   "save it with all_tensors_to_one_file=True"};
    Error outside{"its external data " + quote(location.substr(0, maxNameBytes)) +
                      " is not a file in the model's folder",
                  "keep external data, and not a link to it, in the folder of the model"};
    if (location.empty() || location.size() > maxNameBytes || location.find('\0') != location.npos)
      return outside;
    fs::path relative(location);
    if (relative.is_absolute() || std::ranges::count(relative, fs::path("..")) > 0)
      return outside;

    std::error_code problem;
    fs::path folder = fs::canonical(fs::absolute(path, problem).parent_path(), problem);
    if (problem)
      return Error{"cannot find the model's folder: " + problem.message()};
    fs::path real = fs::canonical(folder / relative, problem);
    std::shared_ptr<MappedFile> mapping;
    if (!problem) {
      if (std::ranges::mismatch(folder, real).in1 != folder.end())
        return outside;
      KERF_LET(opened, MappedFile::open(real));
      mapping = opened;
    }
    return storage.external[std::string(location)] = mapping;
  }

  Status locateExternal(OnnxTensor &tensor, const Payload &payload, int64_t size) {
    KERF_LET(mapping, mapExternal(payload.location));
    std::optional<int64_t> offset = parseCount(payload.offset);
    if (!offset || (!payload.length.empty() && parseCount(payload.length) != size))
      return Error{"its external data needs an offset and a length of " + std::to_string(size)};
    if (!mapping) {
      tensor.data = Error{"tensor " + quote(tensor.name) + " is in " + quote(payload.location) +
                              ", which is missing",
                          "copy that file to the folder of the model"};
      return {};
    }
    if (*offset > std::ssize(mapping->bytes()) - size)
      return Error{"it ends past the end of " + quote(payload.location),
                   "that file is truncated; copy or write it again"};
    tensor.data = mapping->bytes().data() + *offset;
    return {};
  }

  const std::string &path;
  Storage &storage;
  OnnxFile &file;
  std::set<std::string> names;
  int64_t budget = maxFields, decodedBytes = 0;
};

} // namespace

Result<OnnxFile> OnnxFile::open(const std::string &path) {
  KERF_LET(mapping, MappedFile::open(path));
  auto storage = std::make_shared<Storage>();
  storage->model = mapping;
  OnnxFile file;
  file.mapping = std::shared_ptr<MappedFile>(storage, mapping.get());
  if (Status status = Indexer(path, *storage, file).model(); !status.ok())
    return Error{path + ": " + status.error().message, status.error().remedy};
  return file;
}

Result<DType> onnxDType(int64_t number) {
  using enum DType;
  static const std::map<int64_t, DType> known = {
      {1, F32}, {2, U8}, {3, I8}, {6, I32}, {7, I64}, {9, Bool}, {10, F16}, {11, F64}, {16, BF16}};
  static const std::map<int64_t, std::string> others = {
      {4, "uint16"},     {5, "int16"},       {8, "string"}, {12, "uint32"}, {13, "uint64"},
      {14, "complex64"}, {15, "complex128"}, {21, "uint4"}, {22, "int4"}};
  if (auto found = known.find(number); found != known.end())
    return found->second;
  std::string name = others.contains(number) ? others.at(number) : std::to_string(number);
  return Error{
      "element type " + name + " is not supported",
      "the types are bool, uint8, int8, int32, int64, float16, bfloat16, float and double"};
}

} // namespace kerf::rt
