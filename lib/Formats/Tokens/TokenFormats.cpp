#include "kerf/Formats/Tokens/TokenFormats.h"

#include "Megatron.h"
#include "kerf/Formats/TensorFile.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>

namespace kerf::rt {
namespace {

constexpr const char *writeAgain = "write or fetch the file again";

/// What follows 'key': in the Python dictionary of a .npy header.
std::string_view npyField(std::string_view header, const std::string &key) {
  size_t at = std::min(header.find("'" + key + "'"), header.find('"' + key + '"'));
  if (at != std::string_view::npos)
    at = header.find_first_not_of(": ", at + key.size() + 2);
  return at == std::string_view::npos ? "" : header.substr(at);
}

/// The sizes of a tuple such as (3, 4) or (5,).
std::optional<std::vector<int64_t>> npyShape(std::string_view text) {
  if (!text.starts_with('('))
    return std::nullopt;
  std::vector<int64_t> shape;
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    if (text[at] == ')')
      return shape;
    const auto [end, code] = std::from_chars(text.begin() + at, text.end(), shape.emplace_back());
    if (code != std::errc())
      break;
    at = end - text.begin();
  }
  return std::nullopt;
}

Result<TokenLayout> readNpy(const std::string &path, std::string_view bytes) {
  const int version = integerAt<uint8_t>(bytes, 6);
  const size_t start = version == 1 ? 10 : 12;
  const size_t end =
      start + (version == 1 ? integerAt<uint16_t>(bytes, 8) : integerAt<uint32_t>(bytes, 8));
  const std::string_view header = end <= bytes.size() ? bytes.substr(start, end - start) : "";
  const std::optional<std::vector<int64_t>> shape = npyShape(npyField(header, "shape"));
  const std::optional<int64_t> count = shape ? denseBytes(DType::U8, *shape) : std::nullopt;
  const std::string_view type = npyField(header, "descr");
  if (version < 1 || version > 3 || !count || type.size() < 5)
    return Error{quote(path) + " starts as a .npy file, but its header cannot be read", writeAgain};
  // Such as '<u2', with its quotes.
  auto isAmong = [](char c, std::string_view all) { return all.find(c) != std::string_view::npos; };
  if (!isAmong(type[1], "<>|=") || !isAmong(type[2], "iu") || !isAmong(type[3], "1248") ||
      type[4] != type[0])
    return Error{quote(path) + " holds values of NumPy's type " +
                     std::string(type.substr(0, std::min<size_t>(type.find(','), 16))) +
                     ", but tokens are integers",
                 "save them with astype(numpy.uint16) or astype(numpy.int32)"};
  if (npyField(header, "fortran_order").starts_with("True") &&
      std::ranges::count_if(*shape, [](int64_t size) { return size > 1; }) > 1)
    return Error{quote(path) + " is stored by columns, so its sequences are not in order",
                 "save numpy.ascontiguousarray of it"};
  return TokenLayout{path, {type[3] - '0', type[2] == 'i', type[1] == '>'}, int64_t(end), *count};
}

/// The header is 256 integers, of which the first are a magic number, a version and the count.
constexpr int32_t llmcNarrow = 20240520, llmcWide = 20240801, llmcEvaluation = 20240522;

Result<TokenLayout> readLlmc(const std::string &path, std::string_view bytes) {
  constexpr int64_t headerBytes = 1024;
  const auto magic = integerAt<int32_t>(bytes, 0), version = integerAt<int32_t>(bytes, 4);
  if (magic == llmcEvaluation)
    return Error{quote(path) + " is one of llm.c's files of multiple-choice questions",
                 "give --data one of its files of training tokens"};
  if (version != (magic == llmcWide ? 7 : 1))
    return Error{quote(path) + " is one of llm.c's files, of the unknown version " +
                     std::to_string(version),
                 "save its tokens with numpy.save"};
  return TokenLayout{path, {magic == llmcWide ? 4 : 2}, headerBytes, integerAt<uint32_t>(bytes, 8)};
}

Result<TokenLayout> readMegatron(const std::string &stem, std::string_view index) {
  using megatron::headerBytes;
  constexpr std::pair<int, TokenType> types[] = {{1, {1, false}}, {2, {1, true}}, {3, {2, true}},
                                                 {4, {4, true}},  {5, {8, true}}, {8, {2, false}}};
  const std::string subject = "Megatron's index " + quote(stem + ".idx");
  if (!index.starts_with("MMIDIDX") || integerAt<uint64_t>(index, megatron::versionAt) != 1)
    return Error{subject + " is not of version 1 of the memory-mapped kind",
                 "write it with a current preprocess_data.py"};
  const int code = integerAt<uint8_t>(index, megatron::typeAt);
  const auto *type = std::ranges::find(types, code, &std::pair<int, TokenType>::first);
  if (type == std::end(types))
    return Error{subject + " has the type code " + std::to_string(code) +
                     ", which is no type of integers",
                 "write the tokens as uint16 or int32"};
  const auto sequences = integerAt<uint64_t>(index, megatron::sequencesAt);
  if (index.size() < headerBytes || sequences > (index.size() - headerBytes) / 12)
    return Error{subject + " is cut short", writeAgain};

  TokenLayout layout{.path = stem + ".bin", .type = type->second, .index = stem + ".idx"};
  // Now, so that a command knows both files for its inputs before it writes anything.
  KERF_TRY(MappedFile::open(layout.path));
  if (sequences == 0)
    return layout;
  // The sequences lie end to end, so the last one gives the count without a walk over them all.
  const size_t offsets = megatron::offsetsAt(sequences);
  const uint64_t lastStart = integerAt<uint64_t>(index, offsets + 8 * (sequences - 1));
  layout.count = std::min<uint64_t>(lastStart / layout.type.width, INT64_MAX / 2) +
                 integerAt<uint32_t>(index, offsets - 4);
  return layout;
}

/// Nothing if neither the file nor an index beside it says what it holds.
std::optional<Result<TokenLayout>> describeTokens(const std::string &path) {
  std::error_code ignored;
  if (const bool hasSuffix = path.ends_with(".bin") || path.ends_with(".idx");
      hasSuffix || !std::filesystem::exists(path, ignored)) {
    const std::string stem = hasSuffix ? path.substr(0, path.size() - 4) : path;
    const auto index = MappedFile::open(stem + ".idx");
    if (!index.ok() && hasSuffix && std::filesystem::is_regular_file(stem + ".idx", ignored))
      return index.error();
    if (const std::string_view bytes = index.ok() ? (*index)->bytes() : "";
        bytes.starts_with("MMIDIDX") || bytes.starts_with("TNTIDX"))
      return readMegatron(stem, bytes);
  }
  const auto file = MappedFile::open(path);
  const std::string_view bytes =
      file.ok() && !path.ends_with(".safetensors") ? (*file)->bytes() : "";
  if (bytes.starts_with("\x93NUMPY"))
    return readNpy(path, bytes);
  if (const auto magic = integerAt<int32_t>(bytes, 0);
      magic == llmcNarrow || magic == llmcWide || magic == llmcEvaluation)
    return readLlmc(path, bytes);
  return std::nullopt;
}

/// The name of a format that is no row of tokens, if `bytes` is in one.
const char *findContainer(std::string_view bytes) {
  constexpr std::pair<std::string_view, const char *> magics[] = {
      {"PK\x03\x04", "a zip archive, as .npz and .pt files are"},
      {"\x1f\x8b\x08", "compressed by gzip"},
      {"\x28\xb5\x2f\xfd", "compressed by zstd"},
      {"PAR1", "a Parquet file"},
      {"ARROW1", "an Arrow file"},
      {"\x89HDF\r\n", "an HDF5 file"},
      {"MMIDIDX", "one of Megatron's indexes"}};
  for (const auto &[magic, name] : magics)
    if (bytes.starts_with(magic))
      return name;
  return nullptr;
}

bool isSafetensors(std::string_view bytes) {
  return bytes.size() > 10 && bytes.substr(8, 2) == "{\"" &&
         integerAt<uint64_t>(bytes, 0) < bytes.size();
}

/// Whether `bytes`, read as `Half`, alternate between low halves and zero or nearly zero.
template <typename Half>
bool hasEmptyHighHalves(std::string_view bytes) {
  constexpr size_t leastPairs = 16, mostPairs = 4096, width = 2 * sizeof(Half);
  const size_t pairs = bytes.size() / width;
  Half low = 0, high = 0;
  for (size_t i = 0; i < pairs; i += pairs / mostPairs + 1) {
    // A negative number marks padding.
    if (const Half upper = integerAt<Half>(bytes, width * i + sizeof(Half)); upper != Half(-1)) {
      low = std::max(low, integerAt<Half>(bytes, width * i));
      high = std::max(high, upper);
    }
  }
  return bytes.size() % width == 0 && pairs >= leastPairs &&
         (high == 0 ? low > 1 : high < 4 && low > 255);
}

/// A large vocabulary fills both bytes of a uint16. But unlike in a text some are zero, and the
/// high ones are distributed differently from the low ones.
bool hasUnlikeBytes(std::string_view bytes) {
  const size_t pairs = std::min<size_t>(bytes.size() / 2, 1 << 18);
  std::array<int64_t, 256> surplus = {};
  for (size_t i = 0; i < pairs; ++i) {
    ++surplus[integerAt<uint8_t>(bytes, 2 * i)];
    --surplus[integerAt<uint8_t>(bytes, 2 * i + 1)];
  }
  double unlike = 0;
  for (int64_t count : surplus)
    unlike += static_cast<double>(std::max<int64_t>(count, 0));
  // By chance, the share that is unlike is up to 9 over the root of the count.
  const auto count = static_cast<double>(pairs);
  return bytes.size() % 2 == 0 && bytes.substr(0, 2 * pairs).find('\0') != std::string_view::npos &&
         unlike > 0.1 * count + 12 * std::sqrt(count);
}

/// The type that `bytes` seem to have, if that is wider than `width`.
const char *findWiderType(std::string_view bytes, int64_t width) {
  if (width < 8 && hasEmptyHighHalves<uint32_t>(bytes))
    return "int64";
  if (width < 4 && hasEmptyHighHalves<uint16_t>(bytes))
    return "uint32";
  return width < 2 && (hasEmptyHighHalves<uint8_t>(bytes) || hasUnlikeBytes(bytes)) ? "uint16"
                                                                                    : nullptr;
}

Result<TokenLayout> readBare(const std::string &path, TokenType type) {
  KERF_LET(file, MappedFile::open(path));
  const std::string_view bytes = file->bytes();
  if (const char *container = isSafetensors(bytes) ? "a safetensors file" : findContainer(bytes))
    return Error{quote(path) + " is " + container + ", and not bare " + type.name() + " tokens",
                 "save the tokens alone, with numpy.save"};
  if (bytes.size() % type.width != 0)
    return Error{quote(path) + " has " + std::to_string(bytes.size()) +
                     " bytes, which is not a whole number of " + type.name() + " tokens",
                 "check --token-type"};
  if (const char *wider = findWiderType(bytes, type.width))
    return Error{"as " + type.name() + ", every second token of " + quote(path) +
                     " is 0 or much smaller, as in a file of wider tokens",
                 std::string("try --token-type ") + wider +
                     "; if the tokens are right, save them with numpy.save"};
  return TokenLayout{path, type, 0, std::ssize(bytes) / type.width};
}

} // namespace

