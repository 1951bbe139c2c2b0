// Afterwards, an upstream op is left only where a kerf op would be partitioned no better.
//
// kerf-factor-dims cannot give a linalg.matmul a dimension for the heads, so the ops that share a
// dimension with a reshape are raised. That also lets attention and norms be recognised.

#include "DimClasses.h"
#include "LoopSpace.h"
#include "ModelPass.h"
#include "Rules.h"
#include "UpstreamPasses.h"

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kerf {
#define GEN_PASS_DEF_RAISEUPSTREAMPASS
#include "kerf/Passes/UpstreamPasses.h.inc"

bool isModelTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && !tensor.getEncoding() &&
         isElementType(tensor.getElementType());
}

static Error unknownType(Type type) {
  return {llvm::formatv("kerf cannot compute with the type '{0}'", type),
          "the element types are i1, i8 to i64, index, f16, bf16, f32 and f64"};
}

Result<Type> raiseElementType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor && !tensor.getEncoding() ? tensor.getElementType() : type;
  if (element.isIndex())
    return IntegerType::get(type.getContext(), 64);
  if (!isElementType(element))
    return unknownType(type);
  return element;
}

static StringRef dialectOf(Operation *op) { return op->getName().getDialectNamespace(); }

bool isArithmetic(Operation *op) { return llvm::is_contained({"arith", "math"}, dialectOf(op)); }

bool isUpstream(Operation *op) {
  return isArithmetic(op) || llvm::is_contained({"affine", "linalg", "tensor"}, dialectOf(op));
}

Error cannotRaise(Operation *op, const std::string &reason) {
  return {"kerf cannot compute " + quote(op->getName().getStringRef()) +
              (reason.empty() ? "" : ": " + reason),
          "write it with other ops; docs/upstream-ir.md lists those that kerf takes"};
}

static Result<SmallVector<Value>> build(Operation *op, const IRMapping &tensors, bool mayUnroll) {
  llvm::SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (Value value : used)
    if (!isModelTensor(tensors.lookupOrDefault(value).getType()))
      return unknownType(value.getType());

  OpBuilder builder(op);
  TensorBuilder b(builder, op->getLoc());
  if (dialectOf(op) == "linalg")
    return raiseLinalgOp(b, op, tensors, mayUnroll);
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    KERF_LET(result, raiseConstant(b, constant));
    return SmallVector<Value>{result};
  }
  if (dialectOf(op) == "tensor") {
    KERF_LET(result, raiseTensorOp(b, op, tensors));
    return SmallVector<Value>{result};
  }
  // An op on tensors is scalar code, in loops over its shape.
  auto type = op->getNumResults() ? dyn_cast<RankedTensorType>(op->getResultTypes()[0]) : nullptr;
  if (type && type.getRank() > LoopSpace::maxLoops)
    return cannotRaise(op, "it has too many dimensions");
  LoopSpace space(b, type ? type.getShape() : ArrayRef<int64_t>(), tensors);
  auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    Value tensor = tensors.lookupOrDefault(operand);
    return Field{tensor, space.letters().substr(0, rankOf(tensor))};
  });
  KERF_LET(result, space.apply(op, inputs));
  return SmallVector<Value>{result.tensor};
}

Status raiseOp(Operation *op, IRMapping &tensors, bool mayUnroll) {
  KERF_LET(results, build(op, tensors, mayUnroll));
  for (auto [old, raised] : llvm::zip_equal(op->getResults(), results)) {
    if (!raised || raised == old)
      continue;
    if (raised.getType() != old.getType()) {
      tensors.map(old, raised);
      continue;
    }
    if (op->hasAttr(attr::layout) && raised.getDefiningOp())
      LayoutTable(op).set(raised, LayoutTable(op).get(old));
    old.replaceAllUsesWith(raised);
  }
  // They are checks now, and would keep the op alive.
  op->walk([](cf::AssertOp assertion) { assertion.erase(); });
  return {};
}

static SmallVector<Operation *> findOpsInPlace(func::FuncOp model) {
  return llvm::filter_to_vector(llvm::make_pointer_range(model.front()), [](Operation *op) {
    return isUpstream(op) && isa<ShardingOpInterface>(op);
  });
}

LogicalResult raiseForLowering(func::FuncOp model) {
  SmallVector<Operation *> ops = findOpsInPlace(model);
  IRMapping tensors;
  for (Operation *op : ops)
    if (Status status = raiseOp(op, tensors, /*mayUnroll=*/true); !status.ok())
      return emitError(op->getLoc(), status.error());
  if (!ops.empty())
    eraseDeadOps(model);
  return success();
}

static void keepThoseWorthRaising(func::FuncOp model, SmallVector<Operation *> &ops) {
  DimClasses classes(model, [](const Factor &factor) { return !factor.atomic && !factor.even; });
  BitVector isCut(classes.size());
  for (ReshapeOp reshape : model.getOps<ReshapeOp>()) {
    ShardingRule rule = reshape.getShardingRule();
    for (auto [tensor, factors] : llvm::enumerate(rule.tensors))
      for (auto [dim, index] : llvm::enumerate(factors))
        if (const Factor &factor = rule.factors[index];
            factor.even || (factor.kind == FactorKind::Whole && factor.size > 1))
          isCut.set(classes.of(tensorOf(reshape, tensor), dim));
  }
  // The parts of a fused weight are cut as the slices of its product are.
  for (Operation &op : llvm::reverse(model.front()))
    if (auto slice = dyn_cast<SliceOp>(op); slice && isCut[classes.of(slice, slice.getDim())])
      isCut.set(classes.of(slice.getInput(), slice.getDim()));
  auto hasCutDim = [&](Value value) {
    return llvm::any_of(llvm::seq(rankOf(value)),
                        [&](unsigned dim) { return isCut[classes.of(value, dim)]; });
  };

  DenseSet<Value> varying(model.args_begin(), model.args_end());
  auto varies = [&](Operation *op) {
    return llvm::any_of(op->getOperands(), [&](Value value) { return varying.contains(value); });
  };
  for (Operation &op : model.front())
    if (varies(&op))
      varying.insert_range(op.getResults());

  llvm::erase_if(ops, [&](Operation *op) {
    return varies(op) && llvm::none_of(getShardingRule(op)->factors, std::mem_fn(&Factor::even)) &&
           llvm::none_of(op->getOperands(), hasCutDim) &&
           llvm::none_of(op->getResults(), hasCutDim) &&
           (!hasReduction(op) || matchPlainReduction(op));
  });
}

namespace {

struct RaiseUpstream : ModelPass<impl::RaiseUpstreamPassBase<RaiseUpstream>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    SmallVector<Operation *> ops = findOpsInPlace(model);
    if (ops.empty())
      return success();
    if (!all)
      keepThoseWorthRaising(model, ops);
    IRMapping tensors;
    // An op that cannot be raised can still be partitioned and handed back.
    for (Operation *op : ops)
      (void)raiseOp(op, tensors, /*mayUnroll=*/all);
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
