// Afterwards every value of the function is a tensor, and every op names as operands all that it
// reads, so that a rule can describe it.
//
//   %y = linalg.matmul ins(%x, %w) outs(%bias)   =>   %p = linalg.matmul ins(%x, %w) outs(%zeros)
//                                                     %y = kerf.elementwise add %p, %bias

#include "ModelPass.h"
#include "Raising.h"
#include "Rules.h"
#include "UpstreamPasses.h"

#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Transforms/RegionUtils.h"

namespace kerf {
#define GEN_PASS_DEF_ADOPTUPSTREAMPASS
#include "kerf/Passes/UpstreamPasses.h.inc"

static llvm::SetVector<Value> capturesOf(Operation *op) {
  llvm::SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  return captures;
}

void sinkConstants(func::FuncOp model) {
  for (Operation &op : model.front())
    for (Region &region : op.getRegions()) {
      llvm::SetVector<Value> captures;
      getUsedValuesDefinedAbove(region, captures);
      for (Value value : captures)
        if (value.getDefiningOp<arith::ConstantOp>() && !isa<ShapedType>(value.getType())) {
          Operation *copy = OpBuilder::atBlockBegin(&region.front()).clone(*value.getDefiningOp());
          replaceAllUsesInRegionWith(value, copy->getResult(0), region);
        }
    }
  eraseDeadOps(model);
}

static bool isOnModelTensors(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), isModelTensor) &&
         llvm::all_of(op->getResultTypes(), isModelTensor) && capturesOf(op).empty();
}

static LogicalResult checkShape(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type)
    return success();
  auto refuse = [&](StringRef problem, const char *remedy) {
    return emitError(value.getLoc(), Error{llvm::formatv("'{0}' {1}", type, problem), remedy});
  };
  if (!isa<TensorType>(type))
    return refuse("is not a tensor", "give kerf the model before it is bufferized or vectorized");
  if (!type.hasStaticShape() || llvm::is_contained(type.getShape(), 0))
    return refuse("does not have fixed, positive sizes", "kerf fixes shapes at compile time");
  return success();
}

namespace {

class Adopter {
public:
  explicit Adopter(func::FuncOp model) : model(model) {}

  LogicalResult run() {
    for (Value argument : model.getArguments())
      if (failed(checkShape(argument)))
        return failure();
    for (Operation &op : model.front())
      for (Value result : op.getResults())
        if (failed(checkShape(result)))
          return failure();
    sinkConstants(model);

    DenseMap<Operation *, Error> problems;
    for (Operation *op : llvm::to_vector(llvm::make_pointer_range(model.front())))
      if (Status status = isUpstream(op) ? adopt(op) : Status(); !status.ok())
        problems.try_emplace(op, status.error());
    eraseDeadOps(model);

    // An op that was not raised may stay as one without a rule, if it hides no operand.
    for (Operation &op : model.front()) {
      auto problem = problems.find(&op);
      if (problem != problems.end() && !isOnModelTensors(&op))
        return emitError(op.getLoc(), problem->second);
    }
    for (Operation &op : model.front())
      if (!capturesOf(&op).empty())
        return emitError(op.getLoc(),
                         Error{quote(op.getName().getStringRef()) +
                                   " uses a value in its region that is not an operand",
                               "unroll it, or pass the value as an operand"});
    return success();
  }

private:
  Status adopt(Operation *op) {
    if (auto structured = dyn_cast<linalg::LinalgOp>(op))
      return adoptLinalg(structured);
    if (isa<ShardingOpInterface>(op) && isOnModelTensors(op))
      return {};
    return raiseOp(op, tensors, /*mayUnroll=*/true);
  }

  Status adoptLinalg(linalg::LinalgOp op) {
    // The partitioner repeats a kerf.broadcast where it would send this op's result.
    bool onlyMovesData = op.getBlock()->without_terminator().empty() && !hasReduction(op);
    if ((onlyMovesData || isa<linalg::FillOp>(op.getOperation())) &&
        raiseOp(op, tensors, /*mayUnroll=*/false).ok())
      return {};

    for (OpOperand *input : op.getDpsInputOperands())
      if (Value tensor = tensors.lookupOrNull(input->get());
          tensor && elementTypeOf(tensor) == input->get().getType())
        input->set(tensor);
    if (auto generic = dyn_cast<linalg::GenericOp>(op.getOperation()))
      passHiddenInputs(generic);
    if (!isOnModelTensors(op) || op.hasIndexSemantics()) {
      Status status = raiseOp(op, tensors, /*mayUnroll=*/true);
      if (status.ok() || !isOnModelTensors(op))
        return status;
    }
    detachInitialValues(op);
    return {};
  }

