// In an f32 model, `x.float()` is a cast from f32 to f32. It means something only once the weights
// are narrowed. Afterwards such a cast is pinned if it will matter then, and gone otherwise.
//
//   cast %h : f32 -> f32   =>   cast %h {kerf.pinned} : f32 -> f32
//
// A frozen table gets such a cast too, since inference drops the `detach` that shows it is frozen.

#include "ModelPass.h"
#include "Narrowing.h"
#include "Signature.h"

#include "kerf/Dialect/Pinned.h"

namespace kerf {
#define GEN_PASS_DEF_PINCASTSPASS
#include "kerf/Passes/Passes.h.inc"

static bool isMatmulOperand(Value weight) {
  SetVector<Operation *> users(weight.user_begin(), weight.user_end());
  for (size_t next = 0; next < users.size(); ++next)
    if (Operation *user = users[next]; onlyMoves(user))
      users.insert(user->user_begin(), user->user_end());
  // A few rows that are looked up are not the product's weight.
  return llvm::any_of(users, llvm::IsaPred<EinsumOp>) &&
         llvm::none_of(users, llvm::IsaPred<GatherOp>);
}

static void castFrozenTables(func::FuncOp model) {
  SmallVector<Value> weights;
  for (NamedTensor tensor : NamedTensor::all(model))
    if (tensor.isWeight() && isa<FloatType>(elementTypeOf(tensor.value())))
      weights.push_back(tensor.value());
  // An export for inference may freeze everything, which sets no weight apart.
  if (llvm::all_of(weights, isDetached))
    return;
  for (Value weight : weights)
    if (isDetached(weight) && !isMatmulOperand(weight))
      for (Operation *detach : llvm::to_vector(weight.getUsers())) {
        OpBuilder builder(detach);
        detach->setOperand(0, ElementwiseOp::create(builder, detach->getLoc(), weight.getType(),
                                                    Function::Cast, weight));
      }
}

namespace {

struct PinCasts : ModelPass<impl::PinCastsPassBase<PinCasts>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    // What depends on no parameter stays wide anyway, and a cast there would hide a causal mask.
    DenseSet<Value> fromParameters;
    if (precision == Precision::BF16) {
      castFrozenTables(model);
      for (NamedTensor tensor : NamedTensor::all(model))
        if (tensor.isParameter())
          fromParameters.insert(tensor.value());
    }
    const bool keepsF32 = hasNarrowWeights(model);
    for (Operation &op : llvm::make_early_inc_range(model.front())) {
      const bool matters = llvm::any_of(
          op.getOperands(), [&](Value operand) { return fromParameters.contains(operand); });
      if (isCast(&op) && op.getOperand(0).getType() == op.getResult(0).getType()) {
        const Type element = elementTypeOf(op.getResult(0));
        if (!matters || !isa<FloatType>(element) || element.isBF16() ||
            (keepsF32 && !element.isF16())) {
          op.getResult(0).replaceAllUsesWith(op.getOperand(0));
          op.erase();
          continue;
        }
        op.setDiscardableAttr(attr::pinned, UnitAttr::get(&getContext()));
      }
      if (matters)
        fromParameters.insert(op.result_begin(), op.result_end());
    }
    return success();
  }
};

} // namespace
} // namespace kerf
