// The resources and the large constants of an MLIR file, as a source of tensors. Text is decoded
// when a rank asks for it, and only the rows that it asks for.

#include "Scanners.h"

#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>

namespace kerf::rt {

MlirFile MlirFile::scan(std::string_view contents, bool withInline) {
  MlirFile file{.contents = contents};
  if (contents.starts_with(mlirBytecodeSignature))
    scanMlirBytecode(file);
  else
    scanMlirText(file, withInline);
  return file;
}

int64_t MlirFile::graphBytes() const {
  int64_t bytes = std::ssize(contents);
  for (const auto &[part, replacement] : edits)
    bytes += std::ssize(replacement) - std::ssize(part);
  return bytes;
}

std::string MlirFile::graph() const {
  std::string bytes;
  const char *done = contents.data();
  for (const auto &[part, replacement] : edits) {
    bytes.append(done, part.data() - done).append(replacement);
    done = part.data() + part.size();
  }
  return bytes.append(done, contents.data() + contents.size());
}

namespace {

/// False if a character is not a digit.
bool decodeHex(std::string_view text, char *bytes) {
  static constexpr auto digits = [] {
    std::array<uint8_t, 256> table = {};
    table.fill(0xff);
    for (uint8_t value = 0; value < 16; ++value)
      table["0123456789abcdef"[value]] = table["0123456789ABCDEF"[value]] = value;
    return table;
  }();
  const uint8_t *table = digits.data(), *in = reinterpret_cast<const uint8_t *>(text.data());
  uint8_t seen = 0;
  for (size_t at = 0, count = text.size() / 2; at < count; ++at) {
    const uint8_t high = table[in[2 * at]], low = table[in[2 * at + 1]];
    seen |= high | low;
    bytes[at] = static_cast<char>(high << 4 | low);
  }
  return seen < 16;
}

Result<StoredTensor> store(const MlirFile::Tensor &tensor, const std::string &subject) {
  const int64_t bytes = *denseBytes(tensor.dtype, tensor.shape);
  const int64_t stored = std::ssize(tensor.data) / (tensor.isHex ? 2 : 1);
  if (tensor.data.empty())
    return Error{subject + " has no data, because it was elided",
                 "print the module whole, or pass --weights FILE"};
  // Some versions of MLIR write eight booleans to a byte.
  const bool isPacked =
      tensor.isHex && tensor.dtype == DType::Bool && stored < bytes && stored == (bytes + 7) / 8;
  if ((stored != bytes && !isPacked) || (tensor.isHex && tensor.data.size() % 2))
    return Error{subject + " has " + std::to_string(stored) + " bytes, but its type needs " +
                 std::to_string(bytes)};
  if (!tensor.isHex)
    return StoredTensor{tensor.dtype, tensor.shape, rowMajorStrides(tensor.shape),
                        std::data(tensor.data)};
  auto decode = [=](const Bounds &wanted, char *whole) -> Status {
    int64_t first = 0, end = stored;
    if (!wanted.empty() && !isPacked) {
      const int64_t rows = tensor.shape[0], row = bytes / rows;
      first = std::clamp<int64_t>(wanted[0].first, 0, rows) * row;
      end = std::max(first, std::clamp<int64_t>(wanted[0].second + 1, 0, rows) * row);
    }
    if (!decodeHex(tensor.data.substr(2 * first, 2 * (end - first)), whole + first))
      return Error{subject + " has a character that is not a hexadecimal digit"};
    for (int64_t at = isPacked ? bytes : 0; at-- > 0;)
      whole[at] = static_cast<char>(whole[at / 8] >> (at % 8) & 1);
    return {};
  };
  return StoredTensor::inShards(tensor.dtype, tensor.shape, decode);
}

struct MlirSource : TensorSource {
  std::string_view format() const override { return format::mlir; }

  Result<TensorFile> open(const std::string &path) const override {
    KERF_LET(mapping, MappedFile::open(path));
    TensorFile file{.path = path, .mappings = {mapping}};
    for (const auto &[name, tensor] : MlirFile::scan(mapping->bytes()).tensors) {
      if (Result<StoredTensor> stored = store(tensor, path + ": the tensor " + quote(name));
          stored.ok())
        file.tensors[name] = std::move(*stored);
      else
        file.unusable[name] = stored.error();
    }
    return file;
  }

  Result<ModelTensors> listModel(const std::string &path) const override {
    KERF_LET(mapping, MappedFile::open(path));
    ModelTensors model;
    for (const auto &[name, tensor] : MlirFile::scan(mapping->bytes()).tensors)
      model.entries[name] = {tensor.dtype, !name.starts_with(MlirFile::inlinePrefix)};
    return model;
  }
};

} // namespace

const TensorSource &mlirSource() {
  static const MlirSource source;
  return source;
}

} // namespace kerf::rt
