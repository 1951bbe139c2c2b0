#include "kerf/Formats/Pt2/Pt2Archive.h"

#include "Zip.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

namespace kerf::rt {
namespace {

struct SchemaType {
  int64_t number;
  const char *name;
  std::optional<DType> dtype;
};

constexpr SchemaType schemaTypes[] = {
    {1, "uint8", DType::U8},       {2, "int8", DType::I8},      {3, "int16", DType::I16},
    {4, "int32", DType::I32},      {5, "int64", DType::I64},    {6, "float16", DType::F16},
    {7, "float32", DType::F32},    {8, "float64", DType::F64},  {9, "complex32", {}},
    {10, "complex64", {}},         {11, "complex128", {}},      {12, "bool", DType::Bool},
    {13, "bfloat16", DType::BF16}, {28, "uint16", {}},          {29, "float8_e4m3fn", {}},
    {30, "float8_e5m2", {}},       {31, "float8_e4m3fnuz", {}}, {32, "float8_e5m2fnuz", {}}};

constexpr int64_t stridedLayout = 7;

std::optional<int64_t> staticSize(const Json &value) {
  return integerOf(memberOf(value, "as_int"));
}

bool readSizes(const Json &list, std::vector<int64_t> &sizes) {
  if (!list.is_array())
    return false;
  for (const Json &element : list) {
    std::optional<int64_t> size = staticSize(element);
    if (!size)
      return false;
    sizes.push_back(*size);
  }
  return true;
}

Result<Pt2Tensor> readTensor(const Pt2Archive &archive, const std::string &folder,
                             const std::string &name, const Json &config) {
  std::string subject = "tensor " + quote(name) + " in " + quote(archive.path());
  if (memberOf(config, "use_pickle") == true)
    return Error{
        subject + " is pickled, and kerf never loads a pickle",
        "replace tensor subclasses and custom objects with plain tensors before exporting"};

  Pt2Tensor tensor;
  const Json &meta = memberOf(config, "tensor_meta");
  const Json &pathName = memberOf(config, "path_name");
  std::optional<int64_t> typeNumber = integerOf(memberOf(meta, "dtype"));
  std::optional<int64_t> offset = staticSize(memberOf(meta, "storage_offset"));
  if (!pathName.is_string() || !typeNumber || !offset ||
      !readSizes(memberOf(meta, "sizes"), tensor.sizes) ||
      !readSizes(memberOf(meta, "strides"), tensor.strides))
    return Error{subject + " lacks a valid path_name, dtype, sizes, strides or storage_offset",
                 "write the model again with torch.export.save"};
  if (integerOf(memberOf(meta, "layout")).value_or(stridedLayout) != stridedLayout)
    return Error{subject + " is not a dense tensor", "call to_dense() on it before exporting"};
  std::optional<DType> dtype = pt2DType(*typeNumber);
  tensor.name = name;
  if (!dtype) {
    tensor.problem = Error{subject + " has the type " + pt2DTypeName(*typeNumber) +
                               ", which kerf does not support",
                           "convert it to float32, bfloat16 or a signed integer before exporting"};
    return tensor;
  }

  tensor.isParam = memberOf(config, "is_param") == true;
  tensor.pathName = pathName.get<std::string>();
  tensor.dtype = *dtype;
  tensor.storageOffset = *offset;
  tensor.hasData = memberOf(memberOf(meta, "device"), "type") != "meta";
  std::optional<int64_t> needed = viewBytes(*dtype, tensor.sizes, tensor.strides, *offset);
  if (!needed || !denseBytes(*dtype, tensor.sizes))
    return Error{subject + " has impossible sizes or strides (shape " + formatShape(tensor.sizes) +
                 ")"};
  if (!tensor.hasData)
    return tensor;

  KERF_LET(storage, archive.entry(folder + tensor.pathName));
  // A fake tensor keeps its device and is saved with no bytes.
  tensor.hasData = !storage.empty() || *needed == 0;
  if (!tensor.hasData)
    return tensor;
  if (static_cast<uint64_t>(*needed) > storage.size())
    return Error{subject + " needs " + std::to_string(*needed) + " bytes, but its storage " +
                     quote(tensor.pathName) + " has " + std::to_string(storage.size()),
                 "write the model again with torch.export.save"};
  tensor.data = storage.data() + (*needed == 0 ? 0 : *offset * byteWidth(*dtype));
  return tensor;
}

} // namespace

Result<Pt2Archive> Pt2Archive::open(const std::string &path) {
  KERF_LET(file, MappedFile::open(path));
  KERF_LET(entries, readZipDirectory(file->bytes(), path));

  // The root folder has the name that the file had when it was saved.
  constexpr std::string_view marker = "archive_format";
  std::optional<std::string_view> root;
  for (const ZipEntry &entry : entries) {
    size_t afterRoot = entry.name.find('/') + 1;
    if (entry.name.substr(afterRoot) == marker && entry.contents.starts_with("pt2"))
      root = entry.name.substr(0, afterRoot);
  }
  if (!root)
    return Error{quote(path) + " is not a .pt2 archive: it has no 'archive_format' that says 'pt2'",
                 "write the model with torch.export.save from a recent PyTorch; kerf does not read "
                 "the pickles that torch.save writes"};

  Pt2Archive archive;
  archive.filePath = path;
  archive.file = file;
  for (const ZipEntry &entry : entries)
    if (entry.name.starts_with(*root) &&
        !archive.entries.emplace(entry.name.substr(root->size()), entry.contents).second)
      return Error{quote(path) + " has two entries named " + quote(entry.name),
                   "write the model again with torch.export.save"};
  if (auto order = archive.entries.find("byteorder");
      order != archive.entries.end() && !order->second.starts_with("little"))
    return Error{quote(path) + " was not written in little-endian byte order",
                 "export the model on a little-endian machine"};
  return archive;
}

Result<std::string_view> Pt2Archive::entry(const std::string &name) const {
  auto found = entries.find(name);
  if (found == entries.end())
    return Error{quote(filePath) + " has no entry " + quote(name),
                 "write the model with torch.export.save from a recent PyTorch"};
  return found->second;
}

Result<std::vector<Pt2Tensor>> Pt2Archive::tensors() const {
  std::vector<Pt2Tensor> all;
  for (std::string kind : {"weights", "constants"}) {
    std::string folder = "data/" + kind + "/";
    std::string name = folder + "model_" + kind + "_config.json";
    if (!contains(name) && contains(folder + "model.pt"))
      return Error{quote(filePath) + " keeps its " + kind + " in a pickle, which kerf never loads",
                   "export the model again with a recent PyTorch"};
    KERF_LET(text, entry(name));
    KERF_LET(document, parseJson(text, filePath + ":" + name));
    const Json &configs = memberOf(document, "config");
    if (!configs.is_object())
      return Error{"entry " + quote(name) + " of " + quote(filePath) + " has no 'config' object",
                   "write the model again with torch.export.save"};
    for (const auto &config : configs.items()) {
      KERF_LET(tensor, readTensor(*this, folder, config.key(), config.value()));
      tensor.isState = kind == "weights" || tensor.isParam;
      all.push_back(std::move(tensor));
    }
  }
  return all;
}

std::optional<DType> pt2DType(int64_t number) {
  for (const SchemaType &type : schemaTypes)
    if (type.number == number)
      return type.dtype;
  return std::nullopt;
}

std::string pt2DTypeName(int64_t number) {
  for (const SchemaType &type : schemaTypes)
    if (type.number == number)
      return type.name;
  return "number " + std::to_string(number);
}

} // namespace kerf::rt
