// Writes a program's loop and its tasks out, once for each microbatch.

#include "Buffers.h"
#include "Relocate.h"

#include <algorithm>
#include <map>
#include <utility>

namespace kerf::rt {
namespace {

/// Points an instruction of a task at one microbatch's frames.
void moveToFrames(Instruction &instruction, std::span<const Frame> frames, int64_t microbatch) {
  auto move = [&](int64_t &offset, std::optional<int64_t>) {
    const auto next = std::ranges::upper_bound(frames, offset, {}, &Frame::offset);
    if (next != frames.begin() && offset - next[-1].offset < next[-1].bytes)
      offset += next[-1].shifts[microbatch];
  };
  std::visit([&](auto &op) { forEachExtent(op, move); }, instruction.operation);
}

class Unroller {
public:
  explicit Unroller(Program &program) : program(program), rolled(std::exchange(program.step, {})) {}

  void run() {
    int64_t done = 0;
    if (const std::optional<Loop> loop = std::exchange(program.loop, std::nullopt)) {
      appendStep(0, loop->first);
      for (int64_t round = 0; round < loop->count; ++round)
        appendStep(loop->first, loop->end);
      done = loop->end;
    }
    const std::vector<TaskBody> tasks = std::exchange(program.tasks, {});
    for (const TaskRun &run : std::exchange(program.runs, {})) {
      appendStep(std::exchange(done, run.before), run.before);
      std::map<int64_t, int64_t> ownIds;
      for (const Instruction &instruction : tasks[run.task].instructions) {
        Instruction &copy = append(instruction, ownIds);
        copy.microbatch = run.microbatch;
        moveToFrames(copy, tasks[run.task].frames, run.microbatch);
      }
    }
    appendStep(done, std::ssize(rolled));
  }

  /// Takes over the instructions of an entry's part, which is unrolled.
  void appendEntry(Program &entry) {
    program.entryStarts.push_back(std::ssize(program.step));
    std::map<int64_t, int64_t> ownIds;
    for (const Instruction &instruction : std::exchange(entry.step, {}))
      append(instruction, ownIds);
  }

private:
  void appendStep(int64_t first, int64_t end) {
    for (int64_t at = first; at < end; ++at)
      append(rolled[at], stepIds);
  }

  Instruction &append(const Instruction &instruction, std::map<int64_t, int64_t> &newIds) {
    Instruction &copy = program.step.emplace_back(instruction);
    if (auto *collective = std::get_if<Collective>(&copy.operation)) {
      newIds[collective->id] = numCollectives;
      collective->id = numCollectives++;
    } else if (auto *wait = std::get_if<Wait>(&copy.operation)) {
      wait->id = newIds[wait->id];
    }
    return copy;
  }

  Program &program;
  const std::vector<Instruction> rolled;
  std::map<int64_t, int64_t> stepIds;
  int64_t numCollectives = 0;
};

} // namespace

void relocate(std::span<Instruction> instructions, std::span<const Frame> frames) {
  for (Instruction &instruction : instructions)
    moveToFrames(instruction, frames, 0);
}

Program unroll(Program program) {
  for (Program &entry : program.entries)
    entry = unroll(std::move(entry));
  for (size_t index = 0; index < program.allParts().size(); ++index) {
    auto partOf = [&](Program &whole) -> Program & {
      return whole.partAxis ? whole.parts[index] : whole;
    };
    Unroller unroller(partOf(program));
    unroller.run();
    for (Program &entry : program.entries)
      if (partOf(program).entryStarts.size() < program.entries.size())
        unroller.appendEntry(partOf(entry));
  }
  return program;
}

} // namespace kerf::rt