Status checkIsNoContainer(const std::string &path) {
  KERF_LET(file, MappedFile::open(path));
  if (const char *container = findContainer(file->bytes()))
    return Error{quote(path) + " is " + container + ", which --data does not read",
                 "save the tokens alone, with numpy.save, or a batch as safetensors"};
  return {};
}

bool describesItsTokens(const std::string &path) { return describeTokens(path).has_value(); }

static TokenType toTokenType(TokenDType type) {
  switch (type) {
  case TokenDType::UInt8:
    return {1, false};
  case TokenDType::UInt16:
    return {2, false};
  case TokenDType::UInt32:
    return {4, false};
  case TokenDType::Int32:
    return {4, true};
  case TokenDType::Int64:
    return {8, true};
  }
  std::abort();
}

Result<TokenLayout> findTokens(const std::string &path, std::optional<TokenDType> asked) {
  const std::optional<Result<TokenLayout>> described = describeTokens(path);
  if (!described && !asked)
    return Error{"nothing says how wide the tokens of " + quote(path) + " are", "add --token-type"};
  if (!described)
    return readBare(path, toTokenType(*asked));
  KERF_LET(layout, *described);
  // A token is never negative, so the sign is no contradiction.
  if (asked && toTokenType(*asked).width != layout.type.width)
    return Error{"--token-type is " + choiceName(*asked) + ", but " + quote(layout.path) +
                     " is described as holding " + layout.type.name() + " tokens",
                 "leave --token-type out"};
  KERF_LET(file, MappedFile::open(layout.path));
  if (const int64_t room = std::ssize(file->bytes()) - layout.offset;
      room < 0 || room % layout.type.width != 0 || room / layout.type.width != layout.count)
    return Error{quote(layout.path) + " is described as holding " + std::to_string(layout.count) +
                     " " + layout.type.name() + " tokens, but has " +
                     std::to_string(std::max<int64_t>(room, 0)) + " bytes for them",
                 writeAgain};
  return layout;
}

} // namespace kerf::rt
