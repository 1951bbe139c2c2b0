// Afterwards the collectives of one bucket are one collective, issued where it can overlap work.
//
//   gather(block 1)   gather(block 2)   block 1   gather(block 3)   block 2   ...
//   backward 2   reduce(block 2)   backward 1   use(block 2's)   reduce(block 1)   ...
//
// The function is rebuilt in order, by moving each op to its end. Gathers are issued one bucket
// early. What reads a reduction is held back until the next one is issued. In a pipeline, no op
// passes the start of a section, or a point where the ranks of `pp` meet.

#include "LibraryOps.h"
#include "ModelPass.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/Strides.h"
#include "kerf/Dialect/TensorBuilder.h"

#include "llvm/Support/SaveAndRestore.h"

#include <deque>

namespace kerf {
#define GEN_PASS_DEF_BUCKETCOLLECTIVESPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct Bucket {
  SmallVector<Operation *> members; ///< For a reduction: those that have arrived, and wait.
  size_t size = 0;
  Bucket *nextGather = nullptr;
  Value result; ///< For a gather that has been issued.
};

/// Whether `value` is an argument after a few ops that need nothing else.
bool isShard(Value value) {
  constexpr int maxOps = 8;
  for (int ops = 0; ops < maxOps && value.getDefiningOp(); ++ops) {
    Operation *op = value.getDefiningOp();
    if (op->getNumOperands() != 1 || isLibraryCall(op))
      return false;
    value = op->getOperand(0);
  }
  return isa<BlockArgument>(value);
}

/// A legal collective's pieces: [joined, split, ...], or anything for an all-reduce.
SmallVector<int64_t> flatShape(Operation *op, Value value) {
  ArrayRef<int64_t> shape = shapeOf(value);
  if (isa<dist::AllReduceOp>(op))
    return {1, 1, llvm::product_of(shape)};
  return {shape[0], shape[1], llvm::product_of(shape.drop_front(2))};
}

bool isInLegalForm(Operation *op) {
  auto gather = dyn_cast<dist::AllGatherOp>(op);
  auto scatter = dyn_cast<dist::ReduceScatterOp>(op);
  return isa<dist::AllReduceOp>(op) ||
         (gather && gather.getDim() == 0 && rankOf(gather) > 1 && isShard(gather.getInput()) &&
          shapeOf(gather.getInput()).take_front(2) == ArrayRef<int64_t>({1, 1})) ||
         (scatter && scatter.getDim() == 1 &&
          shapeOf(scatter).take_front(2) == ArrayRef<int64_t>({1, 1}));
}

class Scheduler {
public:
  /// `ops` are those just before `terminator`.
  Scheduler(ArrayRef<Operation *> ops, Operation *terminator)
      : terminator(terminator), builder(terminator), ops(ops), unplaced(llvm::from_range, ops) {
    DenseMap<std::tuple<Attribute, OperationName, Attribute, Type, Attribute>, Bucket *> keys;
    Bucket *lastGather = nullptr;
    for (Operation *op : ops) {
      if (!op->hasAttr(attr::bucket) || !isInLegalForm(op))
        continue;
      Bucket *&bucket =
          keys[{op->getDiscardableAttr(attr::bucket), op->getName(), op->getAttr("axes"),
                elementTypeOf(op->getResult(0)), op->getAttr("reduction")}];
      bucketOf[op] = bucket = bucket ? bucket : &buckets.emplace_back();
      if (++bucket->size == 1 && isa<dist::AllGatherOp>(op))
        if (Bucket *previous = std::exchange(lastGather, bucket))
          previous->nextGather = bucket;
      if (isa<dist::AllGatherOp>(op))
        bucket->members.push_back(op);
    }
  }

  void run() {
    if (buckets.empty())
      return;
    for (Operation *op : ops)
      visit(op);
    while (!blocked.empty()) {
      release();
      // Only members that depend on one another can leave a bucket incomplete.
      for (Bucket &bucket : buckets)
        if (issued.empty() && !bucket.result && !bucket.members.empty())
          reduce(bucket);
    }
    for (Operation *op : replaced)
      op->erase();
  }

private:
  void visit(Operation *op) {
    if (llvm::any_of(op->getOperands(), [&](Value operand) { return blocked.contains(operand); })) {
      blocked.insert_range(op->getResults());
      held.push_back(op);
      return;
    }
    Bucket *bucket = bucketOf.lookup(op);
    if (!bucket)
      return place(op);
    if (isa<dist::AllGatherOp>(op)) {
      for (Bucket *due : {bucket, bucket->nextGather})
        if (due && !due->result)
          due->result = combine(due->members);
      return unpack(op, bucket->result);
    }
    blocked.insert(op->getResult(0));
    bucket->members.push_back(op);
    if (bucket->members.size() == bucket->size) {
      if (!isReleasing)
        release();
      reduce(*bucket);
    }
  }

