// Builds the loops of a LoopNest. Before each loop, every op that does not depend on it or on a
// loop inside it is emitted, so each op sits as far out as it can.

#include "KernelEmitter.h"

#include "Accumulator.h"
#include "LoopNest.h"
#include "kerf/Support/Formatting.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"

namespace kerf::cpu {
namespace {

using namespace exec;
using Ops = SmallVector<Operation *>;
using Accumulators = llvm::MapVector<Operation *, Accumulator>;

class Emitter {
public:
  Emitter(KernelOp kernel, llvm::Function *function)
      : kernel(kernel), analysis(kernel), nest(kernel, analysis), function(function),
        b(llvm::BasicBlock::Create(function->getContext(), "entry", function)),
        body(llvm::make_pointer_range(*kernel.getBody())) {
    scope.indices.assign(kernel.getSpace().size(), b.getInt64(0));
    for (ArrayRef<Loop> loops : {ArrayRef(nest.outer), ArrayRef(nest.inner), ArrayRef(nest.row)})
      for (const Loop &loop : loops)
        if (loop.dim)
          scope.indices[*loop.dim] = nullptr;
  }

  int64_t run() {
    findLastPhases();
    for (unsigned i = 0; i < kernel.getBody()->getNumArguments(); ++i)
      buffers.push_back(
          b.CreateLoad(b.getPtrTy(), b.CreateConstGEP1_64(b.getPtrTy(), function->getArg(0), i)));
    emitReady(body);
    b.loop(function->getArg(1), function->getArg(2), 1, [&](llvm::Value *task) { emitTask(task); });
    b.CreateRetVoid();
    return nest.numTasks();
  }

private:
  /// What is known at the insertion point.
  struct Scope {
    /// Null for a dimension whose loop has not begun. That of the lanes has lane 0's index.
    SmallVector<llvm::Value *> indices;
    DenseMap<Operation *, llvm::Value *> values; ///< A store that is done maps to null.
  };

  void emitTask(llvm::Value *task) {
    auto takeDigit = [&](int64_t base) {
      llvm::Value *digit = b.CreateURem(task, b.getInt64(base));
      task = b.CreateUDiv(task, b.getInt64(base));
      return digit;
    };
    ArrayRef<Loop> outer = nest.outer;
    if (nest.tiled) {
      scope.indices[*outer.back().dim] = takeDigit(outer.back().size);
      outer = outer.drop_back();
    }
    llvm::Value *begin = b.CreateNSWMul(takeDigit(nest.numChunks()), b.getInt64(nest.chunk));
    llvm::Value *end = b.CreateNSWAdd(begin, b.getInt64(nest.chunk));
    for (const Loop &loop : llvm::reverse(outer))
      scope.indices[*loop.dim] = takeDigit(loop.size);

    emitReady(body);
    emitLoop(nest.inner, begin, end, [&] {
      emitReady(body);
      for (unsigned phase = 0; phase < analysis.numPhases(); ++phase)
        emitPhase(phase);
    });
  }

  /// `end` may be past the end of the loop.
  void emitLoop(const Loop &loop, llvm::Value *begin, llvm::Value *end,
                function_ref<void()> inside) {
    bool hasLanes = &loop == &nest.laneLoop();
    auto enter = [&](llvm::Value *index, unsigned lanes) {
      llvm::SaveAndRestore outside(scope);
      llvm::SaveAndRestore width(b.width, hasLanes ? lanes : b.width);
      if (loop.dim)
        scope.indices[*loop.dim] = index;
      inside();
    };
    int64_t step = hasLanes ? nest.lanes : 1, rest = loop.size % step;
    llvm::Value *endOfSteps = b.getInt64(loop.size - rest);
    if (loop.size >= step)
      b.loop(begin, b.CreateBinaryIntrinsic(llvm::Intrinsic::smin, end, endOfSteps), step,
             [&](llvm::Value *index) { enter(index, step); });
    if (rest != 0)
      b.when(b.CreateICmpSGT(end, endOfSteps), [&] { enter(endOfSteps, rest); });
  }

