// Afterwards `@main` has no op of `tm_tensor`, and no `cf.assert` outside a body.
//
// torch-mlir spells a softmax or a norm as a row of `linalg.generic`s, which nobody chose, and
// which only the passes on kerf ops can put together again. So in its modules every op is raised.
// Any other module keeps its linalg ops, to be partitioned in place.

#include "ForeignPasses.h"
#include "LoopSpace.h"
#include "LostGradients.h"
#include "ModelPass.h"
#include "Torch/Torch.h"

#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

namespace kerf {
#define GEN_PASS_DEF_CONVERTTORCHPASS
#include "kerf/Passes/ForeignPasses.h.inc"

static bool isTmTensor(Operation *op) { return op->getName().getDialectNamespace() == "tm_tensor"; }

/// Whether an op is written as only torch-mlir would: a Python float that is narrowed in a body, or
/// a maximum with an index that nothing reads.
static bool showsTorchMlir(Operation &op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isTmTensor(&op);
  if (op.getNumResults() == 2 && op.getResult(1).use_empty() && generic.hasIndexSemantics() &&
      generic.getNumReductionLoops() > 0)
    return true;
  return llvm::any_of(generic.getBlock()->getOps<arith::TruncFOp>(), [](arith::TruncFOp narrow) {
    return narrow.getIn().getType().isF64() && matchPattern(narrow.getIn(), m_Constant());
  });
}

static bool isFromTorchMlir(func::FuncOp model) {
  return llvm::any_of(NamedTensor::all(model),
                      [](NamedTensor tensor) {
                        return tensor.isParameter() && tensor.name().starts_with("torch_tensor_");
                      }) ||
         llvm::any_of(model.front(), showsTorchMlir);
}

/// A uint8 tensor is printed as i8, and only what is done with it shows that it has no sign.
static void markUnsignedInputs(func::FuncOp model) {
  SignatureEditor editor(model);
  for (BlockArgument argument : model.getArguments()) {
    if (!isModelTensor(argument.getType()) || !elementTypeOf(argument).isInteger(8) ||
        !NamedTensor::of(argument)->isInput())
      continue;
    for (SmallVector<Value> views{argument}; !views.empty();)
      for (OpOperand &use : views.pop_back_val().getUses()) {
        Operation *user = use.getOwner();
        auto generic = dyn_cast<linalg::GenericOp>(user);
        if (use.getOperandNumber() == 0 && isa<linalg::TransposeOp, tensor::CollapseShapeOp,
                                               tensor::ExpandShapeOp, tensor::ExtractSliceOp>(user))
          views.push_back(user->getResult(0));
        else if (generic && llvm::any_of(generic.getMatchingBlockArgument(&use).getUsers(),
                                         llvm::IsaPred<arith::UIToFPOp, arith::ExtUIOp>))
          editor.set(argument.getArgNumber(), attr::isUnsigned, UnitAttr::get(user->getContext()));
      }
  }
}

namespace {

class Conversion {
public:
  Conversion(func::FuncOp model, bool raisesAll) : model(model), raisesAll(raisesAll) {}

  LogicalResult run() {
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(model.front())))
      if (const Status status = convert(op); !status.ok())
        return emitError(op->getLoc(), status.error());
    Operation *end = model.front().getTerminator();
    for (OpOperand &result : end->getOpOperands()) {
      OpBuilder builder(end);
      TensorBuilder b(builder, end->getLoc());
      if (isModelTensor(result.get().getType()))
        for (Value check : checks)
          result.set(afterCheck(b, result.get(), b.broadcast(check, shapeOf(result.get()), {})));
    }
    eraseDeadOps(model, [](Operation *op) { return isTmTensor(op) || isa<cf::AssertOp>(op); });
    return success();
  }

private:
  Status convert(Operation *op) {
    if (isTmTensor(op))
      return foreign::convertTmTensor(op, tensors);
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      return check(assertion);
    const bool isScalar = llvm::none_of(op->getResultTypes(), llvm::IsaPred<ShapedType>);
    // What cannot be raised is kerf-adopt-upstream's to partition as it is, or to report.
    if (isUpstream(op) && (raisesAll || isScalar) && hasFixedSizes(op))
      (void)raiseOp(op, tensors, /*mayUnroll=*/true);
    return {};
  }

  static bool hasFixedSizes(Operation *op) {
    auto isFixed = [](Type type) {
      auto shaped = dyn_cast<ShapedType>(type);
      return !shaped || (isa<TensorType>(type) && shaped.hasStaticShape() &&
                         !llvm::is_contained(shaped.getShape(), 0));
    };
    return llvm::all_of(op->getOperandTypes(), isFixed) &&
           llvm::all_of(op->getResultTypes(), isFixed);
  }

  Status check(cf::AssertOp assertion) {
    const Value condition = tensors.lookupOrNull(assertion.getArg());
    if (!condition)
      return cannotRaise(assertion,
                         "it cannot compute the condition of " + quote(assertion.getMsg()));
    OpBuilder builder(assertion);
    TensorBuilder b(builder, assertion.getLoc());
    KERF_LET(checked, checkAssertion(b, assertion, condition));
    if (checked)
      checks.push_back(checked);
    return {};
  }

  func::FuncOp model;
  const bool raisesAll;
  IRMapping tensors;
  SmallVector<Value> checks;
};

struct ConvertTorch : impl::ConvertTorchPassBase<ConvertTorch> {
  void runOnOperation() override {
    auto model = getOperation().lookupSymbol<func::FuncOp>("main");
    if (!model || !model.getBody().hasOneBlock())
      return;
    bool hasAssertion = false, hasUpstream = false;
    for (Operation &op : model.front()) {
      if (auto error = foreign::refuseOutputType(op.getName().getDialectNamespace())) {
        (void)emitError(op.getLoc(), *error);
        return signalPassFailure();
      }
      hasAssertion |= isa<cf::AssertOp>(op);
      hasUpstream |= isTmTensor(&op) || (isUpstream(&op) && !isa<arith::ConstantOp>(op));
    }
    const bool raisesAll = hasUpstream && isFromTorchMlir(model);
    if (!raisesAll && !hasAssertion)
      return;
    const ScopeInheritance scopes(getOperation());
    if (raisesAll) {
      markUnsignedInputs(model);
      foreign::shareTies(model);
    }
    if (failed(Conversion(model, raisesAll).run()))
      return signalPassFailure();
    if (raisesAll)
      foreign::detachEstimators(model);
  }
};

} // namespace
} // namespace kerf
