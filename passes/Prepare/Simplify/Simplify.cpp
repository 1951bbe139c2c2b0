// Afterwards, no einsum or attention reads a transpose, or a broadcast that its letters can
// express.
//
//   einsum "bsd,df->bsf" %x, (transpose %w)   =>   einsum "bsd,fd->bsf" %x, %w

#include "Folding.h"
#include "ModelPass.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Pinned.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace kerf {
#define GEN_PASS_DEF_SIMPLIFYPASS
#include "kerf/Passes/Passes.h.inc"

/// Whether operand number `operand` may lose `letter`, along which it is constant.
static bool mayLack(EinsumOp, const Subscripts &spec, unsigned operand, char letter) {
  return spec.has(1 - operand, letter) && spec.inResult(letter);
}

static bool mayLack(AttentionOp, const Subscripts &, unsigned operand, char letter) {
  return operand == 3 || (operand > 0 && !StringRef("tde").contains(letter));
}

template <typename Op>
static LogicalResult absorbOperandViews(Op op, PatternRewriter &rewriter) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  for (unsigned operand = 0; operand + 1 < spec.tensors.size(); ++operand) {
    const std::string &letters = spec.tensors[operand];
    Value value = op->getOperand(operand), input;
    std::string inner;
    if (auto transpose = value.getDefiningOp<TransposeOp>()) {
      input = transpose.getInput();
      inner = letters;
      for (auto [letter, dim] : llvm::zip_equal(letters, transpose.getOrder()))
        inner[dim] = letter;
    } else if (auto broadcast = value.getDefiningOp<BroadcastOp>()) {
      SmallVector<int64_t> shape, dims;
      for (auto [dim, letter] : llvm::enumerate(letters)) {
        bool isReal = llvm::is_contained(broadcast.getDims(), dim);
        if (!isReal && mayLack(op, spec, operand, letter))
          continue;
        if (isReal)
          dims.push_back(inner.size());
        inner += letter;
        shape.push_back(shapeOf(value)[dim]);
      }
      if (inner != letters)
        input =
            TensorBuilder(rewriter, value.getLoc()).broadcast(broadcast.getInput(), shape, dims);
    }
    if (!input)
      continue;
    spec.tensors[operand] = inner;
    rewriter.modifyOpInPlace(op, [&] {
      op->setOperand(operand, input);
      op.setSpec(spec.str());
    });
    return success();
  }
  return failure();
}

template <typename Op>
static LogicalResult absorbResultTranspose(TransposeOp transpose, PatternRewriter &rewriter) {
  auto op = transpose.getInput().getDefiningOp<Op>();
  if (!op || !op->hasOneUse())
    return failure();
  Subscripts spec = Subscripts::parse(op.getSpec());
  std::string letters;
  for (int64_t dim : transpose.getOrder())
    letters += spec.result()[dim];
  spec.result() = letters;
  rewriter.modifyOpInPlace(op, [&] {
    op.setSpec(spec.str());
    op->getResult(0).setType(transpose.getType());
    LayoutTable layouts(op);
    if (transpose->hasAttr(attr::layout)) {
      layouts.set(op, layouts.get(transpose));
    } else if (op->hasAttr(attr::layout)) {
      Layout layout = layouts.get(op);
      layout.dims = llvm::to_vector<4>(applyPermutation(layout.dims, transpose.getOrder()));
      layouts.set(op, layout);
    }
  });
  rewriter.replaceOp(transpose, op);
  return success();
}

static Value splatOfShape(OpBuilder &builder, SplatOp splat, ArrayRef<int64_t> shape) {
  return SplatOp::create(builder, splat.getLoc(), typeOf(splat).clone(shape), splat.getValue());
}

template <typename View>
static LogicalResult foldViewOfSplat(View view, PatternRewriter &rewriter) {
  auto splat = view.getInput().template getDefiningOp<SplatOp>();
  if (!splat)
    return failure();
  rewriter.replaceOp(view, splatOfShape(rewriter, splat, shapeOf(view)));
  return success();
}

