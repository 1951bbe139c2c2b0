#include "Sensitivity.h"

#include "kerf/Dialect/Pinned.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf {

using enum Function;

static bool isAnyOf(Operation *op, ArrayRef<Function> functions) {
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  return elementwise && llvm::is_contained(functions, elementwise.getFunction());
}

static bool isFloat(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }

bool isStatistic(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return reduce && reduce.getReduction() == Reduction::Sum &&
         llvm::any_of(op->getUsers(), [](Operation *user) {
           return isa<BroadcastOp>(user) || isAnyOf(user, {Div, Mul, Log, Sqrt});
         });
}

/// A comparison with a constant is an activation, and one of a value with itself looks for NaN.
static bool ranks(Operation *op) {
  if (auto argsort = dyn_cast<ArgsortOp>(op))
    return isFloat(argsort.getKeys());
  return isAnyOf(op, {Eq, Ne, Lt, Le, Gt, Ge}) && op->getOperand(0) != op->getOperand(1) &&
         llvm::all_of(op->getOperands(),
                      [](Value side) { return isFloat(side) && !splatValue(side); });
}

/// How many numbers of `operand` go into one result, and how many results it gives for each of the
/// other operand's rows.
static std::pair<int64_t, int64_t> depthAndWidth(EinsumOp product, Value operand) {
  int64_t depth = 1;
  for (const Factor &factor : product.getShardingRule().factors)
    if (factor.isReduced())
      depth *= factor.size;
  return {depth, typeOf(operand).getNumElements() / depth};
}

Sensitivity::Sensitivity(func::FuncOp model) {
  followForward(model);
  followBack(model);
}

void Sensitivity::followForward(func::FuncOp model) {
  for (Value argument : model.getArguments())
    if (!NamedTensor::of(argument)->get(attr::buffer))
      varying.insert(argument);
    else if (isFloat(argument) && rankOf(argument) > 0)
      graded.insert(argument);
  for (Operation &op : model.front()) {
    if (llvm::any_of(op.getOperands(), [&](Value operand) { return varying.contains(operand); }))
      varying.insert(op.result_begin(), op.result_end());
    // Where a number is looked up says nothing of the number.
    const ValueRange sources =
        kindOf(&op) == OpKind::Lookup ? op.getOperands().take_front() : op.getOperands();
    if (isPinned(&op) || kindOf(&op) == OpKind::Matmul ||
        (!isa<IotaOp>(op) && kindOf(&op) != OpKind::Scan &&
         llvm::none_of(sources, [&](Value source) { return graded.contains(source); })))
      continue;
    for (Value result : op.getResults())
      if (!getElementTypeOrSelf(result).isInteger(1))
        graded.insert(result);
  }
}

void Sensitivity::followBack(func::FuncOp model) {
  // A product joins in only where f32 costs little: a router's, or positions times frequencies.
  constexpr int64_t mostExperts = 1024, mostCoordinates = 4;
  const DenseSet<Value> weights = findWeightValues(model);
  DenseSet<Value> ranked, angles;
  for (Operation &op : llvm::reverse(model.front())) {
    const Value result = op.getNumResults() == 1 ? op.getResult(0) : Value();
    const bool isRanked = ranks(&op) || ranked.contains(result);
    const bool isAngle = isAnyOf(&op, {Sin, Cos}) || angles.contains(result);
    if (!isRanked && !isAngle)
      continue;
    if (auto product = dyn_cast<EinsumOp>(op)) {
      for (Value operand : op.getOperands())
        if (auto [depth, width] = depthAndWidth(product, operand);
            depth <= mostCoordinates ||
            (isRanked && weights.contains(operand) && width <= mostExperts))
          magnified.insert(&op);
      continue;
    }
    // Pooling ranks slices and gathers of a convolution, which must not widen. Nor must a norm.
    const bool passesOn =
        ranks(&op) || isKind(&op, {OpKind::Elementwise, OpKind::Broadcast, OpKind::Movement,
                                   OpKind::Reduction, OpKind::Normalization});
    if (!passesOn || isa<SliceOp, NormOp>(op))
      continue;
    magnified.insert(&op);
    for (Value operand : llvm::make_filter_range(op.getOperands(), isFloat)) {
      if (isRanked)
        ranked.insert(operand);
      if (isAngle)
        angles.insert(operand);
    }
  }
}

} // namespace kerf
