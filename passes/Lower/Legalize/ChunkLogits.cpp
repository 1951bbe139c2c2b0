// All that reads the logits works row by row, or sums
// over the rows, and the gradient of a row's loss needs no other row. So the ops from the head to
// its two gradients are repeated for each chunk of rows:
//
//   g = loss'(x . w)   dx = g . w'   dw = g' . x
//   =>   g0 = loss'(x0 . w)   g1 = ...   dx = [g0 . w', g1 . w']   dw = g0' . x0 + g1' . x1
//
// Nothing is computed twice. The sums are in f32, and a matmul adds its term in place.

#include "ChunkLogits.h"

#include "LibraryOps.h"
#include "Pieces.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Scope.h"

namespace kerf {
namespace {

using enum Function;

/// The program grows with each.
constexpr int64_t mostChunks = 64;

/// Where the rows are in the operands and in the result of an op that can run on some of them.
struct Tiling {
  SmallVector<std::optional<unsigned>, 3> operands;
  std::optional<unsigned> result; ///< Without it, the chunks' results are added up.
};

/// `tensor` counts the operands and then the result, and has the rows at `dim`.
std::optional<Tiling> tilingOf(Operation *op, unsigned tensor, unsigned dim) {
  if (op->getNumResults() != 1)
    return std::nullopt;
  auto gather = dyn_cast<dist::AllGatherOp>(op);
  auto slice = dyn_cast<dist::SliceOp>(op);
  auto mask = dyn_cast<dist::MaskOp>(op);
  if (isa<dist::AllReduceOp>(op) || (gather && gather.getDim() != dim) ||
      (slice && slice.getDim() != dim) ||
      (mask && (mask.getDim() != dim || mask.getReduction() == Reduction::Sum)))
    return Tiling{{dim}, dim};
  const std::optional<ShardingRule> rule = getShardingRule(op);
  if (!rule || (isLibraryCall(op) && !isa<EinsumOp>(op)))
    return std::nullopt;
  const unsigned index = rule->tensors[tensor][dim];
  const Factor &factor = rule->factors[index];
  Tiling tiling{llvm::map_to_vector<3>(llvm::seq(rule->numOperands),
                                       [&](unsigned own) { return rule->dimOf(own, index); }),
                rule->dimOf(rule->numOperands, index)};
  if (factor.even || (factor.atomic && !isa<IotaOp>(op)) ||
      factor.kind != (tiling.result ? FactorKind::Parallel : FactorKind::Sum))
    return std::nullopt;
  return tiling;
}

class Chunker {
public:
  Chunker(EinsumOp head, unsigned dim, Tiling tiling) : head(head), builder(head.getContext()) {
    region[head] = std::move(tiling);
    rowDims[head] = dim;
  }

  /// Finds the ops to repeat. Returns false if the loss is not among them, or if something large
  /// would be whole all the same.
  bool findRegion() {
    DenseSet<Value> late; // What needs all the chunks.
    for (Operation *op = head->getNextNode(); op; op = op->getNextNode()) {
      auto *own = llvm::find_if(op->getOpOperands(),
                                [&](OpOperand &use) { return rowDims.contains(use.get()); });
      const bool readsRows = own != op->getOpOperands().end();
      const bool waits = llvm::any_of(op->getOperands(), [&](Value x) { return late.contains(x); });
      if (waits && kindOf(op) == OpKind::Matmul)
        break;
      if (!readsRows && !waits)
        continue;
      if (waits || !join(op, *own))
        afterwards.push_back(op);
      if (op->getNumResults() != 1 || !rowDims.contains(op->getResult(0)))
        late.insert_range(op->getResults());
    }
    auto isLoss = [](const auto &entry) {
      return scopeOf(entry.first).phase() == StepPhase::Loss ||
             rankOf(entry.first->getResult(0)) == 0;
    };
    return llvm::any_of(region, isLoss) && llvm::none_of(region, [&](const auto &entry) {
             const auto &[op, tiling] = entry;
             return tiling.result && isRead(op) && isLarge(op->getResult(0));
           });
  }

