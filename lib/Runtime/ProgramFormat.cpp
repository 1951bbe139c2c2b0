// The JSON form of a Program. One list of fields per type drives both directions.

#include "kerf/Formats/JsonFields.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>

namespace kerf::rt {

/// Version 2 adds `conventions`, `options` and `identity`. Version 3 adds wide unsigned tensors,
/// and the instructions that `isOfVersion1` leaves out. Version 4 adds entries, and names each
/// setting by its formula. A table is written in the oldest version that has all it needs, so a
/// checkpoint's is of version 1.
constexpr int64_t newestVersion = 4;

using NamedText = std::pair<std::string, std::string>;

static std::string_view keywordOf(TokenTypes value) {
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

/// What an instruction does lists its own fields.
template <typename F, typename T>
  requires requires(F &f, T &x) { T::forEachField(x, f); }
void fields(F &f, T &x) {
  T::forEachField(x, f);
}

// clang-format off
void fields(auto &f, Is<NamedText> auto &x) { f("name", x.first)("value", x.second); }
void fields(auto &f, Is<Literal> auto &x) { f("offset", x.offset)("bytes", x.bytes); }
void fields(auto &f, Is<IndexCheck> auto &x) {
  f("offset", x.offset)("low", x.low)("high", x.high)("subject", x.subject)("source", x.source);
}
void fields(auto &f, Is<Strided> auto &x) { f("offset", x.offset)("strides", x.strides); }
void fields(auto &f, Is<Touch> auto &x) {
  f("buffer", x.buffer).unlessDefault("writes", x.writes)
   .unlessDefault("microbatch", x.microbatch, int64_t(-1));
}
void fields(auto &f, Is<InstructionMetadata> auto &x) {
  f.unlessDefault("flops", x.flops).unlessDefault("bytes", x.bytes)("seconds", x.seconds)
   .unlessDefault("exposed_seconds", x.exposedSeconds)("touches", x.touches);
}
void fields(auto &f, Is<BufferMetadata> auto &x) {
  f("owner", x.owner)("holding", x.category)("bytes", x.bytes).unlessDefault("is_loaded", x.isLoaded)
   .unlessDefault("is_result", x.isResult).unlessDefault("is_per_microbatch", x.isPerMicrobatch);
}
void fields(auto &f, Is<PlanMetadata> auto &x) {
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
void fields(auto &f, Is<Instruction> auto &x) { f.oneOf("step", x.operation)("source", x.source)("notes", x.notes); }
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
   ("notes", x.notes)("statistics", x.statistics)("conventions", x.conventions)
   .unlessDefault("entries", x.entries).unlessDefault("name", x.name)
   .unlessDefault("cache_length", x.cacheLength, int64_t(0));
}
// clang-format on

static bool isOfVersion1(const Instruction &instruction) {
  const auto holds = [&]<typename... Kinds>() {
    return (std::holds_alternative<Kinds>(instruction.operation) || ...);
  };
  if (const auto *collective = std::get_if<Collective>(&instruction.operation))
    return collective->sources.empty();
  const auto *grad = std::get_if<AttentionGrad>(&instruction.operation);
  if (const auto *op = grad ? &grad->forward : std::get_if<Attention>(&instruction.operation))
    return !op->sinks && op->softCap == 0 && !op->keyBegins;
  return holds.operator()<Launch, Wait, Matmul, ScatterAdd>();
}

static int64_t versionOf(const Program &program) {
  if (!program.entries.empty() || std::ranges::any_of(program.bindings, [](const Binding &binding) {
        return binding.role == Role::Setting && binding.name.find(' ') != std::string::npos;
      }))
    return 4;
  for (const Binding &binding : program.bindings)
    if (binding.dtype == DType::U16 || binding.dtype == DType::U32 || binding.dtype == DType::U64)
      return 3;
  const auto isOld = [](const TaskBody &task) {
    return std::ranges::all_of(task.instructions, isOfVersion1);
  };
  if (!std::ranges::all_of(program.step, isOfVersion1) ||
      !std::ranges::all_of(program.tasks, isOld))
    return 3;
  int64_t version =
      !program.conventions && program.options.empty() && program.identity.empty() ? 1 : 2;
  for (const Program &part : program.parts)
    version = std::max(version, versionOf(part));
  return version;
}

void upgradeSettings(Program &program) {
  constexpr std::pair<std::string_view, const char *> formulas[] = {
      {"first_rate", "1 - beta1"},
      {"second_rate", "1 - beta2"},
      {"keep", "1 - lr * (weight_decay or 0.01)"},
      {"step_size", "lr / (1 - beta1 ^ step)"},
      {"second_scale", "1 / (1 - beta2 ^ step) ^ 0.5"}};
  for (Binding &binding : program.bindings)
    for (const auto &[name, formula] : formulas)
      if (binding.role == Role::Setting && binding.name == name)
        binding.name = formula;
}

std::string serialize(const Program &program) {
  return printTable(versionOf(program), FieldWriter::write(program));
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
  FieldReader reader{document, culprit};
  fields(reader, program);
  if (culprit)
    return Error{"the compiled program lacks a valid " + quote(culprit), remedy};
  upgradeSettings(program);
  KERF_TRY(verify(program));
  return program;
}

} // namespace kerf::rt
