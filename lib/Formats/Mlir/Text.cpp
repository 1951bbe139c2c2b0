// Finds tensors in MLIR's text. A resource's type and its bytes lie far apart:
//
//   %w = arith.constant dense_resource<w> : tensor<2xf32>
//   {-# dialect_resources: { builtin: { w: "0x040000000000803F00000040" } } #-}
//
// The first four bytes of a resource are its alignment.

#include "Scanners.h"

#include <cctype>
#include <charconv>
#include <set>

namespace kerf::rt {

std::optional<DType> mlirDType(std::string_view name) {
  using enum DType;
  static const std::map<std::string_view, DType> types = {
      {"i1", Bool}, {"i8", I8},     {"i16", I16},  {"i32", I32},  {"i64", I64},
      {"ui8", U8},  {"ui16", U16},  {"ui32", U32}, {"ui64", U64}, {"f16", F16},
      {"f32", F32}, {"bf16", BF16}, {"f64", F64}};
  auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

namespace {

constexpr size_t blobHeader = std::string_view("0x04000000").size();

class TextScanner {
public:
  TextScanner(MlirFile &file, bool withInline)
      : file(file), rest(file.contents), withInline(withInline) {}

  void run() {
    while (skipBlanks(), !rest.empty()) {
      const char *start = rest.data();
      if (rest[0] == '{' && consume("{-#"))
        readMetadata();
      else if (const std::string_view token = next(); token == "dense_resource")
        readUse();
      else if (token == "dense" && withInline && followsConstant(start))
        readInline(start);
    }
  }

private:
  void skipBlanks() {
    while (!rest.empty()) {
      if (std::isspace(static_cast<unsigned char>(rest[0])))
        rest.remove_prefix(1);
      else if (rest[0] == '/' && rest.starts_with("//"))
        take(rest.find('\n'));
      else
        break;
    }
  }

  std::string_view take(size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  }

  bool consume(std::string_view text) {
    skipBlanks();
    return rest.starts_with(text) && !take(text.size()).empty();
  }

  /// A word, a string with its quotes, or one other character.
  std::string_view next() {
    skipBlanks();
    size_t end = 0;
    if (rest.starts_with("\"0x"))
      return take(std::min(rest.find('"', 1), rest.size()) + 1);
    if (rest.starts_with('"')) {
      for (end = 1; end < rest.size() && rest[end] != '"';)
        end += rest[end] == '\\' ? 2 : 1;
      return take(end + 1);
    }
    while (end < rest.size() && (std::isalnum(static_cast<unsigned char>(rest[end])) ||
                                 rest[end] == '_' || rest[end] == '.' || rest[end] == '$'))
      ++end;
    return take(std::max<size_t>(end, 1));
  }

  std::string nextKey() {
    const std::string_view token = next();
    if (!token.starts_with('"'))
      return std::string(token);
    std::string key;
    for (size_t at = 1; at + 1 < token.size(); ++at) {
      unsigned char letter = token[at];
      if (letter == '\\') {
        letter = token[++at];
        if (letter == 'n' || letter == 't')
          letter = letter == 'n' ? '\n' : '\t';
        else if (std::isxdigit(letter) && at + 2 < token.size())
          std::from_chars(&token[at], &token[at + 2], letter, 16), ++at;
      }
      key += static_cast<char>(letter);
    }
    return key;
  }

  /// The `> : tensor<2x3xf32>` that ends an attribute.
  std::optional<MlirFile::Tensor> readType() {
    if (!consume(">") || !consume(":") || !consume("tensor") || !consume("<"))
      return std::nullopt;
    std::vector<int64_t> shape;
    for (int64_t size = 0; skipBlanks(), true; shape.push_back(size)) {
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (error != std::errc())
        break;
      take(end - rest.data());
      consume("x");
    }
    const std::optional<DType> dtype = mlirDType(next());
    if (!dtype || !denseBytes(*dtype, shape))
      return std::nullopt;
    return MlirFile::Tensor{*dtype, std::move(shape), {}, /*isHex=*/true};
  }

  void declare(const std::string &key) {
    if (declared.insert(key).second)
      file.keys.push_back(key);
  }

  void readUse() {
    if (!consume("<"))
      return;
    const std::string key = nextKey();
    declare(key);
    if (std::optional<MlirFile::Tensor> tensor = readType())
      file.tensors.try_emplace(key, std::move(*tensor));
  }

  /// In the generic form, `"() <{value = ` lies between.
  bool followsConstant(const char *at) const {
    const size_t offset = at - file.contents.data(), length = std::min<size_t>(offset, 32);
    return file.contents.substr(offset - length, length).find(".constant") != std::string::npos;
  }

  void readInline(const char *start) {
    if (!consume("<") || !rest.starts_with("\"0x"))
      return;
    const std::string_view literal = next(), whole(start, rest.data() - start);
    std::optional<MlirFile::Tensor> tensor = readType();
    const std::string key = std::string(MlirFile::inlinePrefix) + std::to_string(inlineCount);
    if (!tensor || std::ssize(literal) < 2 * MlirFile::minInlineBytes || declared.contains(key))
      return;
    ++inlineCount;
    declare(key);
    tensor->data = literal.substr(3, literal.size() - 4);
    file.tensors.try_emplace(key, std::move(*tensor));
    file.edits.emplace_back(whole, "dense_resource<" + key);
  }

  void readBlob(const std::string &key) {
    declare(key);
    auto tensor = file.tensors.find(key);
    // Where the type says truly where the text ends, none of its pages is touched.
    const uint64_t bytes =
        tensor == file.tensors.end() ? 0 : *denseBytes(tensor->second.dtype, tensor->second.shape);
    const uint64_t end = 1 + blobHeader + 2 * std::min<uint64_t>(bytes, rest.size());
    const bool fits = end + 1 < rest.size() && rest[end] == '"' &&
                      std::string_view(",\r\n }").find(rest[end + 1]) != std::string::npos;
    const std::string_view literal = fits ? take(end + 1) : next();
    if (literal.size() <= blobHeader + 2 || !literal.ends_with('"') || tensor == file.tensors.end())
      return;
    tensor->second.data = literal.substr(1 + blobHeader, literal.size() - blobHeader - 2);
    file.edits.emplace_back(tensor->second.data, "");
  }

  void readMetadata() {
    std::vector<std::string> path;
    const std::vector<std::string> blobs = {"dialect_resources", "builtin"};
    while (!consume("#-}") && !rest.empty()) {
      if (consume("}") && !path.empty()) {
        path.pop_back();
      } else if (const std::string key = nextKey(); consume(":")) {
        if (consume("{"))
          path.push_back(key);
        else if (path == blobs && rest.starts_with("\"0x"))
          readBlob(key);
      }
    }
  }

  MlirFile &file;
  std::string_view rest;
  const bool withInline;
  std::set<std::string> declared;
  int64_t inlineCount = 0;
};

} // namespace

void scanMlirText(MlirFile &file, bool withInline) {
  if (file.contents.find("dense") != std::string::npos)
    TextScanner(file, withInline).run();
}

} // namespace kerf::rt
