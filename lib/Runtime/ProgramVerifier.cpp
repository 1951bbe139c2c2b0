// Checks that a program stays inside its mesh and its arena, so that the targets need not.

#include "kerf/Runtime/Program.h"

#include "Buffers.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <set>
#include <utility>

namespace kerf::rt {
namespace {

/// Says whether each part of a program stays inside its mesh and its arena.
class Verifier {
public:
  explicit Verifier(const Program &program) : program(program), numRanks(program.numRanks()) {}

  /// The place of the first instruction that is wrong.
  std::optional<std::string> findFault(const std::vector<Instruction> &instructions) {
    numCollectives = 0;
    for (size_t i = 0; i < instructions.size(); ++i)
      if (!std::visit(*this, instructions[i].operation))
        return "instruction " + std::to_string(i) + " (" + quote(instructions[i].source) + ")";
    return std::nullopt;
  }

  bool operator()(const Frame &frame) const {
    return std::ssize(frame.shifts) == program.microbatches && fits(frame.offset, frame.bytes) &&
           std::ranges::all_of(frame.shifts, [&](int64_t shift) {
             return shift <= program.arenaBytes && fits(frame.offset + shift, frame.bytes);
           });
  }

  bool fits(int64_t offset, std::optional<int64_t> bytes) const {
    return bytes && offset >= 0 && offset <= program.arenaBytes &&
           *bytes <= program.arenaBytes - offset;
  }

  bool operator()(const Binding &binding) const {
    return fits(binding.offset, checkedBufferBytes(binding, numRanks * program.microbatches));
  }

  bool operator()(const Launch &launch) const {
    return launch.kernel >= 0 && launch.kernel < std::ssize(program.kernels) && buffersFit(launch);
  }

  bool operator()(const LibraryCall auto &call) const { return buffersFit(call) && call.isValid(); }

  bool operator()(const Collective &op) {
    return op.id == numCollectives++ && isGroup(op.group) &&
           (op.kind != CollectiveKind::Permute || isGroup(op.target)) && buffersFit(op) &&
           op.isValid();
  }

  bool operator()(const Wait &wait) const { return wait.id >= 0 && wait.id < numCollectives; }

private:
  bool buffersFit(const auto &op) const {
    bool allFit = true;
    forEachExtent(
        op, [&](int64_t offset, std::optional<int64_t> bytes) { allFit &= fits(offset, bytes); });
    return allFit;
  }

  bool isGroup(const RankAxes &axes) const { return rt::isGroup(axes, numRanks); }