  /// An iota is split like any tensor, so each rank gets the indices of its own piece.
  void passHiddenInputs(linalg::GenericOp op) {
    OpBuilder builder(op);
    Block &body = *op.getBlock();
    auto pass = [&](Value scalar, Value tensor, ArrayRef<AffineExpr> indices) {
      unsigned position = op.getNumDpsInputs();
      SmallVector<AffineMap> maps = op.getIndexingMapsArray();
      maps.insert(maps.begin() + position,
                  AffineMap::get(op.getNumLoops(), 0, indices, op.getContext()));
      op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
      op.getInputsMutable().append(tensor);
      Value element = body.insertArgument(position, elementTypeOf(tensor), scalar.getLoc());
      if (scalar.getType().isIndex()) {
        OpBuilder inside = OpBuilder::atBlockBegin(&body);
        element = arith::IndexCastOp::create(inside, scalar.getLoc(), scalar.getType(), element);
      }
      replaceAllUsesInRegionWith(scalar, element, op.getRegion());
    };
    for (Value capture : capturesOf(op))
      if (!isa<ShapedType>(capture.getType()) && tensors.contains(capture))
        pass(capture, tensors.lookup(capture), {});
    SmallVector<int64_t> sizes = op.getStaticLoopRanges();
    for (linalg::IndexOp index : llvm::to_vector(body.getOps<linalg::IndexOp>())) {
      pass(index, TensorBuilder(builder, op.getLoc()).iota(sizes[index.getDim()], 0),
           builder.getAffineDimExpr(index.getDim()));
      index.erase();
    }
  }

  void detachInitialValues(linalg::LinalgOp op) {
    OpBuilder builder(op);
    TensorBuilder b(builder, op.getLoc());
    // A tensor that is only a place to write to should not be sent, or kept, for that.
    for (OpOperand &init : op.getDpsInitsMutable())
      if (!splatValue(init.get()) && op.getMatchingIndexingMap(&init).isPermutation() &&
          (init.getOperandNumber() >= op.getBlock()->getNumArguments() ||
           op.getBlock()->getArgument(init.getOperandNumber()).use_empty()))
        init.set(b.splatLike(0, init.get()));

    std::optional<PlainReduction> plain = matchPlainReduction(op);
    if (!plain || isIdentity(plain->reduction, op.getDpsInits()[0]))
      return;
    Value initial = op.getDpsInits()[0], partial = op->getResult(0);
    op.getDpsInitsMutable()[0].set(identityLike(b, plain->reduction, initial));
    builder.setInsertionPointAfter(op);
    Function function = plain->reduction == Reduction::Sum ? Function::Add : Function::Max;
    auto total = ElementwiseOp::create(builder, op.getLoc(), partial.getType(), function,
                                       ValueRange{partial, initial});
    partial.replaceAllUsesExcept(total, total);
  }

  func::FuncOp model;
  IRMapping tensors;
};

LogicalResult checkCanAdopt(func::FuncOp model) {
  for (Operation &op : model.getOps()) {
    if (isa<linalg::LinalgOp>(op) && !isa<ShardingOpInterface>(op))
      return emitError(op.getLoc(), Error{"kerf's rules for upstream ops are not registered",
                                          "give mlir-opt the plugin as --load-dialect-plugin too, "
                                          "or call kerf::registerDialects"});
    if (isa<func::CallOp>(op))
      return emitError(op.getLoc(), Error{"@main calls another function",
                                          "inline it first, with mlir-opt --inline"});
  }
  return success();
}

struct AdoptUpstream : impl::AdoptUpstreamPassBase<AdoptUpstream> {
  void runOnOperation() override {
    const ScopeInheritance scopes(getOperation());
    auto model = getOperation().lookupSymbol<func::FuncOp>("main");
    auto isForeign = [](Operation &op) { return isUpstream(&op) || op.getNumRegions() > 0; };
    bool hasWork = model && model.getBody().hasOneBlock() && llvm::any_of(model.front(), isForeign);
    if (model && failed(checkCanAdopt(model)))
      return signalPassFailure();
    if (hasWork && (failed(Adopter(model).run()) || !getModel(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace kerf
