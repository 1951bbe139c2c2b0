// A rank's share of the dimension that is gathered or scattered is cut into pieces:
//
//   y = all_gather(x) . w          g0 = all_gather(x0)   g1 = all_gather(x1)   g0 . w   g1 . w
//   y = reduce_scatter(x . w)      reduce_scatter(x0 . w)   reduce_scatter(x1 . w)
//
// A collective is awaited only when its result is read, so that order is all the overlap needs.

#include "SplitCollectives.h"

#include "Pieces.h"

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

namespace {

/// What `value` is, before zeros were added at the end of `dim`.
Value withoutPadding(Value value, int64_t dim) {
  auto padded = value.getDefiningOp<ConcatOp>();
  return padded && value.hasOneUse() && padded.getDim() == dim && padded->getNumOperands() == 2 &&
                 splatValue(padded->getOperand(1)) == 0
             ? padded->getOperand(0)
             : value;
}

/// If `use` is a matmul with a weight that keeps dimension `dim`, that dimension of its result.
std::optional<unsigned> keptDim(OpOperand &use, int64_t dim, const DenseSet<Value> &weights) {
  auto matmul = dyn_cast<EinsumOp>(use.getOwner());
  const unsigned own = use.getOperandNumber();
  if (!matmul || !weights.contains(matmul->getOperand(1 - own)))
    return std::nullopt;
  const ShardingRule rule = matmul.getShardingRule();
  const unsigned factor = rule.tensors[own][dim];
  return rule.dimOf(1 - own, factor) ? std::nullopt : rule.dimOf(rule.numOperands, factor);
}

class Splitter {
public:
  explicit Splitter(func::FuncOp model) : layouts(model), weights(findWeightValues(model)) {}

  void split(dist::AllGatherOp gather, int64_t count) {
    const int64_t dim = gather.getDim(), members = numPieces(layouts.fromAttr(gather.getAxes()));
    const SmallVector<Chunk> pieces = cut(members, shapeOf(gather.getInput())[dim], count);
    SmallVector<OpOperand *> uses;
    // If the shares are padded, the matmuls read the gathered tensor without its padding.
    SmallVector<Value> sources{gather};
    for (Operation *user : gather->getUsers())
      if (auto trim = dyn_cast<SliceOp>(user);
          trim && trim.getDim() == dim && trim.getStart() == 0 && trim.getStep() == 1)
        sources.push_back(trim);
    for (Value source : sources)
      for (OpOperand &use : source.getUses())
        if (keptDim(use, dim, weights))
          uses.push_back(&use);
    if (uses.empty() || pieces.size() < 2)
      return;
    llvm::sort(uses, [](OpOperand *a, OpOperand *b) {
      return a->getOwner()->isBeforeInBlock(b->getOwner());
    });
    for (OpOperand *use : uses)
      hoist(use->getOwner()->getOperand(1 - use->getOperandNumber()), gather);

    OpBuilder builder(gather);
    TensorBuilder b(builder, gather.getLoc());
    auto gathered = llvm::map_to_vector(pieces, [&](Chunk piece) {
      Value own = b.slice(gather.getInput(), dim, piece.first, piece.size);
      return resized(b, gather, own, dim, members * piece.size);
    });
    // The query's, the key's and the value's first pieces all hide the second gather.
    SmallVector<SmallVector<Value>> matmuls(uses.size());
    for (Value part : gathered)
      for (auto [use, own] : llvm::zip_equal(uses, matmuls)) {
        SmallVector<Value> operands(use->getOwner()->getOperands());
        operands[use->getOperandNumber()] = part;
        own.push_back(resized(b, use->getOwner(), operands, *keptDim(*use, dim, weights),
                              shapeOf(part)[dim]));
      }
    for (auto [use, own] : llvm::zip_equal(uses, matmuls)) {
      Operation *matmul = use->getOwner();
      builder.setInsertionPoint(matmul);
      TensorBuilder there(builder, matmul->getLoc());
      const unsigned kept = *keptDim(*use, dim, weights);
      matmul->getResult(0).replaceAllUsesWith(
          there.resize(join(there, own, kept, members), kept, shapeOf(use->get())[dim]));
    }
    builder.setInsertionPoint(gather);
    gather.replaceAllUsesWith(join(b, gathered, dim, members));
  }

