// The JSON form of a Program. One list of fields per type drives both directions.

#include "kerf/Runtime/Program.h"
#include "kerf/Support/Json.h"
#include "kerf/Support/Wording.h"

#include <algorithm>
#include <charconv>

namespace kerf::rt {
namespace {

/// Version 2 adds `conventions`, `options` and `identity`. A table without them, such as a
/// checkpoint's, is of version 1.
constexpr int64_t newestVersion = 2;

using MeshAxis = std::pair<std::string, int64_t>;
using NamedText = std::pair<std::string, std::string>;

/// Each is empty for a number past the last case. The enums of calls have theirs in their headers.
std::string_view keywordOf(DType value) { return dtypeName(value); }

std::string_view keywordOf(Role value) {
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

std::string_view keywordOf(Initial value) {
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

std::string_view keywordOf(TokenTypes value) {
  switch (value) {
  case TokenTypes::Unknown:
    return "unknown";
  case TokenTypes::Ignored:
    return "ignored";
  case TokenTypes::Added:
    return "added";
  }
  return {};
}

/// Matches T and const T.
template <typename Given, typename T>
concept Is = std::is_same_v<std::remove_const_t<Given>, T>;

/// What an instruction does lists its own fields.
template <typename F, typename T>
  requires requires(F &f, T &x) { T::forEachField(x, f); }
void fields(F &f, T &x) {
  T::forEachField(x, f);
}

// clang-format off
void fields(auto &f, Is<MeshAxis> auto &x) { f("name", x.first)("size", x.second); }
void fields(auto &f, Is<NamedText> auto &x) { f("name", x.first)("value", x.second); }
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
void fields(auto &f, Is<Literal> auto &x) { f("offset", x.offset)("bytes", x.bytes); }
void fields(auto &f, Is<IndexCheck> auto &x) {
  f("offset", x.offset)("low", x.low)("high", x.high)("subject", x.subject)("source", x.source);
}
void fields(auto &f, Is<Strided> auto &x) { f("offset", x.offset)("strides", x.strides); }
void fields(auto &f, Is<Touch> auto &x) {
  f("buffer", x.buffer).unlessDefault("writes", x.writes)
   .unlessDefault("microbatch", x.microbatch, int64_t(-1));
}
void fields(auto &f, Is<InstructionNotes> auto &x) {
  f.unlessDefault("flops", x.flops).unlessDefault("bytes", x.bytes)("seconds", x.seconds)
   .unlessDefault("exposed_seconds", x.exposedSeconds)("touches", x.touches);
}
void fields(auto &f, Is<BufferNotes> auto &x) {
  f("owner", x.owner)("holding", x.holding)("bytes", x.bytes).unlessDefault("is_loaded", x.isLoaded)
   .unlessDefault("is_result", x.isResult).unlessDefault("is_per_microbatch", x.isPerMicrobatch);
}
void fields(auto &f, Is<PlanNotes> auto &x) {
  f("cluster", x.cluster)("step_seconds", x.stepSeconds)("exposed_seconds", x.exposedSeconds)
   ("buffers", x.buffers);
}
void fields(auto &f, Is<WatchedTensor> auto &x) {
  f("module", x.module)("role", x.role)("name", x.name)("index", x.index)("dtype", x.dtype)
   ("shape", x.shape)("layout", x.layout)("count", x.count)("slots", x.slots);
}
void fields(auto &f, Is<NanCheck> auto &x) {
  f("subject", x.subject)("slot", x.slot).unlessDefault("is_result", x.isResult);
}
void fields(auto &f, Is<Statistics> auto &x) {
  f("offset", x.offset)("count", x.count)("tensors", x.tensors)("nan_checks", x.nanChecks);
}
void fields(auto &f, Is<Instruction> auto &x) { f.oneOf(x.operation)("source", x.source)("notes", x.notes); }
void fields(auto &f, Is<Loop> auto &x) { f("first", x.first)("end", x.end)("count", x.count); }
void fields(auto &f, Is<Frame> auto &x) { f("offset", x.offset)("bytes", x.bytes)("shifts", x.shifts); }
void fields(auto &f, Is<TaskBody> auto &x) { f("instructions", x.instructions)("frames", x.frames); }
void fields(auto &f, Is<TaskRun> auto &x) {
  f("before", x.before)("task", x.task)("microbatch", x.microbatch);
}
void fields(auto &f, Is<InitialValue> auto &x) {
  f("weight", x.weight)("mean", x.mean)("deviation", x.deviation)("zero_row", x.zeroRow);
}
void fields(auto &f, Is<Conventions> auto &x) {
  f("token_types", x.tokenTypes)("deviation", x.deviation)("exceptions", x.exceptions);
}
void fields(auto &f, Is<Program> auto &x) {
  f("mesh", x.mesh)("arena_bytes", x.arenaBytes)("rank_offset", x.rankOffset)
   ("bindings", x.bindings)("literals", x.literals)("checks", x.checks)("kernels", x.kernels)
   ("step", x.step)("loop", x.loop).unlessDefault("trains", x.trains)
   .unlessDefault("checkpoint_layout", x.checkpointLayout, std::string("kerf"))
   .unlessDefault("options", x.options).unlessDefault("identity", x.identity)
   .unlessDefault("parts", x.parts)("part_axis", x.partAxis).unlessDefault("tasks", x.tasks)
   .unlessDefault("runs", x.runs).unlessDefault("microbatches", x.microbatches, int64_t(1))
   ("notes", x.notes)("statistics", x.statistics)("conventions", x.conventions);
}
// clang-format on

template <typename T>
constexpr bool isVector = false;
template <typename T>
constexpr bool isVector<std::vector<T>> = true;

struct Writer {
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
      Writer writer;
      fields(writer, value);
      return std::move(writer.object);
    }
  }

  template <typename T>
  Writer &operator()(const char *key, const T &value) {
    object[key] = write(value);
    return *this;
  }
  template <typename T>
  Writer &operator()(const char *key, const std::optional<T> &value) {
    return value ? (*this)(key, *value) : *this;
  }
  template <typename T>
  Writer &unlessDefault(const char *key, const T &value, const T &usual = T()) {
    if constexpr (isVector<T>)
      return value.empty() ? *this : (*this)(key, value);
    else
      return value == usual ? *this : (*this)(key, value);
  }
  Writer &oneOf(const Operation &operation) {
    std::visit([&](const auto &op) { (*this)(op.name, op); }, operation);
    return *this;
  }
};

struct Reader {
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
      Reader reader{json, culprit};
      fields(reader, value);
      return !culprit;
    }
  }