  /// Sweeps the row for the reductions of `phase`, and for its stores that are still to do. Values
  /// from earlier sweeps are computed again, which needs no memory.
  void emitPhase(unsigned phase) {
    currentPhase = phase;
    Ops needed;
    DenseSet<Operation *> wanted;
    Accumulators accumulators;
    unsigned lanes = nest.lanesAlongRow ? std::min(nest.lanes, nest.row.back().size) : b.width;
    for (Operation *op : llvm::reverse(body)) {
      bool isGoal = isa<exec::ReduceOp, StoreOp>(op) && analysis.phase(op) == phase;
      if (scope.values.contains(op) || !(isGoal || wanted.contains(op)))
        continue;
      needed.push_back(op);
      for (Value operand : op->getOperands())
        wanted.insert(operand.getDefiningOp());
      if (isa<exec::ReduceOp, exec::ScanOp>(op))
        accumulators.try_emplace(op, b, op, lanes, nest.lanesAlongRow);
    }
    if (needed.empty())
      return;
    std::reverse(needed.begin(), needed.end());

    emitRow(nest.row, needed, accumulators);
    for (auto &[op, accumulator] : accumulators)
      if (isa<exec::ReduceOp>(op))
        scope.values[op] = accumulator.result(b);
    emitReady(body);
  }

  void emitRow(ArrayRef<Loop> loops, const Ops &needed, const Accumulators &accumulators) {
    emitReady(needed);
    if (!loops.empty()) {
      emitLoop(loops.front(), b.getInt64(0), b.getInt64(loops.front().size),
               [&] { emitRow(loops.drop_front(), needed, accumulators); });
      return;
    }
    for (const auto &[op, accumulator] : accumulators)
      if (llvm::Value *sums = accumulator.add(b, valueOf(op->getOperand(0))))
        scope.values[op] = sums;
    emitReady(needed);
  }

  bool isReady(Operation *op) const {
    if (scope.values.contains(op) || isa<exec::ReduceOp, exec::ScanOp>(op))
      return false;
    for (auto [dim, index] : llvm::enumerate(scope.indices))
      if (!index && analysis.varies(op, dim))
        return false;
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      return isa<BlockArgument>(operand) || scope.values.contains(operand.getDefiningOp());
    });
  }

  void emitReady(const Ops &ops) {
    for (Operation *op : ops) {
      if (!isReady(op))
        continue;
      llvm::Value *value = emitOp(op);
      scope.values[op] = value;
    }
  }

  llvm::Value *emitOp(Operation *op) {
    return TypeSwitch<Operation *, llvm::Value *>(op)
        .Case([&](IndexOp index) { return indexAlong(index.getDim()); })
        .Case([&](WithinOp within) { return emitWithin(within); })
        .Case([&](LoadOp load) {
          llvm::Value *value = emitLoad(b, accessOf(load, load.getOffset(), load.getShift()));
          return load.getType().isInteger(1) ? b.CreateIsNotNull(value) : value;
        })
        .Case([&](StoreOp store) {
          Access access = accessOf(store, store.getOffset(), nullptr);
          llvm::Value *value = valueOf(store.getValue());
          emitStore(b, access,
                    b.CreateZExt(value, value->getType()->getWithNewType(access.element)));
          return nullptr;
        })
        .Default([&](Operation *) {
          auto operands =
              llvm::map_to_vector(op->getOperands(), [&](Value v) { return valueOf(v); });
          return emitArithmetic(b, op, operands);
        });
  }

  llvm::Value *valueOf(Value value) const {
    return value ? scope.values.lookup(value.getDefiningOp()) : nullptr;
  }

  bool hasLanes(unsigned dim) const { return nest.laneLoop().dim == dim; }

  llvm::Value *indexAlong(unsigned dim) {
    llvm::Value *first = scope.indices[dim];
    return hasLanes(dim) ? b.CreateNSWAdd(b.splat(first), b.laneNumbers()) : first;
  }