  void split(dist::ReduceScatterOp scatter, int64_t count) {
    const int64_t dim = scatter.getDim(), members = numPieces(layouts.fromAttr(scatter.getAxes()));
    const SmallVector<Chunk> pieces = cut(members, shapeOf(scatter)[dim], count);
    Value sum = withoutPadding(scatter.getInput(), dim);
    if (pieces.size() < 2 || !isSumOfMatmuls(sum, dim))
      return;
    OpBuilder builder(scatter);
    TensorBuilder b(builder, scatter.getLoc());
    auto scattered = llvm::map_to_vector(pieces, [&](Chunk piece) {
      return resized(b, scatter, pieceOf(b, sum, dim, piece), dim, piece.size);
    });
    scatter.replaceAllUsesWith(b.concat(scattered, dim));
  }

private:
  void hoist(Value weight, Operation *before) {
    Operation *op = weight.getDefiningOp();
    if (!op || op->isBeforeInBlock(before))
      return;
    for (Value operand : op->getOperands())
      hoist(operand, before);
    op->moveBefore(before);
  }

  /// For each operand of `op`, its dimension that is `dim` of the result.
  static SmallVector<std::optional<unsigned>, 2> operandDims(Operation *op, int64_t dim) {
    const ShardingRule rule = *getShardingRule(op);
    return llvm::map_to_vector<2>(llvm::seq(rule.numOperands), [&](unsigned operand) {
      return rule.dimOf(operand, rule.tensors[rule.numOperands][dim]);
    });
  }

  /// Whether `value` is computed for nothing else, from matmuls that can be cut along `dim`.
  static bool isSumOfMatmuls(Value value, int64_t dim, int depth = 0) {
    constexpr int maxDepth = 16;
    Operation *op = value.getDefiningOp();
    if (!op || !value.hasOneUse() || depth == maxDepth)
      return false;
    if (isa<EinsumOp>(op))
      return true;
    if (!definedBy(value, Function::Add) && !isa<TransposeOp>(op))
      return false;
    return llvm::all_of(llvm::zip_equal(op->getOperands(), operandDims(op, dim)), [&](auto pair) {
      return isSumOfMatmuls(std::get<0>(pair), *std::get<1>(pair), depth + 1);
    });
  }

  static Value pieceOf(TensorBuilder &b, Value value, int64_t dim, Chunk piece) {
    Operation *op = value.getDefiningOp();
    SmallVector<Value> operands;
    for (auto [operand, own] : llvm::zip_equal(op->getOperands(), operandDims(op, dim)))
      operands.push_back(!own                ? operand
                         : isa<EinsumOp>(op) ? take(b, operand, *own, piece)
                                             : pieceOf(b, operand, *own, piece));
    return resized(b, op, operands, dim, piece.members * piece.size);
  }

  LayoutTable layouts;
  DenseSet<Value> weights;
};

} // namespace

void splitMarkedCollectives(func::FuncOp model) {
  auto marked = llvm::filter_to_vector(llvm::make_pointer_range(model.front()),
                                       [](Operation *op) { return op->hasAttr(attr::pieces); });
  if (marked.empty())
    return;
  Splitter splitter(model);
  for (Operation *op : marked) {
    const int64_t count = cast<IntegerAttr>(op->removeDiscardableAttr(attr::pieces)).getInt();
    TypeSwitch<Operation *>(op).Case<dist::AllGatherOp, dist::ReduceScatterOp>(
        [&](auto collective) { splitter.split(collective, count); });
  }
  eraseDeadOps(model);
}

} // namespace kerf
