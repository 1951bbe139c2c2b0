// Turns structs into JSON and back. One overload of `fields` for each type drives both directions:
//
//   void fields(auto &f, Is<Loop> auto &x) { f("first", x.first).unlessDefault("count", x.count); }
//
// An enumeration has an overload of `keywordOf`, which is empty for a number past its last case.

#ifndef KERF_FORMATS_JSONFIELDS_H
#define KERF_FORMATS_JSONFIELDS_H

#include "kerf/Formats/Binding.h"
#include "kerf/Support/Json.h"

#include <algorithm>
#include <charconv>
#include <variant>

namespace kerf::rt {

using MeshAxis = std::pair<std::string, int64_t>;

inline std::string_view keywordOf(DType value) { return dtypeName(value); }

inline std::string_view keywordOf(Role value) {
  switch (value) {
  case Role::Parameter:
    return "parameter";
  case Role::Input:
    return "input";
  case Role::Output:
    return "output";
  case Role::State:
    return "state";
  case Role::Gradient:
    return "gradient";
  case Role::Setting:
    return "setting";
  }
  return {};
}

inline std::string_view keywordOf(Initial value) {
  switch (value) {
  case Initial::None:
    return "none";
  case Initial::Normal:
    return "normal";
  case Initial::Ones:
    return "ones";
  case Initial::Zeros:
    return "zeros";
  }
  return {};
}

/// Matches T and const T.
template <typename Given, typename T>
concept Is = std::is_same_v<std::remove_const_t<Given>, T>;

// clang-format off
void fields(auto &f, Is<MeshAxis> auto &x) { f("name", x.first)("size", x.second); }
void fields(auto &f, Is<RankAxis> auto &x) { f("stride", x.stride)("size", x.size); }
void fields(auto &f, Is<BoundDim> auto &x) {
  f("size", x.size)("source_dim", x.sourceDim)("step", x.step)("axes", x.axes);
}
void fields(auto &f, Is<Holders> auto &x) { f("axis", x.axis)("coordinate", x.coordinate); }
void fields(auto &f, Is<Binding> auto &x) {
  f("role", x.role)("name", x.name)("aliases", x.aliases)("dtype", x.dtype)("shape", x.shape)
   ("start", x.start)("dims", x.dims)("offset", x.offset).unlessDefault("initial", x.initial)
   ("holders", x.holders).unlessDefault("is_copy", x.isCopy).unlessDefault("rank_shift", x.rankShift);
}
// clang-format on

template <typename T>
constexpr bool isVector = false;
template <typename T>
constexpr bool isVector<std::vector<T>> = true;

struct FieldWriter {
  Json object = Json::object();

  template <typename T>
  static Json write(const T &value) {
    if constexpr (std::is_arithmetic_v<T> || Is<T, std::string>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return keywordOf(value);
    } else if constexpr (Is<T, std::vector<uint8_t>>) {
      std::string hex;
      for (uint8_t byte : value)
        hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
      return hex;
    } else if constexpr (isVector<T>) {
      Json list = Json::array();
      for (const auto &element : value)
        list.push_back(write(element));
      return list;
    } else {
      FieldWriter writer;
      fields(writer, value);
      return std::move(writer.object);
    }
  }

  template <typename T>
  FieldWriter &operator()(const char *key, const T &value) {
    object[key] = write(value);
    return *this;
  }
  template <typename T>
  FieldWriter &operator()(const char *key, const std::optional<T> &value) {
    return value ? (*this)(key, *value) : *this;
  }
  template <typename T>
  FieldWriter &unlessDefault(const char *key, const T &value, const T &usual = T()) {
    if constexpr (isVector<T>)
      return value.empty() ? *this : (*this)(key, value);
    else
      return value == usual ? *this : (*this)(key, value);
  }
  /// Each alternative has a static `name`, which is its key.
  FieldWriter &oneOf(const char *, const auto &variant) {
    std::visit([&](const auto &op) { (*this)(op.name, op); }, variant);
    return *this;
  }
};

struct FieldReader {
  const Json &object;
  /// The innermost key that could not be read.
  const char *&culprit;

  template <typename T>
  bool read(const Json &json, T &value) {
    if constexpr (Is<T, int64_t>) {
      value = integerOf(json).value_or(0);
      return integerOf(json).has_value();
    } else if constexpr (Is<T, bool> || Is<T, double> || Is<T, std::string>) {
      if (!(Is<T, bool> ? json.is_boolean() : Is<T, double> ? json.is_number() : json.is_string()))
        return false;
      value = json.get<T>();
      return true;
    } else if constexpr (std::is_enum_v<T>) {
      std::string name;
      if (!read(json, name))
        return false;
      for (int number = 0; !keywordOf(value = T{number}).empty(); ++number)
        if (keywordOf(value) == name)
          return true;
      return false;
    } else if constexpr (Is<T, std::vector<uint8_t>>) {
      std::string hex;
      if (!read(json, hex) || hex.size() % 2 != 0)
        return false;
      for (const char *at = hex.data(); at != hex.data() + hex.size(); at += 2)
        if (std::from_chars(at, at + 2, value.emplace_back(), 16).ptr != at + 2)
          return false;
      return true;
    } else if constexpr (isVector<T>) {
      return json.is_array() && std::all_of(json.begin(), json.end(), [&](const Json &element) {
               return read(element, value.emplace_back());
             });
    } else {
      if (!json.is_object())
        return false;
      FieldReader reader{json, culprit};
      fields(reader, value);
      return !culprit;
    }
  }

  template <typename T>
  FieldReader &operator()(const char *key, T &value) {
    if (!culprit && !read(memberOf(object, key), value) && !culprit)
      culprit = key;
    return *this;
  }
  template <typename T>
  FieldReader &operator()(const char *key, std::optional<T> &value) {
    return object.contains(key) ? (*this)(key, value.emplace()) : *this;
  }
  template <typename T>
  FieldReader &unlessDefault(const char *key, T &value, const T & = T()) {
    return object.contains(key) ? (*this)(key, value) : *this;
  }
  template <size_t Index = 0, typename Variant>
  FieldReader &oneOf(const char *key, Variant &variant) {
    if constexpr (Index == std::variant_size_v<Variant>)
      culprit = culprit ? culprit : key;
    else if (const char *name = std::variant_alternative_t<Index, Variant>::name;
             object.contains(name))
      (*this)(name, variant.template emplace<Index>());
    else
      oneOf<Index + 1>(key, variant);
    return *this;
  }
};

/// The text of a program, or of a checkpoint's table of shards.
std::string printTable(int64_t version, const Json &document);

} // namespace kerf::rt

#endif // KERF_FORMATS_JSONFIELDS_H
