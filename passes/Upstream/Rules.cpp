// The sharding rules of linalg, arith and math, as external models.
//
// Each loop of a linalg op is a factor. In `out[n, h, f] += x[n, h + k, c] * w[k, c, f]`, n and f
// are parallel and c is summed. h and k are whole, since a piece of either would need its
// neighbours' elements. A rule holds for the op as it stands: kerf-adopt-upstream rewrites what
// would keep a loop whole for no good reason.

#include "Rules.h"

#include "Upstream.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"

namespace kerf {

/// The loops that some result lacks.
static SmallVector<unsigned> reducedLoops(linalg::LinalgOp op) {
  return llvm::filter_to_vector(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
    return llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &init) {
      return !op.getMatchingIndexingMap(&init).isFunctionOfDim(loop);
    });
  });
}

bool hasReduction(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured && !reducedLoops(structured).empty();
}

std::optional<PlainReduction> matchPlainReduction(Operation *operation) {
  auto op = dyn_cast<linalg::LinalgOp>(operation);
  if (!op || op->getNumResults() != 1 || !hasReduction(op))
    return std::nullopt;
  Block *body = op.getBlock();
  Value current = body->getArguments().back();
  Operation *combiner = body->getTerminator()->getOperand(0).getDefiningOp();
  bool isSum = isa_and_nonnull<arith::AddFOp, arith::AddIOp>(combiner);
  if ((!isSum && !isa_and_nonnull<arith::MaximumFOp, arith::MaxSIOp>(combiner)) ||
      current.getType().isInteger(1) || !current.hasOneUse() ||
      *current.getUsers().begin() != combiner)
    return std::nullopt;

  SmallVector<Value> factors{combiner->getOperand(combiner->getOperand(0) == current ? 1 : 0)};
  if (Operation *product = factors[0].getDefiningOp();
      isSum && isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product))
    factors = product->getOperands();
  PlainReduction plain{isSum ? Reduction::Sum : Reduction::Max, unsigned(factors.size())};
  plain.isLinear = isSum && llvm::equal(factors, body->getArguments().drop_back());
  for (Value factor : factors) {
    while (isSum && isa_and_nonnull<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp,
                                    arith::TruncIOp, arith::SIToFPOp, arith::UIToFPOp>(
                        factor.getDefiningOp()))
      factor = factor.getDefiningOp()->getOperand(0);
    auto argument = dyn_cast<BlockArgument>(factor);
    if (!argument || argument.getOwner() != body)
      return std::nullopt;
    // A factor that cannot be masked may be infinite.
    AffineMap map = op.getIndexingMapsArray()[argument.getArgNumber()];
    if (!llvm::all_of(reducedLoops(op), [&](unsigned loop) { return map.isFunctionOfDim(loop); }))
      return std::nullopt;
  }
  return plain;
}

Value identityLike(TensorBuilder &b, Reduction reduction, Value like) {
  auto integer = dyn_cast<IntegerType>(elementTypeOf(like));
  if (reduction == Reduction::Max && integer)
    return b.integerSplat(llvm::minIntN(integer.getWidth()), shapeOf(like), integer);
  return b.splatLike(reduction == Reduction::Sum ? 0 : -INFINITY, like);
}

bool isIdentity(Reduction reduction, Value value) {
  auto splat = value.getDefiningOp<SplatOp>();
  if (!splat)
    return false;
  auto integer = dyn_cast<IntegerType>(elementTypeOf(value));
  if (reduction == Reduction::Max && integer)
    return cast<IntegerAttr>(splat.getValue()).getInt() == llvm::minIntN(integer.getWidth());
  return splat.getNumber() == (reduction == Reduction::Sum ? 0 : -INFINITY);
}

