#include "kerf/Formats/TensorFile.h"
#include "kerf/Formats/HuggingFace/CheckpointFolder.h"

#include "kerf/Formats/Onnx/OnnxFile.h"
#include "kerf/Formats/Pt2/Pt2Archive.h"
#include "kerf/Support/Json.h"
#include "kerf/Support/Wording.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace kerf::rt {
namespace {

/// The safetensors format's own limit.
constexpr uint64_t maxHeaderBytes = 100'000'000;

std::optional<std::vector<int64_t>> integersOf(const Json &list) {
  if (!list.is_array())
    return std::nullopt;
  std::vector<int64_t> integers;
  for (const Json &element : list) {
    std::optional<int64_t> integer = integerOf(element);
    if (!integer || *integer < 0)
      return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

/// The bytes after the header that one tensor claims.
struct Claim {
  int64_t begin, end;
  std::string name;
};

/// The format gives every byte to one tensor. Offsets that do not would read another's elements.
Status checkClaims(const std::string &path, std::vector<Claim> claims, int64_t dataBytes) {
  const char *remedy =
      "the file or its data_offsets are damaged; write it again with safetensors.torch.save_file";
  std::erase_if(claims, [](const Claim &claim) { return claim.begin == claim.end; });
  std::ranges::sort(claims, {},
                    [](const Claim &claim) { return std::tie(claim.begin, claim.name); });
  auto clash = std::ranges::adjacent_find(
      claims, [](const Claim &first, const Claim &next) { return next.begin < first.end; });
  if (clash != claims.end())
    return Error{"tensors " + quote(clash[0].name) + " and " + quote(clash[1].name) + " in " +
                     quote(path) + " overlap, from byte " + std::to_string(clash[1].begin) +
                     " of the data",
                 remedy};
  claims.push_back({dataBytes, dataBytes, ""});
  int64_t end = 0;
  for (const Claim &claim : claims) {
    if (claim.begin != end)
      return Error{"bytes " + std::to_string(end) + " to " + std::to_string(claim.begin) +
                       " of the data in " + quote(path) + " belong to no tensor",
                   remedy};
    end = claim.end;
  }
  return {};
}

Status addTensor(TensorFile &file, const std::string &name, const Json &entry,
                 std::string_view data, std::vector<Claim> &claims) {
  std::string subject = "tensor " + quote(name) + " in " + quote(file.path);
  const Json &typeName = memberOf(entry, "dtype");
  auto shape = integersOf(memberOf(entry, "shape"));
  auto offsets = integersOf(memberOf(entry, "data_offsets"));
  if (!typeName.is_string() || !shape || !offsets || offsets->size() != 2 ||
      offsets->front() > offsets->back())
    return Error{subject + " lacks a valid dtype, shape or data_offsets"};
  if (static_cast<uint64_t>(offsets->back()) > data.size())
    return Error{subject + " ends " + std::to_string(offsets->back() - data.size()) +
                     " bytes past the end of the file",
                 "the file is truncated; copy or write it again"};
  claims.push_back({offsets->front(), offsets->back(), name});

  std::optional<DType> dtype = parseDType(typeName.get<std::string>());
  if (!dtype) {
    file.unusable[name] = {subject + " has the type " + quote(typeName.get<std::string>()) +
                               ", which kerf does not support",
                           "save it as F32, BF16, F16 or a signed integer"};
    return {};
  }
  int64_t stored = offsets->back() - offsets->front();
  if (denseBytes(*dtype, *shape) != stored)
    return Error{subject + " has " + std::to_string(stored) + " bytes, which is not the size of " +
                 formatShape(*shape) + " " + std::string(dtypeName(*dtype))};
  file.tensors[name] = {*dtype, *shape, rowMajorStrides(*shape), data.data() + offsets->front()};
  return {};
}

Status readSafetensors(TensorFile &file, std::string_view bytes) {
  std::string refusal = quote(file.path) + " is not a safetensors file: ";
  const char *remedy = "write it with safetensors.torch.save_file";
  uint64_t headerBytes = 0;
  if (bytes.size() < sizeof headerBytes)
    return Error{refusal + "it has only " + std::to_string(bytes.size()) + " bytes", remedy};
  std::memcpy(&headerBytes, bytes.data(), sizeof headerBytes);
  bytes.remove_prefix(sizeof headerBytes);
  if (headerBytes > bytes.size())
    return Error{refusal + "its header claims " + std::to_string(headerBytes) +
                     " bytes, but only " + std::to_string(bytes.size()) + " follow",
                 remedy};
  if (headerBytes > maxHeaderBytes)
    return Error{refusal + "its header has " + std::to_string(headerBytes) +
                     " bytes, and the limit is " + std::to_string(maxHeaderBytes),
                 remedy};

  KERF_LET(header, parseJson(bytes.substr(0, headerBytes), file.path));
  if (!header.is_object())
    return Error{refusal + "its header is not a JSON object", remedy};
  bytes.remove_prefix(headerBytes);
  std::vector<Claim> claims;
  for (const auto &entry : header.items())
    if (entry.key() != "__metadata__")
      KERF_TRY(addTensor(file, entry.key(), entry.value(), bytes, claims));
  KERF_TRY(checkClaims(file.path, std::move(claims), std::ssize(bytes)));
  if (const Json &metadata = memberOf(header, "__metadata__"); metadata.is_object())
    for (const auto &entry : metadata.items())
      if (entry.value().is_string())
        file.metadata[entry.key()] = entry.value().get<std::string>();
  return {};
}

Status readPt2(TensorFile &file) {
  KERF_LET(archive, Pt2Archive::open(file.path));
  KERF_LET(tensors, archive.tensors());
  file.mappings = {archive.mapping()};
  for (const Pt2Tensor &tensor : tensors) {
    if (tensor.problem)
      file.unusable[tensor.name] = *tensor.problem;
    else if (tensor.hasData)
      file.tensors[tensor.name] = {tensor.dtype, tensor.sizes, tensor.strides, tensor.data};
    else
      file.unusable[tensor.name] = {
          quote(file.path) + " was exported without weights: " + quote(tensor.name) +
              " has no data",
          "planning and compiling need none; to run it, export it with its weights loaded"};
  }
  return {};
}

template <typename Entry>
const Entry *lookUp(const std::map<std::string, Entry> &entries, const std::string &name,
                    bool mayLackPrefix) {
  auto found = entries.find(name);
  if (found == entries.end() && mayLackPrefix)
    found = entries.find(name.substr(name.find('.') + 1));
  return found == entries.end() ? nullptr : &found->second;
}

} // namespace

bool overlap(const Bounds &a, const Bounds &b) {
  for (size_t d = 0; d < std::min(a.size(), b.size()); ++d)
    if (a[d].second < b[d].first || b[d].second < a[d].first)
      return false;
  return true;
}

StoredTensor StoredTensor::inShards(DType dtype, const std::vector<int64_t> &shape,
                                    Assembler assemble) {
  return {dtype, shape, rowMajorStrides(shape), nullptr, {}, std::move(assemble)};
}

Result<StoredTensor> StoredTensor::assembled(const Bounds &wanted) const {
  if (!assemble)
    return *this;
  const int64_t bytes = *denseBytes(dtype, shape);
  char *whole = new (std::nothrow) char[bytes];
  if (!whole)
    return Error{"cannot allocate " + formatBytes(bytes) +
                 " of host memory to join the shards of a weight of " + formatShape(shape)};
  StoredTensor dense{dtype, shape, strides, whole, {}, {}, std::shared_ptr<char[]>(whole)};
  KERF_TRY(assemble(wanted, whole));
  return dense;
}

std::optional<int64_t> StoredTensor::read(int64_t first, int64_t stride, int64_t count, DType to,
                                          void *destination) const {
  if (pieces.empty())
    return convert(dtype, data + first * byteWidth(dtype), stride, to, destination, count);
  int64_t pieceSize = shape.front() * strides.front() / std::ssize(pieces);
  for (int64_t done = 0, run = 0; done < count; done += run) {
    int64_t at = first + done * stride, within = at % pieceSize;
    run = stride == 0 ? count : std::min(count - done, (pieceSize - within - 1) / stride + 1);
    if (auto misfit = convert(dtype, pieces[at / pieceSize] + within * byteWidth(dtype), stride, to,
                              static_cast<char *>(destination) + done * byteWidth(to), run))
      return misfit;
  }
  return std::nullopt;
}

const StoredTensor *TensorFile::find(const std::string &name) const {
  return lookUp(tensors, name, mayLackPrefix);
}

const Error *TensorFile::whyUnusable(const std::string &name) const {
  const Error *why = lookUp(unusable, name, mayLackPrefix);
  return why || !whyNamesDiffer || find(name) ? why : &*whyNamesDiffer;
}

Result<TensorFile> TensorFile::open(const std::string &path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    return openCheckpointFolder(path);
  KERF_LET(mapping, MappedFile::open(path));
  TensorFile file;
  file.path = path;
  std::string_view bytes = mapping->bytes();
  if (path.ends_with(".pt2") || (bytes.starts_with("PK\3\4") && !path.ends_with(".safetensors"))) {
    mapping.reset();
    KERF_TRY(readPt2(file));
  } else if (isOnnxPath(path)) {
    KERF_TRY(readOnnx(file));
  } else {
    file.mappings = {mapping};
    KERF_TRY(readSafetensors(file, bytes));
  }
  return file;
}

std::optional<int64_t> denseBytes(DType type, const std::vector<int64_t> &shape) {
  // Zeros are left out of the product, so that the strides of an empty tensor cannot overflow.
  int64_t bytes = byteWidth(type);
  for (int64_t size : shape)
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      return std::nullopt;
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

std::optional<int64_t> viewBytes(DType type, const std::vector<int64_t> &shape,
                                 const std::vector<int64_t> &strides, int64_t firstElement) {
  if (shape.size() != strides.size() || firstElement < 0)
    return std::nullopt;
  int64_t last = firstElement;
  for (size_t d = 0; d < shape.size(); ++d) {
    int64_t reach = 0;
    if (shape[d] < 0 || strides[d] < 0 ||
        __builtin_mul_overflow(std::max<int64_t>(shape[d] - 1, 0), strides[d], &reach) ||
        __builtin_add_overflow(last, reach, &last))
      return std::nullopt;
  }
  if (last >= INT64_MAX / byteWidth(type))
    return std::nullopt;
  return std::ranges::count(shape, 0) > 0 ? 0 : (last + 1) * byteWidth(type);
}

std::vector<int64_t> rowMajorStrides(const std::vector<int64_t> &shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t d = shape.size(); d > 1; --d)
    strides[d - 2] = strides[d - 1] * shape[d - 1];
  return strides;
}

} // namespace kerf::rt
