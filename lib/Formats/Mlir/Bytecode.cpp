// Finds tensors in MLIR's bytecode. Of its sections, this reads the strings, the dialects' names,
// the builtin types and attributes that describe a resource, and the resources. It reads no op.

#include "Scanners.h"

#include <bit>

namespace kerf::rt {
namespace {

enum Section { Strings, Dialects, Entries, EntrySizes, Ops, Resources, ResourceSizes };
/// The codes with which the builtin dialect starts a type or an attribute.
enum Code { Integer = 0, BF16 = 3, F16, F32, F64, RankedTensor = 13, DenseResource = 16 };

/// Past its end it gives zeros, and is `damaged`.
struct Cursor {
  std::string_view take(uint64_t count) {
    damaged |= count > rest.size();
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }

  uint8_t byte() {
    const std::string_view taken = take(1);
    return taken.empty() ? 0 : taken[0];
  }

  /// The zeros at the bottom of the first byte count the bytes that follow.
  uint64_t number() {
    const uint8_t first = byte();
    const int more = std::countr_zero(first);
    uint64_t value = 0;
    for (int at = 0; at < more; ++at)
      value |= uint64_t{byte()} << (8 * at);
    return more == 8 ? value : (value << (7 - more)) | (first >> (more + 1));
  }

  /// The length of a list, each of whose items has a byte at least.
  uint64_t count() {
    const uint64_t value = number();
    damaged |= value > rest.size();
    return damaged ? 0 : value;
  }

  void align(uint64_t alignment, const char *origin) {
    if (const uint64_t over = alignment ? (rest.data() - origin) % alignment : 0)
      take(alignment - over);
  }

  std::pair<int, std::string_view> section(const char *origin) {
    const uint8_t id = byte();
    const uint64_t length = number();
    if (id & 0x80)
      align(number(), origin);
    return {id & 0x7f, take(length)};
  }

  bool hasMore() const { return !damaged && !rest.empty(); }

  std::string_view rest;
  bool damaged = false;
};

void appendNumber(std::string &bytes, uint64_t value) {
  bytes += '\0';
  for (int at = 0; at < 8; ++at)
    bytes += static_cast<char>(value >> (8 * at));
}

std::string makeSection(Section id, const std::string &data) {
  std::string bytes(1, static_cast<char>(id));
  appendNumber(bytes, data.size());
  return bytes + data;
}

std::string_view itemOf(const std::vector<std::string_view> &list, uint64_t index) {
  return index < list.size() ? list[index] : std::string_view();
}

class BytecodeScanner {
public:
  explicit BytecodeScanner(MlirFile &file) : file(file), origin(file.contents.data()) {}

  void run() {
    Cursor in{file.contents.substr(4)};
    const uint64_t version = in.number();
    in.take(in.rest.find('\0') + 1); // The producer.
    std::vector<std::pair<int, std::string_view>> wholes;
    while (in.hasMore()) {
      const char *start = in.rest.data();
      const auto [id, data] = in.section(origin);
      if (!sections.emplace(id, data).second)
        return;
      if (id == Resources || id == ResourceSizes)
        wholes.emplace_back(id, std::string_view(start, in.rest.data() - start));
    }
    if (in.damaged)
      return;
    readNames(version);
    readEntries();
    const std::optional<std::string> declarations = readResources();
    if (!declarations)
      return file.keys.clear();
    for (std::string_view attribute : attributes)
      readUse({attribute});
    for (const auto &[id, whole] : wholes)
      file.edits.emplace_back(whole,
                              makeSection(Section(id), id == Resources ? "" : *declarations));
  }

private:
  void readNames(uint64_t version) {
    Cursor in{sections[Strings]};
    std::vector<uint64_t> sizes(in.count());
    for (auto size = sizes.rbegin(); size != sizes.rend(); ++size)
      *size = in.number();
    for (uint64_t size : sizes)
      strings.push_back(in.take(size).substr(0, size - 1));

    in = {sections[Dialects]};
    for (uint64_t left = in.count(); left > 0; --left) {
      const uint64_t name = in.number();
      dialects.push_back(itemOf(strings, version > 0 ? name >> 1 : name));
      if (version > 0 && (name & 1))
        in.section(origin);
    }
  }

