#include "kerf/Support/Json.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Support/Utf16.h"

#include <algorithm>
#include <functional>
#include <set>

namespace kerf {
namespace {

/// An iterator that records how far the parser has read, which nlohmann's callbacks are not told.
struct Cursor {
  // NOLINTBEGIN(readability-identifier-naming): the standard's names
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char *;
  using reference = const char &;
  // NOLINTEND(readability-identifier-naming)

  reference operator*() const { return *position; }
  Cursor &operator++() {
    *lastRead = position++;
    return *this;
  }
  bool operator==(const Cursor &other) const { return position == other.position; }

  const char *position;
  const char **lastRead;
};

template <typename Document>
class DocumentBuilder final : public nlohmann::json_sax<Document> {
public:
  DocumentBuilder(Document &root, int64_t maxValues) : root(root), valuesLeft(maxValues) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(int64_t value) override { return add(value); }
  bool number_unsigned(uint64_t value) override { return add(value); }
  bool number_float(double value, const std::string &) override { return add(value); }
  bool string(std::string &value) override { return add(value); }
  bool binary(typename Document::binary_t &) override { return false; }
  bool start_object(size_t) override { return enter(Document::value_t::object); }
  bool start_array(size_t) override { return enter(Document::value_t::array); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(std::string &name) override {
    auto &members = *open.back().value->template get_ptr<typename Document::object_t *>();
    if (members.size() == maxJsonKeys) {
      problem = {"an object has more than the limit of " + std::to_string(maxJsonKeys) + " keys"};
      return false;
    }
    bool isNew;
    if constexpr (std::is_same_v<Document, OrderedJson>) {
      // The ordered map's own insertion searches linearly.
      isNew = open.back().keys.insert(name).second;
      member = &members.emplace_back(name, nullptr).second;
    } else {
      auto inserted = members.try_emplace(name);
      isNew = inserted.second;
      member = &inserted.first->second;
    }
    if (!isNew)
      problem = {"the key " + quote(name) + " appears twice", "remove one of the two"};
    return isNew;
  }

  bool parse_error(size_t, const std::string &,
                   const typename Document::exception &cause) override {
    // The library's text is "[id] parse error at ...: syntax error while parsing X - REASON", and
    // then the offending token, which may be long or binary.
    std::string_view reason = cause.what();
    reason = reason.substr(0, reason.find("; last read"));
    size_t dash = reason.find(" - ");
    reason.remove_prefix(dash == std::string_view::npos ? reason.find(' ') + 1 : dash + 3);
    problem = {std::string(reason.substr(0, 160))};
    return false;
  }

  const Error &error() const { return problem; }
  bool hasTooManyValues() const { return valuesLeft < 0; }

private:
  struct Container {
    Document *value;
    std::set<std::string> keys;
  };

  Document &nextSlot() {
    if (open.empty())
      return root;
    auto *elements = open.back().value->template get_ptr<typename Document::array_t *>();
    return elements ? elements->emplace_back() : *member;
  }
  bool add(Document value) {
    nextSlot() = std::move(value);
    return --valuesLeft >= 0;
  }
  bool enter(typename Document::value_t kind) {
    if (open.size() == maxJsonDepth) {
      problem = {"it is nested more than " + std::to_string(maxJsonDepth) + " levels deep"};
      return false;
    }
    open.push_back({&(nextSlot() = Document(kind)), {}});
    return --valuesLeft >= 0;
  }
  bool leave() {
    open.pop_back();
    return true;
  }

  Document &root;
  int64_t valuesLeft;
  Document *member = nullptr;
  std::vector<Container> open;
  Error problem;
};

template <typename Document>
Result<Document> parse(std::string_view bytes, const std::string &origin, JsonLimits limits) {
  if (std::ssize(bytes) > limits.bytes)
    return Error{quote(origin) + " is larger than the limit of " + formatBytes(limits.bytes)};
  std::optional<std::string> decoded;
  if (isUtf16(bytes)) {
    decoded = decodeUtf16(bytes);
    if (!decoded)
      return Error{quote(origin) + " is not valid JSON: it is neither UTF-8 nor UTF-16 text"};
    bytes = *decoded;
  }

  Document document;
  DocumentBuilder<Document> builder(document, limits.values);
  const char *start = bytes.data(), *lastRead = start;
  Cursor begin{start, &lastRead}, end{start + bytes.size(), &lastRead};
  bool parsed = Document::sax_parse(begin, end, &builder, Document::input_format_t::json,
                                    /*strict=*/true, /*ignore_comments=*/true);
  // The parser takes a zero byte for the end, and would drop whatever follows it.
  if (parsed && (*lastRead != 0 || std::all_of(lastRead, end.position, std::logical_not())))
    return document;
  if (builder.hasTooManyValues())
    return Error{quote(origin) + " has more than the limit of " + std::to_string(limits.values) +
                 " JSON values"};
  Error cause = parsed ? Error{"there is more text after a zero byte"} : builder.error();
  auto line = std::count(start, lastRead, '\n') + 1;
  return Error{quote(origin) + " is not valid JSON: line " + std::to_string(line) + ": " +
                   cause.message,
               cause.remedy};
}

} // namespace

Result<Json> parseJson(std::string_view bytes, const std::string &origin) {
  return parse<Json>(bytes, origin, jsonLimits);
}

Result<OrderedJson> parseOrderedJson(std::string_view bytes, const std::string &origin) {
  return parse<OrderedJson>(bytes, origin, orderedJsonLimits);
}

Result<Json> readJson(const std::string &path) {
  KERF_LET(file, MappedFile::open(path));
  return parseJson(file->bytes(), path);
}

Result<OrderedJson> readOrderedJson(const std::string &path) {
  KERF_LET(file, MappedFile::open(path));
  return parseOrderedJson(file->bytes(), path);
}

const Json &memberOf(const Json &object, const char *key) {
  static const Json absent;
  auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

std::optional<int64_t> integerOf(const Json &value) {
  if (!value.is_number_integer() ||
      (value.is_number_unsigned() && value.get<uint64_t>() > uint64_t{INT64_MAX}))
    return std::nullopt;
  return value.get<int64_t>();
}

} // namespace kerf
