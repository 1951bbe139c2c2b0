// Afterwards launches that are independent, and near each other, stand together and are marked
// `alongside`. Each launch in turn moves up into the earliest nearby batch that it can join:
//
//   rows(a), total(a), rows(b), total(b)   becomes   [rows(a), rows(b)], [total(a), total(b)]
//
// No launch passes a collective, a wait, or a bound of the loop or of a task. A batch's buffers are
// all alive at once, so a launch stays where it is if that would raise the program's peak.

#include "Headroom.h"

#include "kerf/Dialect/Batches.h"
#include "kerf/Dialect/KernelAnalysis.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Passes/Passes.h"

namespace kerf {
#define GEN_PASS_DEF_BATCHLAUNCHESPASS
#include "kerf/Passes/Passes.h.inc"

using exec::BufferOp;
using exec::LaunchOp;

namespace {

/// How many batches and library calls a launch may pass, and how many launches that write slices of
/// one buffer are compared. They keep the pass linear.
constexpr size_t maxDistance = 6, maxSlices = 16;
/// In a batch each buffer's address takes two registers, which all of its kernels then pay for.
constexpr size_t maxBuffers = 16;
/// A kernel of this many points takes about as long as its launch.
constexpr int64_t smallPoints = 1 << 20;

/// On a GPU, every thread of a batch has as many registers as its neediest kernel, and fewer
/// threads then run at once. So a kernel that holds its rows shares only with itself, and with
/// those whose speed does not matter.
enum class Appetite { Small, Streams, HoldsRows };

Appetite appetiteOf(exec::KernelOp kernel) {
  if (kernel.getRow() == 0)
    return llvm::product_of(kernel.getSpace()) <= smallPoints ? Appetite::Small : Appetite::Streams;
  const exec::KernelAnalysis analysis(kernel);
  const bool holdsRows = llvm::any_of(*kernel.getBody(), [&](Operation &op) {
    return isa<exec::ScanOp>(op) || (analysis.phase(&op) > 0 && analysis.variesInRow(&op));
  });
  return holdsRows ? Appetite::HoldsRows : Appetite::Streams;
}

/// What the launches of the module have in common.
struct Kernels {
  SymbolTableCollection symbols;
  DenseMap<Attribute, Appetite> appetites;
};

class Batcher {
public:
  Batcher(Kernels &kernels, const Headroom &headroom) : kernels(kernels), headroom(headroom) {}

  void run(Block &block) {
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (exec::isDeclaration(&op)) {
        declaredBefore[&op] = steps.size();
        continue;
      }
      auto launch = dyn_cast<LaunchOp>(op);
      const bool isMovable = launch && !dependsOnSchedule(launch);
      const size_t step = isMovable ? findBatch(launch) : steps.size();
      if (launch)
        launch.setAlongside(step < steps.size());
      if (step < steps.size())
        moveInto(step, launch);
      else
        steps.push_back({&op, &op, headroom.at(&op)});
      record(&op, step);
      if (!isMovable && !isa<exec::LibraryInstructionOpInterface>(op))
        fence = steps.size();
      if (auto task = dyn_cast<exec::TaskOp>(op))
        Batcher(kernels, headroom).run(*task.getBody());
    }
  }

private:
  /// A batch, or any other op that does something.
  struct Step {
    Operation *first, *last;
    int64_t headroom;
    bool streams = false;
    Attribute rowHolder = {}; ///< The one kernel that holds its rows.
  };

  /// How many steps there are up to a buffer's last read, and up to its last write.
  struct History {
    size_t read = 0, written = 0;
    SmallVector<OpOperand *, 1> slices; ///< The writers, if that step is a batch.
  };

  /// Outside a task, a microbatch's buffer has its bytes only from its first op to its last.
  static bool dependsOnSchedule(LaunchOp launch) {
    return !isa<exec::TaskOp>(launch->getParentOp()) &&
           llvm::any_of(launch.getOperands(),
                        [](Value value) { return exec::bufferOf(value).getPerMicrobatch(); });
  }

  static bool writes(OpOperand &operand) {
    if (auto launch = dyn_cast<LaunchOp>(operand.getOwner()))
      return operand.getOperandNumber() >= launch.getInputs().size();
    auto effects = dyn_cast<MemoryEffectOpInterface>(operand.getOwner());
    return !effects || effects.getEffectOnValue<MemoryEffects::Write>(operand.get());
  }