  void place(Operation *op) {
    if (!unplaced.erase(op))
      return;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp(); unplaced.contains(source))
        place(source);
    op->moveBefore(terminator);
  }

  /// Runs `build`, whose ops go to the end of the function.
  Value append(Location location, function_ref<Value(TensorBuilder &)> build) {
    TensorBuilder b(builder, location);
    return build(b);
  }

  Value combine(ArrayRef<Operation *> members) {
    for (Operation *member : members)
      if (Operation *source = member->getOperand(0).getDefiningOp())
        place(source);
    Operation *first = members[0];
    return append(first->getLoc(), [&](TensorBuilder &b) {
      SmallVector<Value> pieces;
      SmallVector<int64_t> shape = flatShape(first, first->getResult(0));
      shape[2] = 0;
      for (Operation *member : members) {
        pieces.push_back(
            b.reshape(member->getOperand(0), flatShape(member, member->getOperand(0))));
        starts[member] = std::exchange(shape[2], shape[2] + shapeOf(pieces.back())[2]);
      }
      Value joined = concatInGroups(b, pieces, 2);
      if (pieces.size() > 1 && pieces.size() <= maxConcatInputs)
        markInPlace(joined.getDefiningOp());
      Operation *combined = builder.clone(*first);
      combined->setOperand(0, joined);
      combined->getResult(0).setType(typeOf(joined).clone(shape));
      return combined->getResult(0);
    });
  }

  void unpack(Operation *member, Value combined) {
    Value result = member->getResult(0);
    result.replaceAllUsesWith(append(member->getLoc(), [&](TensorBuilder &b) {
      return b.reshape(b.slice(combined, 2, starts[member], flatShape(member, result)[2]),
                       shapeOf(result));
    }));
    replaced.push_back(member);
  }

  void reduce(Bucket &bucket) {
    Value combined = combine(bucket.members);
    for (Operation *member : std::exchange(bucket.members, {}))
      issued.emplace_back(member, combined);
  }

  /// Lets everything go on that waits for a reduction which has been issued.
  void release() {
    llvm::SaveAndRestore releasing(isReleasing, true);
    for (auto [member, combined] : std::exchange(issued, {})) {
      blocked.erase(member->getResult(0));
      unpack(member, combined);
    }
    for (Operation *op : std::exchange(held, {})) {
      for (Value result : op->getResults())
        blocked.erase(result);
      visit(op);
    }
  }

  Operation *terminator;
  OpBuilder builder;
  SmallVector<Operation *> ops, held, replaced;
  std::deque<Bucket> buckets;
  DenseMap<Operation *, Bucket *> bucketOf;
  DenseMap<Operation *, int64_t> starts; ///< Of each member's piece in its bucket.
  SmallVector<std::pair<Operation *, Value>> issued;
  DenseSet<Operation *> unplaced;
  DenseSet<Value> blocked;
  bool isReleasing = false;
};

struct BucketCollectives
    : ModelPass<impl::BucketCollectivesPassBase<BucketCollectives>, IrForm::Cut> {
  LogicalResult runOnModel(func::FuncOp model) override {
    for (Operation &op : llvm::make_early_inc_range(model.front()))
      if (isBarrier(&op)) {
        op.replaceAllUsesWith(op.getOperands());
        op.erase();
      }
    LayoutTable layouts(model);
    SmallVector<Operation *> ops;
    bool isInTask = false;
    for (Operation &op : model.front()) {
      auto section = dyn_cast<dist::SectionOp>(op);
      const bool joinsStages = (!isInTask && isa<dist::SendOp, dist::ReceiveOp>(op)) ||
                               isOver(&op, layouts.stageAxis(), layouts);
      if (section || joinsStages || isa<func::ReturnOp>(op))
        Scheduler(std::exchange(ops, {}), &op).run();
      else
        ops.push_back(&op);
      isInTask = section ? section.getTask().has_value() : isInTask;
    }
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