  /// Where both bounds fall between vectors the lanes agree, and a load needs no mask.
  llvm::Value *emitWithin(WithinOp op) {
    int64_t size = kernel.getSpace()[op.getDim()];
    auto isBetweenVectors = [&](int64_t bound) {
      return bound <= 0 || bound >= size || bound % nest.lanes == 0;
    };
    llvm::Value *index = isBetweenVectors(op.getLow()) && isBetweenVectors(op.getHigh())
                             ? scope.indices[op.getDim()]
                             : indexAlong(op.getDim());
    auto bound = [&](int64_t value) {
      return llvm::ConstantInt::getSigned(index->getType(), value);
    };
    return b.CreateAnd(b.CreateICmpSGE(index, bound(op.getLow())),
                       b.CreateICmpSLT(index, bound(op.getHigh())));
  }

  template <typename AccessOp>
  Access accessOf(AccessOp op, int64_t offset, Value shift) {
    Type element = op.getBuffer().getType().getElementType();
    Access access{buffers[cast<BlockArgument>(Value(op.getBuffer())).getArgNumber()],
                  element.isInteger(1) ? b.getInt8Ty() : b.typeOf(element),
                  b.getInt64(offset),
                  /*stride=*/0,
                  valueOf(shift),
                  valueOf(op.getCondition())};
    for (auto [dim, stride] : llvm::enumerate(op.getStrides())) {
      if (stride != 0)
        access.first =
            b.CreateNSWAdd(access.first, b.CreateNSWMul(scope.indices[dim], b.getInt64(stride)));
      if (hasLanes(dim))
        access.stride = stride;
    }
    if (int64_t ahead = nest.lookAhead(op.getStrides(), op.getBuffer().getType());
        ahead != 0 && !shift && !access.condition && !leavesPrefetchToNextSweep(op))
      emitPrefetch(b, access, ahead);
    return access;
  }

  /// A row's first sweep is often a bare maximum or sum, with no arithmetic to hide a wait behind.
  bool leavesPrefetchToNextSweep(Operation *access) const {
    return nest.lanesAlongRow && lastPhases.lookup(access) > currentPhase;
  }

  /// For each op, the last phase that may emit it.
  void findLastPhases() {
    for (Operation *op : llvm::reverse(body)) {
      unsigned &last = lastPhases[op];
      if (isa<exec::ReduceOp, StoreOp>(op))
        last = analysis.phase(op);
      const unsigned phase = last;
      for (Value operand : op->getOperands())
        if (Operation *source = operand.getDefiningOp())
          lastPhases[source] = std::max(lastPhases.lookup(source), phase);
    }
  }

  KernelOp kernel;
  KernelAnalysis analysis;
  LoopNest nest;
  llvm::Function *function;
  LaneBuilder b;
  Ops body;
  SmallVector<llvm::Value *> buffers;
  Scope scope;
  DenseMap<Operation *, unsigned> lastPhases;
  unsigned currentPhase = 0;
};

} // namespace

Result<int64_t> emitKernel(KernelOp kernel, StringRef symbol, llvm::Module &module) {
  for (Operation &op : *kernel.getBody())
    if (!isa<LoadOp, StoreOp, IndexOp, WithinOp, exec::ReduceOp, exec::ScanOp>(op) &&
        !isArithmetic(&op))
      return Error{"kernel " + quote(kernel.getSymName()) + " holds " +
                       quote(op.getName().getStringRef()) +
                       ", which the CPU target cannot compile for these types",
                   "the description of exec.kernel lists the ops and types that it may hold"};

  llvm::IRBuilder<> types(module.getContext());
  auto *signature = llvm::FunctionType::get(
      types.getVoidTy(), {types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty()}, false);
  auto *function =
      llvm::Function::Create(signature, llvm::Function::ExternalLinkage, symbol, module);
  function->setDoesNotThrow();
  return Emitter(kernel, function).run();
}

} // namespace kerf::cpu
