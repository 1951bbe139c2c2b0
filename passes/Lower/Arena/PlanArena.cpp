// Afterwards every buffer has an offset, and two buffers share bytes only if one is dead before the
// other is born. A collective's buffers live until its wait. Parameters and state come first, so
// that their places do not depend on the activations.
//
// A pipeline's tasks run in any order, so all that outlives one run of a task is kept until the
// last has ended. Of that, the buffers that each microbatch has for itself share a pool.

#include "Arena.h"
#include "Frames.h"

#include "kerf/Dialect/Batches.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Passes/Passes.h"

namespace kerf {
#define GEN_PASS_DEF_PLANARENAPASS
#define GEN_PASS_DEF_VERIFYSCHEDULEPASS
#include "kerf/Passes/Passes.h.inc"

using exec::BufferOp;
using exec::BufferRole;

namespace {

/// From the first task to the last op that a microbatch's buffers wait for. Empty without tasks.
std::pair<Operation *, Operation *> findSchedule(exec::ProgramOp program) {
  Operation *first = nullptr, *last = nullptr;
  for (Operation &op : *program.getBody()) {
    first = !first && isa<exec::TaskOp>(op) ? &op : first;
    if (isa<exec::TaskOp, exec::RunOp>(op) || llvm::any_of(buffersUsedBy(op), isInFrame))
      last = &op;
  }
  return {first, last};
}

class Planner {
public:
  explicit Planner(exec::ProgramOp program) : program(program), frames(program) {
    std::tie(firstOfSchedule, lastOfSchedule) = findSchedule(program);
    program.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
    findLastUses();
    holdThroughSchedule();
  }

  void run() {
    placeAll();
    if (std::optional<Arena> better = arena.withHindsight()) {
      arena = std::move(*better);
      placed.clear();
      placeAll();
    }
  }

private:
  void placeAll() {
    for (BufferOp buffer : program.getOps<BufferOp>())
      if (buffer.getRole() == BufferRole::Parameter)
        placeWithNeighbours(buffer);
    for (BufferOp buffer : program.getOps<BufferOp>())
      if (buffer.getRole() == BufferRole::State)
        place(buffer);
    for (BufferOp buffer : program.getOps<BufferOp>())
      if (!lastUse.contains(buffer) ||
          !llvm::is_contained({BufferRole::Scratch, BufferRole::Output, BufferRole::Gradient},
                              buffer.getRole()))
        place(buffer);
    arena.fixPlaces();

    DenseMap<Operation *, SmallVector<BufferOp, 2>> diesAfter;
    for (auto [buffer, op] : lastUse)
      if (buffer.getRole() == BufferRole::Scratch && !isInFrame(buffer))
        diesAfter[op].push_back(buffer);
    int64_t pool = 0;
    SmallVector<BufferOp> dead;
    for (Operation *op : ops) {
      // The launches of a batch run at once, so none may take the bytes that another leaves.
      auto launch = dyn_cast<exec::LaunchOp>(op);
      if (launch ? !launch.getAlongside() : !exec::isDeclaration(op))
        for (BufferOp buffer : std::exchange(dead, {}))
          arena.release(*buffer.getOffset(), alignedBytes(buffer));
      if (op == firstOfSchedule) {
        llvm::for_each(held, [&](BufferOp buffer) { place(buffer); });
        frames.placeAt(pool = frames.bytes() > 0 ? arena.allocate(frames.bytes()) : 0);
      }
      llvm::for_each(buffersUsedBy(*op), [&](BufferOp buffer) { place(buffer); });
      dead.append(diesAfter.lookup(op));
      if (op == lastOfSchedule && frames.bytes() > 0)
        arena.release(pool, frames.bytes());
    }
    program.setArena(arena.size());
  }

  void place(BufferOp buffer) {
    if (isInFrame(buffer) || !placed.insert(buffer).second)
      return;
    if (!buffer.getPerMicrobatch())
      return buffer.setOffset(arena.allocate(alignedBytes(buffer)));
    const int64_t count = numMicrobatches(program);
    buffer.setOffset(arena.allocate(count * alignedBytes(buffer)));
    buffer.setShifts(llvm::map_to_vector(
        llvm::seq(count), [&](int64_t microbatch) { return microbatch * alignedBytes(buffer); }));
  }

  /// The arena has no gap yet, so what is placed in turn lies end to end.
  void placeWithNeighbours(BufferOp parameter) {
    for (Operation *user : parameter->getUsers())
      if (auto adjoined = dyn_cast<exec::AdjoinOp>(user))
        for (Value part : adjoined.getParts())
          place(exec::bufferOf(part));
    place(parameter);
  }

  /// What enters the loop from outside must last through every round.
  void findLastUses() {
    size_t bornBeforeLoop = 0;
    Operation *loop = nullptr;
    for (Operation *op : ops) {
      for (BufferOp buffer : buffersUsedBy(*op))
        lastUse[buffer] = op;
      if (isa<exec::RepeatOp>(op))
        std::tie(loop, bornBeforeLoop) = std::pair(op, lastUse.size());
      if (isa<exec::EndRepeatOp>(op))
        for (auto &[buffer, last] :
             llvm::make_range(lastUse.begin(), lastUse.begin() + bornBeforeLoop))
          last = loop->isBeforeInBlock(topOf(last)) ? op : last;
    }
  }

  Operation *topOf(Operation *op) { return program.getBody()->findAncestorOpInBlock(*op); }

  void holdThroughSchedule() {
    if (!firstOfSchedule)
      return;
    llvm::MapVector<BufferOp, Operation *> onlyUser; // Null if there are several.
    for (Operation *op : ops)
      for (BufferOp buffer : buffersUsedBy(*op))
        if (auto [entry, isNew] = onlyUser.try_emplace(buffer, topOf(op));
            entry->second != topOf(op))
          entry->second = nullptr;
    for (Operation *op : ops) {
      Operation *top = topOf(op);
      if (top->isBeforeInBlock(firstOfSchedule) || lastOfSchedule->isBeforeInBlock(top))
        continue;
      for (BufferOp buffer : buffersUsedBy(*op)) {
        if (onlyUser[buffer] && buffer.getRole() == BufferRole::Scratch)
          continue;
        held.insert(buffer);
        if (!lastOfSchedule->isBeforeInBlock(topOf(lastUse[buffer])))
          lastUse[buffer] = lastOfSchedule;
      }
    }
  }

  exec::ProgramOp program;
  Frames frames;
  Arena arena;
  SmallVector<Operation *> ops; ///< Those of the tasks too.
  Operation *firstOfSchedule, *lastOfSchedule;
  llvm::MapVector<BufferOp, Operation *> lastUse;
  SetVector<BufferOp> held;
  DenseSet<BufferOp> placed;
};

struct PlanArena : impl::PlanArenaPassBase<PlanArena> {
  void runOnOperation() override {
    const ScopeInheritance scopes(getOperation());
    if (failed(exec::verifySchedule(getOperation())))
      return signalPassFailure();
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>())
      Planner(program).run();
  }
};

struct VerifySchedule : impl::VerifySchedulePassBase<VerifySchedule> {
  void runOnOperation() override {
    if (failed(exec::verifySchedule(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace kerf