  void run(int64_t count) {
    Operation *last = region.back().first;
    builder.setInsertionPointAfter(last);
    DenseMap<Operation *, SmallVector<Value>> parts;
    for (Chunk each : cut(1, shapeOf(head)[rowDims[head]], count)) {
      chunk = each;
      pieces.clear();
      for (const auto &[op, tiling] : region) {
        TensorBuilder b(builder, op->getLoc());
        Value piece = repeat(op, tiling);
        SmallVector<Value> &own = parts[op];
        if (tiling.result)
          own.push_back(pieces[{op->getResult(0), *tiling.result}] = piece);
        else
          own.assign(1, own.empty() ? b.widen(piece) : addTerm(b, own[0], piece));
      }
    }
    for (const auto &[op, tiling] : region)
      if (isRead(op))
        replace(op, parts[op], tiling.result);
    for (Operation *op : afterwards)
      if (op->isBeforeInBlock(last))
        op->moveBefore(builder.getInsertionBlock(), builder.getInsertionPoint());
  }

private:
  bool isLarge(Value value) {
    return 2 * typeOf(value).getNumElements() > typeOf(head).getNumElements();
  }

  bool isRead(Operation *op) const {
    return llvm::any_of(op->getUsers(), [&](Operation *user) { return !region.contains(user); });
  }

  bool join(Operation *op, OpOperand &use) {
    std::optional<Tiling> tiling = tilingOf(op, use.getOperandNumber(), rowDims[use.get()]);
    if (!tiling)
      return false;
    for (auto [operand, dim] : llvm::zip_equal(op->getOperands(), tiling->operands))
      if (rowDims.contains(operand) && dim != rowDims[operand])
        return false;
    // The backward pass goes on from the gradient of the head's input, and that is left whole.
    if (tiling->result && kindOf(op) != OpKind::Matmul)
      rowDims[op->getResult(0)] = *tiling->result;
    region[op] = std::move(*tiling);
    return true;
  }

  Value repeat(Operation *op, const Tiling &tiling) {
    TensorBuilder b(builder, op->getLoc());
    SmallVector<Value> operands;
    for (auto [operand, dim] : llvm::zip_equal(op->getOperands(), tiling.operands))
      operands.push_back(dim ? pieceOf(operand, *dim) : operand);
    // What the chunks compute alike from this would be merged, and then be stored for them all.
    if (isa<BroadcastOp>(op) && !tiling.operands[0])
      operands[0] = FenceOp::create(builder, b.location, operands[0].getType(), operands[0],
                                    builder.getI64IntegerAttr(chunk.first));
    if (auto mask = dyn_cast<dist::MaskOp>(op); mask && mask.getDim() == tiling.result)
      return maskRows(b, mask, operands[0]);
    const unsigned dim = tiling.result.value_or(0);
    if (!tiling.result) {
      Operation *copy = builder.clone(*op);
      copy->setOperands(operands);
      return copy->getResult(0);
    }
    Value piece = resized(b, op, operands, dim, chunk.size);
    auto iota = dyn_cast<IotaOp>(op);
    return iota && iota.getDim() == dim ? b.apply(Add, piece, chunk.first) : piece;
  }

  Value maskRows(TensorBuilder &b, dist::MaskOp mask, Value piece) {
    Value ones = b.splat(1, shapeOf(mask)[mask.getDim()], builder.getI64Type());
    Value isReal = dist::MaskOp::create(builder, b.location, ones.getType(), ones, int64_t(0),
                                        mask.getSize(), mask.getAxes(), Reduction::Sum);
    isReal = b.apply(Ne, b.slice(isReal, 0, chunk.first, chunk.size), 0);
    return b.apply(
        Select, {b.broadcast(isReal, shapeOf(piece), mask.getDim()), piece, b.splatLike(0, piece)});
  }

