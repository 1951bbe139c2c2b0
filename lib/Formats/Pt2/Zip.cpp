#include "Zip.h"

#include "kerf/Support/Formatting.h"

#include <cstring>

namespace kerf::rt {
namespace {

constexpr std::string_view localSignature = "PK\3\4", centralSignature = "PK\1\2",
                           endSignature = "PK\5\6", end64Signature = "PK\6\6",
                           locatorSignature = "PK\6\7";
constexpr uint64_t endSize = 22, locatorSize = 20, maxCommentSize = 0xffff;
constexpr uint64_t zip64Field = 1, inZip64Field = 0xffffffff;
constexpr uint64_t maxEntries = 1'000'000;

/// Reads little-endian fields in order. A read past the end gives zeros and marks the reader, so a
/// record is checked once, after all its fields.
class Reader {
public:
  explicit Reader(std::string_view bytes, uint64_t start = 0) : rest(bytes) { take(start); }

  std::string_view take(uint64_t size) {
    if (failed || size > rest.size()) {
      failed = true;
      return {};
    }
    std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
  uint64_t number(uint64_t width) {
    uint64_t value = 0;
    if (std::string_view bytes = take(width); !failed)
      std::memcpy(&value, bytes.data(), width);
    return value;
  }
  void expect(std::string_view signature) {
    if (take(signature.size()) != signature)
      failed = true;
  }
  bool ok() const { return !failed; }

private:
  std::string_view rest;
  bool failed = false;
};

struct Directory {
  uint64_t count, start;
};

std::optional<Directory> findDirectory(std::string_view archive) {
  if (archive.size() < endSize)
    return std::nullopt;
  uint64_t last = archive.size() - endSize;
  uint64_t first = last - std::min(last, maxCommentSize);
  size_t found = archive.substr(first).rfind(endSignature, last - first);
  if (found == std::string_view::npos)
    return std::nullopt;
  uint64_t end = first + found;

  Reader locator(archive, end - std::min(end, locatorSize));
  locator.expect(locatorSignature);
  locator.take(4);
  bool isZip64 = locator.ok();

  Reader record(archive, isZip64 ? locator.number(8) : end);
  record.expect(isZip64 ? end64Signature : endSignature);
  record.take(isZip64 ? 28 : 6);
  uint64_t count = record.number(isZip64 ? 8 : 2);
  record.take(isZip64 ? 8 : 4);
  uint64_t start = record.number(isZip64 ? 8 : 4);
  return record.ok() ? std::optional(Directory{count, start}) : std::nullopt;
}

std::string_view findZip64Field(std::string_view extra) {
  for (Reader fields(extra); fields.ok();) {
    uint64_t kind = fields.number(2);
    std::string_view field = fields.take(fields.number(2));
    if (kind == zip64Field)
      return field;
  }
  return {};
}

} // namespace

Result<std::vector<ZipEntry>> readZipDirectory(std::string_view archive, const std::string &path) {
  const char *saveAgain = "copy it again, or write it again with torch.export.save";
  if (archive.empty())
    return Error{quote(path) + " is empty", saveAgain};
  std::optional<Directory> directory = findDirectory(archive);
  if (!directory && archive.starts_with(localSignature))
    return Error{quote(path) + " is truncated: its zip directory is missing", saveAgain};
  if (!directory)
    return Error{quote(path) + " is not a .pt2 archive: it is not a zip file",
                 "write the model with torch.export.save"};
  if (directory->count > maxEntries)
    return Error{quote(path) + " lists " + std::to_string(directory->count) +
                 " entries, and the limit is " + std::to_string(maxEntries)};

  std::vector<ZipEntry> entries;
  Reader central(archive, directory->start);
  for (uint64_t i = 0; i < directory->count; ++i) {
    central.expect(centralSignature);
    central.take(4);
    bool isEncrypted = central.number(2) & 1;
    bool isCompressed = central.number(2) != 0;
    central.take(8);
    uint64_t storedSize = central.number(4);
    uint64_t size = central.number(4);
    uint64_t nameSize = central.number(2);
    uint64_t extraSize = central.number(2);
    uint64_t commentSize = central.number(2);
    central.take(8);
    uint64_t start = central.number(4);
    std::string_view name = central.take(nameSize);
    Reader wide(findZip64Field(central.take(extraSize)));
    central.take(commentSize);
    for (uint64_t *field : {&size, &storedSize, &start})
      if (*field == inZip64Field)
        *field = wide.number(8);
    if (!central.ok() || !wide.ok())
      return Error{quote(path) + " is damaged: its zip directory cannot be read", saveAgain};
    if (name.ends_with('/'))
      continue;
    if (isCompressed || isEncrypted)
      return Error{"entry " + quote(name) + " of " + quote(path) + " is " +
                       (isEncrypted ? "encrypted" : "compressed") + ", so it cannot be mapped",
                   "use the file as torch.export.save wrote it, or repack it with 'zip -0'"};

    // The local header's sizes may be absent, and its extra field differs from the central one.
    Reader local(archive, start);
    local.expect(localSignature);
    local.take(22);
    uint64_t localNameSize = local.number(2);
    local.take(localNameSize + local.number(2));
    std::string_view contents = local.take(size);
    if (!local.ok() || size != storedSize)
      return Error{quote(path) + " is damaged: entry " + quote(name) +
                       " is not where the zip directory says",
                   saveAgain};
    entries.push_back({name, contents});
  }
  return entries;
}

} // namespace kerf::rt