  template <typename T>
  Reader &operator()(const char *key, T &value) {
    if (!culprit && !read(memberOf(object, key), value) && !culprit)
      culprit = key;
    return *this;
  }
  template <typename T>
  Reader &operator()(const char *key, std::optional<T> &value) {
    return object.contains(key) ? (*this)(key, value.emplace()) : *this;
  }
  template <typename T>
  Reader &unlessDefault(const char *key, T &value, const T & = T()) {
    return object.contains(key) ? (*this)(key, value) : *this;
  }
  template <size_t Index = 0>
  Reader &oneOf(Operation &operation) {
    if constexpr (Index == std::variant_size_v<Operation>)
      culprit = culprit ? culprit : "step";
    else if (const char *name = std::variant_alternative_t<Index, Operation>::name;
             object.contains(name))
      (*this)(name, operation.emplace<Index>());
    else
      oneOf<Index + 1>(operation);
    return *this;
  }
};

} // namespace

/// Each binding and instruction gets a line, so that two programs can be compared with diff.
static void print(const Json &json, const std::string &indent, std::string &text) {
  if (!json.is_array() || json.empty()) {
    text += json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
    return;
  }
  const char *separator = "[\n  ";
  for (const Json &element : json) {
    text.append(std::exchange(separator, ",\n  ")).append(indent);
    if (!element.contains("step") && !element.contains("instructions")) {
      text += element.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
      continue;
    }
    const char *opening = "{\"";
    for (const auto &member : element.items()) {
      text.append(std::exchange(opening, ", \"")).append(member.key()).append("\": ");
      print(member.value(), indent + "  ", text);
    }
    text += "}";
  }
  text.append("\n").append(indent).append("]");
}

std::string serialize(const Program &program) {
  Json document = Writer::write(program);
  const bool isPlain = !program.conventions && program.options.empty() && program.identity.empty();
  std::string text = "{\n\"kerf_program\": " + std::to_string(isPlain ? 1 : newestVersion);
  for (const auto &member : document.items()) {
    text += ",\n\"" + member.key() + "\": ";
    print(member.value(), "", text);
  }
  return text + "\n}\n";
}

Result<Program> deserialize(std::string_view text) {
  const char *remedy = "compile the model again";
  KERF_LET(document, parseJson(text, "the compiled program"));
  std::optional<int64_t> version = integerOf(memberOf(document, "kerf_program"));
  if (!version)
    return Error{"the compiled program has no 'kerf_program' version", remedy};
  if (*version < 1 || *version > newestVersion)
    return Error{"the compiled program has format version " + std::to_string(*version) +
                     ", but this runtime reads up to version " + std::to_string(newestVersion),
                 remedy};
  Program program;
  const char *culprit = nullptr;
  Reader reader{document, culprit};
  fields(reader, program);
  if (culprit)
    return Error{"the compiled program lacks a valid " + quote(culprit), remedy};
  KERF_TRY(verify(program));
  return program;
}

} // namespace kerf::rt