  const Program &program;
  int64_t numRanks;
  int64_t numCollectives = 0;
};

/// Whether the loop lies inside the step, and no Wait is across a bound from its collective. The
/// instructions have been verified.
bool isWellFormed(const Loop &loop, const std::vector<Instruction> &step) {
  if (loop.first < 0 || loop.first > loop.end || loop.end > std::ssize(step) || loop.count < 1)
    return false;
  std::set<int64_t> inFlight;
  int64_t started = 0, startedBeforeBound = 0;
  for (int64_t at = 0; at <= std::ssize(step); ++at) {
    if (at == loop.first || at == loop.end) {
      if (!inFlight.empty())
        return false;
      startedBeforeBound = started;
    }
    const auto *operation = at < std::ssize(step) ? &step[at].operation : nullptr;
    if (std::get_if<Collective>(operation)) {
      inFlight.insert(started++);
    } else if (const auto *wait = std::get_if<Wait>(operation)) {
      if (wait->id < startedBeforeBound)
        return false;
      inFlight.erase(wait->id);
    }
  }
  return true;
}

} // namespace

static Error invalid(const std::string &part) {
  return {"the compiled program is inconsistent at " + part,
          "compile the model again; if this remains, it is a bug in kerf"};
}

static Status verifyTasks(const Program &program) {
  Verifier verifier(program);
  for (const TaskBody &task : program.tasks) {
    if (std::optional<std::string> fault = verifier.findFault(task.instructions))
      return invalid("a task's " + *fault);
    if (!std::ranges::all_of(task.frames, verifier) ||
        !std::ranges::is_sorted(task.frames, {}, &Frame::offset))
      return invalid("a task's frames");
  }
  int64_t before = 0;
  for (const TaskRun &run : program.runs)
    if (program.loop || run.before < std::exchange(before, run.before) ||
        run.before > std::ssize(program.step) || run.task < 0 ||
        run.task >= std::ssize(program.tasks) || run.microbatch < 0 ||
        run.microbatch >= program.microbatches)
      return invalid("the schedule");
  return {};
}

static Status verifyParts(const Program &program) {
  const RankAxis axis = program.partAxis.value_or(RankAxis{1, 0});
  if (axis.size != std::ssize(program.parts) || axis.stride < 1 ||
      (program.partAxis && (axis.size < 1 || program.numRanks() / axis.size % axis.stride != 0)))
    return invalid("the pipeline's axis");
  for (const Program &part : program.parts) {
    if (part.partAxis || part.mesh != program.mesh || part.kernels != program.kernels ||
        part.arenaBytes > program.arenaBytes || part.microbatches != program.microbatches)
      return invalid("a part of the pipeline");
    KERF_TRY(verify(part));
  }
  for (const Binding &binding : program.bindings)
    if (program.partAxis && (!binding.holders || binding.holders->axis != axis ||
                             !Verifier(program.parts[binding.holders->coordinate])(binding)))
      return invalid("the binding of " + quote(binding.name));
  return {};
}

static Status verifyEntries(const Program &program) {
  for (const Program &entry : program.entries) {
    KERF_TRY(verify(entry));
    if (!entry.entries.empty() || entry.mesh != program.mesh || entry.kernels != program.kernels ||
        entry.partAxis != program.partAxis ||
        !std::ranges::equal(entry.allParts(), program.allParts(), std::less_equal(),
                            &Program::arenaBytes, &Program::arenaBytes))
      return invalid("the entry " + quote(entry.name));
  }
  return {};
}

static bool areSlotsInside(const Statistics &statistics) {
  auto isInside = [&](int64_t slot) { return slot >= 0 && slot < statistics.count; };
  return statistics.count > 0 && statistics.count <= INT32_MAX &&
         std::ranges::all_of(statistics.nanChecks, isInside, &NanCheck::slot) &&
         std::ranges::all_of(statistics.tensors, [&](const WatchedTensor &tensor) {
           return std::ranges::all_of(tensor.slots, isInside);
         });
}

static bool areTouchesKnown(const Program &program) {
  const int64_t buffers = program.notes ? std::ssize(program.notes->buffers) : 0;
  auto isKnown = [&](const Instruction &instruction) {
    return !instruction.notes || std::ranges::all_of(instruction.notes->touches, [&](Touch touch) {
      return touch.buffer >= 0 && touch.buffer < buffers;
    });
  };
  return std::ranges::all_of(program.step, isKnown) &&
         std::ranges::all_of(program.tasks, [&](const TaskBody &task) {
           return std::ranges::all_of(task.instructions, isKnown);
         });
}

Status verify(const Program &program) {
  int64_t ranks = program.microbatches;
  if (ranks < 1 || ranks > INT32_MAX)
    return invalid("the number of microbatches");
  for (const auto &[name, size] : program.mesh)
    if (size < 1 || __builtin_mul_overflow(ranks, size, &ranks))
      return invalid("mesh axis " + quote(name));

  Verifier verifier(program);
  if (program.arenaBytes < 0)
    return invalid("the arena's size");
  if (program.rankOffset &&
      !verifier.fits(*program.rankOffset,
                     (program.microbatches - 1) * arenaAlignment + sizeof(int64_t)))
    return invalid("the rank's number");
  for (const Binding &binding : program.bindings)
    if (!verifier(binding))
      return invalid("the binding of " + quote(binding.name));
  for (const Literal &literal : program.literals)
    if (!verifier.fits(literal.offset, std::ssize(literal.bytes)))
      return invalid("the literal at offset " + std::to_string(literal.offset));
  for (const IndexCheck &check : program.checks)
    if (!verifier.fits(check.offset, sizeof(int64_t)))
      return invalid("the index check of " + check.subject);
  if (std::optional<std::string> fault = verifier.findFault(program.step))
    return invalid(*fault);
  if (program.loop && !isWellFormed(*program.loop, program.step))
    return invalid("the loop over microbatches");
  if (program.statistics &&
      !(areSlotsInside(*program.statistics) &&
        verifier.fits(program.statistics->offset, program.statistics->count * sizeof(double))))
    return invalid("the table of statistics");
  if (!areTouchesKnown(program))
    return invalid("the list of an instruction's buffers");
  KERF_TRY(verifyTasks(program));
  KERF_TRY(verifyEntries(program));
  return verifyParts(program);
}

} // namespace kerf::rt
