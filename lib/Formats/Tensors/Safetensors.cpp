#include "kerf/Formats/Safetensors.h"

#include "kerf/Support/Formatting.h"
#include "kerf/Support/Json.h"

#include <algorithm>
#include <cstring>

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

struct SafetensorsSource : TensorSource {
  std::string_view format() const override { return format::safetensors; }
  Result<TensorFile> open(const std::string &path) const override {
    KERF_LET(mapping, MappedFile::open(path));
    TensorFile file{.path = path, .mappings = {mapping}};
    KERF_TRY(readSafetensors(file, mapping->bytes()));
    return file;
  }
};

} // namespace

const TensorSource &safetensorsSource() {
  static const SafetensorsSource source;
  return source;
}

Result<SafetensorsHeader>
SafetensorsHeader::of(const std::vector<Entry> &entries,
                      const std::map<std::string, std::string> &metadata) {
  // The format allows no gaps, so the widest types go first to keep every tensor aligned.
  std::multimap<int64_t, const Entry *, std::greater<>> byWidth;
  for (const Entry &entry : entries)
    byWidth.emplace(byteWidth(entry.dtype), &entry);
  OrderedJson members = OrderedJson::object();
  if (!metadata.empty())
    members["__metadata__"] = metadata;
  SafetensorsHeader header;
  for (const auto &[width, entry] : byWidth) {
    const auto &[name, dtype, shape] = *entry;
    const int64_t start = header.dataBytes;
    if (!header.starts.emplace(name, start).second)
      return Error{"two outputs are named " + quote(name), "give each its own name"};
    const std::optional<int64_t> bytes = denseBytes(dtype, shape);
    if (!bytes || *bytes > INT64_MAX / 2 - start)
      return Error{"output " + quote(name) + " of shape " + formatShape(shape) +
                   " is too large for a file"};
    header.dataBytes += *bytes;
    members[name] = {
        {"dtype", dtypeName(dtype)}, {"shape", shape}, {"data_offsets", {start, header.dataBytes}}};
  }
  header.text = members.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
  header.text.resize((header.text.size() + 7) / 8 * 8, ' ');
  return header;
}

Result<std::span<char>> SafetensorsHeader::writeTo(PendingFile &file) const {
  const int64_t textBytes = std::ssize(text);
  KERF_LET(mapping, file.map(sizeof textBytes + textBytes + dataBytes));
  std::memcpy(mapping, &textBytes, sizeof textBytes);
  return std::span(std::ranges::copy(text, mapping + sizeof textBytes).out, dataBytes);
}

} // namespace kerf::rt