  /// The first step at which `launch` would find its inputs, and disturb nothing.
  size_t earliestFor(LaunchOp launch) {
    size_t earliest = std::max(fence, steps.size() - std::min(steps.size(), maxDistance));
    for (OpOperand &operand : launch->getOpOperands()) {
      if (Operation *source = operand.get().getDefiningOp(); !isa<BufferOp>(source))
        earliest = std::max(earliest, declaredBefore.lookup(source));
      for (BufferOp buffer : exec::buffersBehind(operand.get())) {
        const History &history = histories[buffer];
        const bool isAnotherSlice = writes(operand) && !history.slices.empty() &&
                                    history.slices.size() < maxSlices &&
                                    llvm::all_of(
                                        history.slices,
                                        [&](OpOperand *slice) {
                                          return exec::storeApart(*slice, operand, kernels.symbols);
                                        });
        earliest = std::max(
            {earliest, history.written - isAnotherSlice, writes(operand) ? history.read : 0});
      }
    }
    return earliest;
  }

  bool suits(const Step &batch, LaunchOp launch) const {
    if (std::max(batch.first->getNumOperands(), launch->getNumOperands()) > maxBuffers)
      return false;
    switch (kernels.appetites.lookup(launch.getKernelAttr())) {
    case Appetite::Small:
      return true;
    case Appetite::Streams:
      return !batch.rowHolder;
    case Appetite::HoldsRows:
      break;
    }
    return !batch.streams && (!batch.rowHolder || batch.rowHolder == launch.getKernelAttr());
  }

  /// The number of steps, if there is no batch to join.
  size_t findBatch(LaunchOp launch) {
    size_t found = steps.size();
    for (size_t index = steps.size(), earliest = earliestFor(launch); index-- > earliest;) {
      const Step &step = steps[index];
      const bool isBatch = isa<LaunchOp>(step.first);
      // Passing a library call lengthens lives in earnest, and is worth it only to save a launch.
      if (step.headroom < headroom.bornAt(launch) || (!isBatch && found < steps.size()))
        break;
      if (isBatch && suits(step, launch))
        found = index;
    }
    return found;
  }

  void moveInto(size_t index, LaunchOp launch) {
    Step &batch = steps[index];
    for (Value operand : launch.getOperands())
      if (Operation *buffer = operand.getDefiningOp(); declaredBefore.lookup(buffer) > index) {
        buffer->moveBefore(batch.first);
        declaredBefore[buffer] = index;
      }
    launch->moveAfter(std::exchange(batch.last, launch));
    for (Step &step : llvm::drop_begin(steps, index))
      step.headroom -= headroom.bornAt(launch);
  }

  void record(Operation *op, size_t index) {
    auto launch = dyn_cast<LaunchOp>(op);
    if (launch) {
      const Appetite appetite = kernels.appetites.lookup(launch.getKernelAttr());
      steps[index].streams |= appetite == Appetite::Streams;
      if (appetite == Appetite::HoldsRows)
        steps[index].rowHolder = launch.getKernelAttr();
    }
    for (OpOperand &operand : op->getOpOperands())
      for (BufferOp buffer : exec::buffersBehind(operand.get())) {
        History &history = histories[buffer];
        if (!writes(operand)) {
          history.read = std::max(history.read, index + 1);
          continue;
        }
        if (std::exchange(history.written, index + 1) != index + 1)
          history.slices.clear();
        if (launch)
          history.slices.push_back(&operand);
      }
  }

  Kernels &kernels;
  const Headroom &headroom;
  std::vector<Step> steps;
  size_t fence = 0; ///< No launch joins a step before this one.
  DenseMap<BufferOp, History> histories;
  DenseMap<Operation *, size_t> declaredBefore;
};

struct BatchLaunches : impl::BatchLaunchesPassBase<BatchLaunches> {
  void runOnOperation() override {
    const ScopeInheritance scopes(getOperation());
    Kernels kernels;
    for (exec::KernelOp kernel : getOperation().getOps<exec::KernelOp>())
      kernels.appetites[FlatSymbolRefAttr::get(kernel.getSymNameAttr())] = appetiteOf(kernel);
    // Once the arena is planned, buffers that seem independent may share bytes.
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>())
      if (!program.getArena())
        Batcher(kernels, Headroom(program)).run(*program.getBody());
  }
};

} // namespace
} // namespace kerf
