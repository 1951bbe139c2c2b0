#include "Frames.h"

#include "kerf/Dialect/LayoutTable.h"

#include <map>

namespace kerf {

using exec::BufferOp;

static Operation *startOf(Operation &op) {
  return isa<exec::WaitOp>(op) ? op.getOperand(0).getDefiningOp() : &op;
}

SmallVector<BufferOp> buffersUsedBy(Operation &op) {
  if (isa<exec::AdjoinOp, exec::ViewOp, exec::RunOp>(op))
    return {};
  return llvm::map_to_vector(startOf(op)->getOperands(), exec::bufferOf);
}

int64_t alignedBytes(BufferOp buffer) {
  return llvm::alignTo(buffer.getBytes(), exec::bufferAlignment);
}

int64_t numMicrobatches(exec::ProgramOp program) {
  std::optional<Axis> time = LayoutTable(program).timeAxis();
  return time ? time->size : 1;
}

bool isInFrame(BufferOp buffer) {
  return buffer.getPerMicrobatch() && buffer.getRole() == exec::BufferRole::Scratch;
}

Frames::Frames(exec::ProgramOp program) {
  // A message is in flight at times of its own, so its buffer is one of its users.
  llvm::MapVector<BufferOp, std::vector<Operation *>> users;
  for (BufferOp buffer : program.getOps<BufferOp>())
    if (isInFrame(buffer))
      users[buffer];
  if (users.empty())
    return;
  program.getBody()->walk([&](Operation *op) {
    for (BufferOp buffer : llvm::filter_to_vector(buffersUsedBy(*op), isInFrame)) {
      Operation *user = isa<exec::TaskOp>(op->getParentOp()) ? op->getParentOp() : buffer;
      if (!llvm::is_contained(users[buffer], user))
        users[buffer].push_back(user);
    }
  });
  std::map<std::vector<Operation *>, size_t> numbers;
  for (const auto &[buffer, key] : users) {
    const size_t number = numbers.try_emplace(key, numbers.size()).first->second;
    frames.resize(numbers.size());
    frames[number].number = number;
    frames[number].buffers.push_back(buffer);
    frames[number].bytes += alignedBytes(buffer);
  }
  findSpans(program);
  assignSlots();
}

void Frames::findSpans(exec::ProgramOp program) {
  DenseMap<BufferOp, Frame *> frameOf;
  for (Frame &frame : frames) {
    frame.spans.resize(numMicrobatches(program));
    for (BufferOp buffer : frame.buffers)
      frameOf[buffer] = &frame;
  }
  DenseMap<Operation *, SmallPtrSet<Frame *, 8>> usedByTask;
  for (exec::TaskOp task : program.getOps<exec::TaskOp>())
    for (Operation &op : *task.getBody())
      for (BufferOp buffer : llvm::filter_to_vector(buffersUsedBy(op), isInFrame))
        usedByTask[task].insert(frameOf[buffer]);

  for (auto [place, op] : llvm::enumerate(*program.getBody())) {
    auto use = [place = int64_t(place)](Frame *frame, int64_t microbatch) {
      Span &span = frame->spans[microbatch];
      span = {std::min(span.first, place), place};
    };
    if (auto run = dyn_cast<exec::RunOp>(op))
      for (Frame *frame : usedByTask[run.getTaskOp()])
        use(frame, run.getMicrobatch());
    auto exchange = dyn_cast<exec::ExchangeOp>(startOf(op));
    for (auto [index, buffer] : llvm::enumerate(buffersUsedBy(op)))
      if (isInFrame(buffer))
        use(frameOf[buffer], exchange ? exchange.getMicrobatches()[index] : 0);
  }
}

/// The largest frames go first, so that any slot holds any later frame.
void Frames::assignSlots() {
  struct Slot {
    int64_t start;
    std::map<int64_t, int64_t> taken; ///< From the end of each span to its beginning.
  };
  std::vector<Slot> slots;
  std::ranges::sort(frames, std::greater(),
                    [](const Frame &frame) { return std::pair(frame.bytes, -frame.number); });
  for (Frame &frame : frames)
    for (Span span : frame.spans) {
      auto slot = llvm::find_if(slots, [&](const Slot &candidate) {
        auto next = candidate.taken.lower_bound(span.first);
        return next == candidate.taken.end() || next->second > span.last;
      });
      if (slot == slots.end())
        slot = slots.insert(slot, {std::exchange(poolBytes, poolBytes + frame.bytes)});
      slot->taken[span.last] = span.first;
      frame.starts.push_back(slot->start);
    }
}

void Frames::placeAt(int64_t pool) {
  for (Frame &frame : frames) {
    auto shifts = DenseI64ArrayAttr::get(
        frame.buffers.front().getContext(),
        llvm::map_to_vector(frame.starts, [&](int64_t start) { return start - frame.starts[0]; }));
    int64_t offset = pool + frame.starts[0];
    for (BufferOp buffer : frame.buffers) {
      buffer.setOffset(std::exchange(offset, offset + alignedBytes(buffer)));
      buffer.setShiftsAttr(shifts);
    }
  }
}

} // namespace kerf
