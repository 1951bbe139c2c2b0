// Afterwards, a norm that the model spells out is one op, whose structure later passes can see.
//
//   x * broadcast(rsqrt(sum(x * x) / n + eps))   =>   norm %x eps
//
// With `x - broadcast(sum(x) / n)` in the place of x, the norm is centered.

#include "ModelPass.h"

namespace kerf {
#define GEN_PASS_DEF_RAISENORMSPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

/// For `value = other (function) constant`, in either order if that is the same.
static std::optional<std::pair<Value, double>> withConstant(Value value, Function function) {
  ElementwiseOp op = definedBy(value, function);
  if (!op)
    return std::nullopt;
  if (std::optional<double> constant = splatValue(op.getOperand(1)))
    return std::pair(op.getOperand(0), *constant);
  std::optional<double> constant = splatValue(op.getOperand(0));
  if (constant && (function == Add || function == Mul))
    return std::pair(op.getOperand(1), *constant);
  return std::nullopt;
}

/// The sum that `value` is the mean of.
static ReduceOp meanOf(Value value) {
  auto divided = withConstant(value, Div), scaled = withConstant(value, Mul);
  auto sum =
      divided || scaled ? (divided ? divided : scaled)->first.getDefiningOp<ReduceOp>() : nullptr;
  if (!sum || sum.getReduction() != Reduction::Sum)
    return nullptr;
  int64_t count = typeOf(sum.getInput()).getNumElements() / typeOf(sum).getNumElements();
  return (divided ? divided->second == count : scaled->second == 1.0 / count) ? sum : nullptr;
}

static bool isSquareOf(Value square, Value x) {
  if (ElementwiseOp product = definedBy(square, Mul))
    return product.getOperand(0) == x && product.getOperand(1) == x;
  return withConstant(square, Pow) == std::pair(x, 2.0);
}

/// Whether `broadcast` puts back just the dimensions that `sum` took.
static bool undoes(BroadcastOp broadcast, ReduceOp sum) {
  return broadcast.getType() == sum.getInput().getType() &&
         llvm::none_of(broadcast.getDims(),
                       [&](int64_t dim) { return llvm::is_contained(sum.getDims(), dim); });
}

/// The x of `value = x - mean(x)` over `dims`, if that is what it is.
static Value uncentered(Value value, ArrayRef<int64_t> dims) {
  ElementwiseOp difference = definedBy(value, Sub);
  auto broadcast = difference ? difference.getOperand(1).getDefiningOp<BroadcastOp>() : nullptr;
  ReduceOp sum = broadcast ? meanOf(broadcast.getInput()) : nullptr;
  bool matches = sum && sum.getInput() == difference.getOperand(0) && sum.getDims() == dims &&
                 undoes(broadcast, sum);
  return matches ? sum.getInput() : Value();
}

static bool raise(ElementwiseOp op, Value x, Value scale) {
  auto broadcast = scale.getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return false;
  ElementwiseOp root = definedBy(broadcast.getInput(), op.getFunction() == Mul ? Rsqrt : Sqrt);
  auto shifted = root ? withConstant(root.getOperand(0), Add) : std::nullopt;
  ReduceOp sum = shifted ? meanOf(shifted->first) : nullptr;
  if (!sum || !isSquareOf(sum.getInput(), x) || !undoes(broadcast, sum))
    return false;

  Value whole = uncentered(x, sum.getDims());
  OpBuilder builder(op);
  op.replaceAllUsesWith(NormOp::create(builder, op.getLoc(), x.getType(), whole ? whole : x,
                                       sum.getDims(), APFloat(shifted->second),
                                       /*centered=*/bool(whole))
                            .getResult());
  return true;
}

namespace {

struct RaiseNorms : ModelPass<impl::RaiseNormsPassBase<RaiseNorms>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    for (ElementwiseOp op : model.getOps<ElementwiseOp>()) {
      bool isProduct = op.getFunction() == Mul;
      if ((isProduct || op.getFunction() == Div) &&
          !raise(op, op.getOperand(0), op.getOperand(1)) && isProduct)
        raise(op, op.getOperand(1), op.getOperand(0));
    }
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
