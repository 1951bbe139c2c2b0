// A value is stored in the order of its own dimensions. So a residual stream or a saved activation
// would go back to the model's order, and every kernel around it would transpose.
//
//   conv(transpose(relu(transpose(conv(...)))))   =>   conv(relu(conv(...)))
//
// An op's other operands are transposed the opposite way, which is only a view.

#include "ChannelsLast.h"

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

/// Whether `op` treats all dimensions alike, but for one that it may name as `dim`.
static bool keepsDims(Operation *op) {
  return isa<ElementwiseOp, SliceOp, ConcatOp, RematOp, FenceOp, dist::MaskOp, dist::SliceOp,
             dist::AllReduceOp, dist::PermuteOp>(op) &&
         !op->hasAttr(attr::bucket);
}

static Value moveThroughPlain(TensorBuilder &b, Operation *op, ArrayRef<int64_t> order) {
  const SmallVector<int64_t> back = invertPermutationVector(order);
  const auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) -> Value {
    if (auto splat = operand.getDefiningOp<SplatOp>())
      return SplatOp::create(b.builder, b.location,
                             typeOf(splat).clone(applyPermutation(shapeOf(splat), back)),
                             splat.getValue());
    return b.transpose(operand, back);
  });
  Operation *copy = b.builder.clone(*op);
  copy->setOperands(operands);
  Value result = copy->getResult(0);
  result.setType(typeOf(result).clone(applyPermutation(shapeOf(result), back)));
  if (auto dim = copy->getAttrOfType<IntegerAttr>("dim"))
    copy->setAttr("dim", b.builder.getI64IntegerAttr(order[dim.getInt()]));
  return b.transpose(result, order);
}

static Value moveThrough(TensorBuilder &b, ReduceOp op, TransposeOp input) {
  SmallVector<int64_t> reduced, kept;
  for (auto [dim, stored] : llvm::enumerate(input.getOrder()))
    (llvm::is_contained(op.getDims(), dim) ? reduced : kept).push_back(stored);
  llvm::sort(reduced);
  for (int64_t &dim : kept)
    dim -= llvm::lower_bound(reduced, dim) - reduced.begin();
  return b.transpose(b.reduce(op.getReduction(), input.getInput(), reduced), kept);
}

/// The dimensions of the index take the place of the one that it looks up.
static Value moveThrough(TensorBuilder &b, GatherOp op, TransposeOp table) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  const std::string letters = spec.tensors[0], wanted = spec.result();
  for (auto [letter, dim] : llvm::zip_equal(letters, table.getOrder()))
    spec.tensors[0][dim] = letter;
  std::string stored;
  for (char letter : spec.tensors[0])
    for (char own : wanted)
      if (spec.inResult(letter) ? own == letter : !spec.has(0, own))
        stored += own;
  if (op.getIndices().size() != 1 || stored.size() != wanted.size())
    return {};
  spec.result() = stored;
  return b.rearrange(b.gather(spec.str(), table.getInput(), op.getIndices()), stored, wanted,
                     shapeOf(op));
}

void keepChannelsLast(func::FuncOp model) {
  // What convolutions store, and the transposes of it that are on their way down.
  DenseSet<Value> stored, moving;
  OpBuilder builder(model.getContext());
  for (Operation &op : llvm::make_early_inc_range(model.front())) {
    if (auto conv = dyn_cast<ConvOp>(op)) {
      if (Subscripts::parse(conv.getSpec()).result().front() == 'n')
        stored.insert(conv);
      continue;
    }
    if (stored.empty() || op.getNumResults() != 1 || op.getNumOperands() == 0)
      continue;
    Value result = op.getResult(0);
    if (stored.contains(op.getOperand(0)) && isa<ReshapeOp, ConcatOp, TransposeOp>(op))
      (isa<TransposeOp>(op) ? moving : stored).insert(result);
    auto found = llvm::find_if(op.getOperands(), [&](Value x) { return moving.contains(x); });
    if (found == op.operand_end())
      continue;

    auto transpose = (*found).getDefiningOp<TransposeOp>();
    builder.setInsertionPoint(&op);
    TensorBuilder b(builder, op.getLoc());
    Value moved;
    if (keepsDims(&op))
      moved = moveThroughPlain(b, &op, transpose.getOrder());
    else if (auto outer = dyn_cast<TransposeOp>(op))
      moved = b.transpose(transpose, outer.getOrder());
    else if (auto reduce = dyn_cast<ReduceOp>(op))
      moved = moveThrough(b, reduce, transpose);
    else if (auto gather = dyn_cast<GatherOp>(op); gather && gather.getTable() == *found)
      moved = moveThrough(b, gather, transpose);
    if (!moved)
      continue;
    if (moved.getDefiningOp<TransposeOp>())
      moving.insert(moved);
    result.replaceAllUsesWith(moved);
    op.erase();
  }
}

} // namespace kerf