/// Producers compute scales and counts in the graph, such as `1 / sqrt(64)`.
static LogicalResult foldSplats(ElementwiseOp op, PatternRewriter &rewriter) {
  SmallVector<double, 3> inputs;
  for (Value input : op.getInputs()) {
    const std::optional<double> number = splatValue(input);
    if (!number)
      return failure();
    inputs.push_back(*number);
  }
  const std::optional<double> result = isPinned(op) ? std::nullopt : evaluate(op, inputs);
  if (!result || op->hasAttr(attr::layout))
    return failure();
  rewriter.replaceOp(op, TensorBuilder(rewriter, op.getLoc()).splatLike(*result, op));
  return success();
}

/// An elementwise op on operands that are all constant along some dimensions runs without those.
static LogicalResult computeBeforeBroadcast(ElementwiseOp op, PatternRewriter &rewriter) {
  SmallVector<int64_t> dims;
  bool hasBroadcast = false;
  for (Value input : op.getInputs()) {
    if (auto broadcast = input.getDefiningOp<BroadcastOp>()) {
      llvm::append_range(dims, broadcast.getDims());
      hasBroadcast = true;
    } else if (!splatValue(input)) {
      return failure();
    }
  }
  llvm::sort(dims);
  dims.erase(llvm::unique(dims), dims.end());
  if (!hasBroadcast || int64_t(dims.size()) == rankOf(op))
    return failure();

  TensorBuilder b(rewriter, op.getLoc());
  auto shape = llvm::map_to_vector(dims, [&](int64_t dim) { return shapeOf(op)[dim]; });
  auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) {
    if (auto splat = input.getDefiningOp<SplatOp>())
      return splatOfShape(rewriter, splat, shape);
    auto broadcast = input.getDefiningOp<BroadcastOp>();
    auto inner = llvm::map_to_vector(broadcast.getDims(), [&](int64_t dim) -> int64_t {
      return llvm::find(dims, dim) - dims.begin();
    });
    return b.broadcast(broadcast.getInput(), shape, inner);
  });
  Value small = ElementwiseOp::create(rewriter, op.getLoc(), typeOf(op).clone(shape),
                                      op.getFunction(), inputs);
  if (isPinned(op))
    small.getDefiningOp()->setDiscardableAttr(attr::pinned, rewriter.getUnitAttr());
  rewriter.replaceOp(op, b.broadcast(small, shapeOf(op), dims));
  return success();
}

/// Moves a broadcast past a transpose, towards the op that may absorb it.
static LogicalResult transposeBeforeBroadcast(TransposeOp op, PatternRewriter &rewriter) {
  auto broadcast = op.getInput().getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return failure();
  std::string from(broadcast.getDims().begin(), broadcast.getDims().end());
  std::string to(op.getOrder().begin(), op.getOrder().end());
  TensorBuilder b(rewriter, op.getLoc());
  rewriter.replaceOp(op, b.rearrange(broadcast.getInput(), from, to, shapeOf(op)));
  return success();
}

namespace {

struct Simplify : ModelPass<impl::SimplifyPassBase<Simplify>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    RewritePatternSet patterns(&getContext());
    patterns.add(absorbOperandViews<EinsumOp>).add(absorbOperandViews<AttentionOp>);
    patterns.add(absorbResultTranspose<EinsumOp>).add(absorbResultTranspose<AttentionOp>);
    patterns.add(foldViewOfSplat<BroadcastOp>).add(foldViewOfSplat<TransposeOp>);
    patterns.add(foldViewOfSplat<ReshapeOp>).add(foldViewOfSplat<SliceOp>);
    patterns.add(foldSplats).add(computeBeforeBroadcast).add(transposeBeforeBroadcast);
    GreedyRewriteConfig config;
    config.setUseTopDownTraversal().setRegionSimplificationLevel(
        GreedySimplifyRegionLevel::Disabled);
    // That would hoist scalar constants out of the bodies of linalg ops.
    config.enableConstantCSE(false);
    // Stopping short of a fixed point leaves a correct model.
    (void)applyPatternsGreedily(model, std::move(patterns), config);
    return success();
  }
};

} // namespace
} // namespace kerf