  /// What is as large as the logits, such as the class that each label names, is never whole
  /// either.
  Value pieceOf(Value value, unsigned dim) {
    if (Value known = pieces.lookup({value, dim}))
      return known;
    Operation *op = value.getDefiningOp();
    const bool isCheap = isKind(op, {OpKind::Generator, OpKind::Broadcast}) ||
                         (op && isLarge(value) && !isLibraryCall(op));
    const std::optional<Tiling> tiling =
        isCheap ? tilingOf(op, op->getNumOperands(), dim) : std::nullopt;
    Value piece =
        tiling ? repeat(op, *tiling)
               : TensorBuilder(builder, value.getLoc()).slice(value, dim, chunk.first, chunk.size);
    return pieces[{value, dim}] = piece;
  }

  static Value addTerm(TensorBuilder &b, Value sum, Value term) {
    sum = b.apply(Add, {sum, b.widen(term)});
    if (term.getDefiningOp<EinsumOp>())
      markInPlace(sum.getDefiningOp());
    return sum;
  }

  void replace(Operation *op, ArrayRef<Value> parts, std::optional<unsigned> dim) {
    TensorBuilder b(builder, op->getLoc());
    Value old = op->getResult(0), whole = parts[0];
    if (dim)
      whole = concatInGroups(b, llvm::to_vector(parts), *dim);
    if (kindOf(op) == OpKind::Matmul) {
      whole = FenceOp::create(builder, b.location, whole);
      whole.getDefiningOp()->setDiscardableAttr(attr::withLoss, builder.getUnitAttr());
    }
    // A master weight's gradient is never rounded to 16 bits.
    for (Operation *user : llvm::to_vector(old.getUsers()))
      if (user->getNumResults() == 1 && definedBy(user->getResult(0), Cast) &&
          user->getResult(0).getType() == whole.getType())
        user->getResult(0).replaceAllUsesWith(whole);
    old.replaceUsesWithIf(b.cast(whole, elementTypeOf(old)),
                          [&](OpOperand &use) { return !region.contains(use.getOwner()); });
  }

  EinsumOp head;
  OpBuilder builder;
  llvm::MapVector<Operation *, Tiling> region;
  DenseMap<Value, unsigned> rowDims; ///< Of the values that later ops may read a chunk of.
  SmallVector<Operation *> afterwards;
  Chunk chunk{};
  DenseMap<std::pair<Value, unsigned>, Value> pieces;
};

/// Returns false if `head`, whose operand `weight` is one, does not give logits that can be cut.
bool chunkIfHead(EinsumOp head, unsigned weight, int64_t leastRows, int64_t wantedBytes) {
  const ShardingRule rule = head.getShardingRule();
  const auto rowDims = llvm::filter_to_vector(llvm::seq<unsigned>(rankOf(head)), [&](unsigned dim) {
    return !rule.dimOf(weight, rule.tensors[rule.numOperands][dim]);
  });
  int64_t rows = 1;
  for (unsigned dim : rowDims)
    rows *= shapeOf(head)[dim];
  const int64_t wanted = std::min(llvm::divideCeilSigned(bytesOf(head), wantedBytes), mostChunks);
  // The outermost dimension that gives the most chunks, since its parts are contiguous.
  unsigned best = 0;
  int64_t count = 1;
  for (unsigned dim : rowDims) {
    const int64_t size = shapeOf(head)[dim];
    const int64_t own = std::min(wanted, size / llvm::divideCeilSigned(leastRows, rows / size));
    if (own > count)
      std::tie(best, count) = std::pair(dim, own);
  }
  if (count == 1)
    return false;
  Chunker chunker(head, best, *tilingOf(head, rule.numOperands, best));
  if (!chunker.findRegion())
    return false;
  chunker.run(count);
  return true;
}

} // namespace

void chunkLogits(func::FuncOp model, int64_t leastRows, int64_t wantedBytes) {
  const auto large = llvm::filter_to_vector(model.getOps<EinsumOp>(),
                                            [&](EinsumOp op) { return bytesOf(op) > wantedBytes; });
  if (large.empty())
    return;
  const DenseSet<Value> weights = findWeightValues(model);
  for (EinsumOp op : large)
    if (const bool isLeft = weights.contains(op.getLhs());
        isLeft != weights.contains(op.getRhs()) &&
        chunkIfHead(op, isLeft ? 0 : 1, leastRows, wantedBytes)) {
      eraseDeadOps(model);
      return;
    }
}

} // namespace kerf