  /// Those of other dialects, and those that are stored as text, are left empty.
  void readEntries() {
    Cursor sizes{sections[EntrySizes]}, data{sections[Entries]};
    const uint64_t attributeCount = sizes.number();
    sizes.number();
    while (sizes.hasMore()) {
      const bool isBuiltin = itemOf(dialects, sizes.number()) == "builtin";
      for (uint64_t left = sizes.count(); left > 0; --left) {
        const uint64_t size = sizes.number();
        const std::string_view entry = data.take(size >> 1);
        (attributes.size() < attributeCount ? attributes : types)
            .push_back(isBuiltin && (size & 1) ? entry : std::string_view());
      }
    }
  }

  /// Gives the section of sizes for a file that only declares the resources.
  std::optional<std::string> readResources() {
    Cursor sizes{sections[ResourceSizes]}, data{sections[Resources]};
    std::string declarations;
    appendNumber(declarations, 0);
    // The first groups belong to tools, and no attribute refers to them.
    for (uint64_t group = 0, external = sizes.count(); sizes.hasMore(); ++group) {
      const uint64_t owner = sizes.number(), count = sizes.count();
      if (group >= external && itemOf(dialects, owner) != "builtin")
        return std::nullopt;
      if (group >= external)
        appendNumber(declarations, owner), appendNumber(declarations, count);
      for (uint64_t left = count; left > 0; --left) {
        const uint64_t key = sizes.number();
        Cursor blob{data.take(sizes.number())};
        const uint8_t kind = sizes.byte();
        if (group < external)
          continue;
        appendNumber(declarations, key), appendNumber(declarations, 0);
        declarations += static_cast<char>(kind);
        const uint64_t alignment = blob.number(), size = blob.number();
        blob.align(alignment, origin);
        file.keys.emplace_back(itemOf(strings, key));
        blobs.push_back(blob.take(size));
      }
    }
    return sizes.damaged || data.damaged ? std::nullopt : std::optional(declarations);
  }

  static std::optional<DType> readElement(Cursor in) {
    const uint64_t code = in.number();
    if (code == Integer) {
      const uint64_t form = in.number();
      return mlirDType((form % 4 == 2 ? "ui" : "i") + std::to_string(form / 4));
    }
    constexpr DType floats[] = {DType::BF16, DType::F16, DType::F32, DType::F64};
    return code >= BF16 && code <= F64 ? std::optional(floats[code - BF16]) : std::nullopt;
  }

  void readUse(Cursor in) {
    if (in.number() != DenseResource)
      return;
    Cursor type{itemOf(types, in.number())};
    const uint64_t handle = in.number();
    if (type.number() != RankedTensor || handle >= blobs.size())
      return;
    constexpr uint64_t maxRank = 64;
    std::vector<int64_t> shape(std::min(type.count(), maxRank));
    for (int64_t &size : shape) {
      const uint64_t zigzag = type.number();
      size = zigzag & 1 ? -1 : static_cast<int64_t>(zigzag >> 1);
    }
    const std::optional<DType> dtype = readElement({itemOf(types, type.number())});
    if (dtype && denseBytes(*dtype, shape))
      file.tensors.try_emplace(file.keys[handle], MlirFile::Tensor{*dtype, shape, blobs[handle]});
  }

  MlirFile &file;
  const char *origin;
  std::map<int, std::string_view> sections;
  std::vector<std::string_view> strings, dialects, attributes, types, blobs;
};

} // namespace

void scanMlirBytecode(MlirFile &file) { BytecodeScanner(file).run(); }

} // namespace kerf::rt