/// Padding holds anything, so an op that some operand could trap gets none.
static bool mayTrap(Operation *op) {
  // Upstream calls these pure, though they divide.
  if (isa<arith::FloorDivSIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return getConstantIntValue(op->getOperand(1)).value_or(0) <= 0;
  return !isPure(op);
}

static ShardingRule ruleOfLinalg(linalg::LinalgOp op) {
  ShardingRule rule;
  rule.numOperands = op->getNumOperands();
  bool traps = false;
  op.getBlock()->walk([&](Operation *inner) { traps |= mayTrap(inner); });
  for (int64_t size : op.getStaticLoopRanges())
    rule.addFactor({.size = size, .even = traps});

  std::optional<PlainReduction> plain = matchPlainReduction(op);
  // Otherwise each rank would bring the initial value in.
  bool splits = plain && isIdentity(plain->reduction, op.getDpsInits()[0]);
  for (unsigned loop : reducedLoops(op))
    rule.factors[loop].kind = !splits                              ? FactorKind::Whole
                              : plain->reduction == Reduction::Sum ? FactorKind::Sum
                                                                   : FactorKind::Max;
  if (splits && plain->isLinear)
    rule.linearity = Linearity::Separate;
  if (plain && plain->numFactors == 2)
    rule.weightUse = WeightUse::Product;

  auto keepWhole = [&](unsigned loop) { rule.factors[loop].kind = FactorKind::Whole; };
  op->walk([&](linalg::IndexOp index) { keepWhole(index.getDim()); });
  for (auto [operand, map] : llvm::zip_equal(op->getOperands(), op.getIndexingMapsArray())) {
    SmallVector<unsigned> &dims = rule.tensors.emplace_back();
    for (auto [expression, size] : llvm::zip_equal(map.getResults(), shapeOf(operand))) {
      auto dim = dyn_cast<AffineDimExpr>(expression);
      if (dim && !llvm::is_contained(dims, dim.getPosition())) {
        dims.push_back(dim.getPosition());
        continue;
      }
      dims.push_back(rule.addFactor({size, FactorKind::Whole}));
      for (unsigned loop : llvm::seq(map.getNumDims()))
        if (expression.isFunctionOfDim(loop))
          keepWhole(loop);
    }
  }
  for (unsigned init : llvm::seq<unsigned>(op.getNumDpsInputs(), rule.numOperands))
    rule.tensors.push_back(SmallVector<unsigned>(rule.tensors[init]));
  return rule;
}

static ShardingRule ruleOfPointwise(Operation *op) {
  Linearity linearity = isa<arith::AddFOp, arith::SubFOp, arith::NegFOp>(op) ? Linearity::Joint
                        : isa<arith::MulFOp>(op)                             ? Linearity::Separate
                                                                             : Linearity::None;
  auto rule = ShardingRule::pointwise(shapeOf(op->getResult(0)), op->getNumOperands(), linearity);
  for (Factor &factor : rule.factors)
    factor.even = mayTrap(op);
  rule.tensors.append(op->getNumResults() - 1, SmallVector<unsigned>(rule.tensors.back()));
  return rule;
}

namespace {

template <typename Op>
struct UpstreamRule : ShardingOpInterface::ExternalModel<UpstreamRule<Op>, Op> {
  ShardingRule getShardingRule(Operation *op) const {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return structured ? ruleOfLinalg(structured) : ruleOfPointwise(op);
  }
};

} // namespace

template <typename Op>
static void attachRule(MLIRContext *context) {
  constexpr bool isPointwise = Op::template hasTrait<OpTrait::Elementwise>();
  if constexpr (isPointwise || Op::template hasTrait<linalg::LinalgOp::Trait>())
    Op::template attachInterface<UpstreamRule<Op>>(*context);
}

template <typename... Ops>
static void attachRules(MLIRContext *context) {
  (attachRule<Ops>(context), ...);
}

void registerUpstreamDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, cf::ControlFlowDialect, linalg::LinalgDialect,
                  shard::ShardDialect, tensor::TensorDialect>();
  registry.addExtension(+[](MLIRContext *context, linalg::LinalgDialect *) {
    attachRules<
#define GET_OP_LIST
#include "mlir/Dialect/Linalg/IR/LinalgStructuredOps.cpp.inc"
        >(context);
  });
  registry.addExtension(+[](MLIRContext *context, arith::ArithDialect *) {
    attachRules<
#define GET_OP_LIST
#include "mlir/Dialect/Arith/IR/ArithOps.cpp.inc"
        >(context);
  });
  registry.addExtension(+[](MLIRContext *context, math::MathDialect *) {
    attachRules<
#define GET_OP_LIST
#include "mlir/Dialect/Math/IR/MathOps.cpp.inc"
        >(context);
  });
}

} // namespace kerf
