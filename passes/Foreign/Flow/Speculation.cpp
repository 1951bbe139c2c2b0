#include "Speculation.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf::foreign {

static bool isFloat(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }

/// Whether `op` only rearranges or converts its first operand. Its gradient makes no NaN.
static bool onlyMoves(Operation *op) {
  return op->getNumOperands() > 0 && op->getNumResults() == 1 &&
         llvm::is_contained({"reshape", "transpose", "convert", "slice", "dynamic_slice",
                             "broadcast", "broadcast_in_dim", "sharding_constraint", "constraint",
                             "extract_slice", "collapse_shape", "expand_shape", "cast", "dim"},
                            op->getName().stripDialect());
}

static bool isProduct(Operation *op) {
  return llvm::is_contained({"dot_general", "dot", "convolution", "gather", "einsum", "matmul",
                             "batch_matmul", "contract"},
                            op->getName().stripDialect());
}

void Speculation::enter(Value condition) {
  const Value taken = isActive() ? builder.both(sides.back().taken, condition) : condition;
  Side &side = sides.emplace_back();
  side.taken = taken;
  side.block = builder.getBlock();
}

Value Speculation::guard(Value value) {
  Side &side = sides.back();
  // One that is made in a nested region serves only there.
  if (builder.getBlock() != side.block)
    return builder.keepOrZero(side.taken, value);
  Value &guarded = side.guarded[value];
  if (!guarded)
    guarded = builder.keepOrZero(side.taken, value);
  return guarded;
}

bool Speculation::guardOperands(Operation *op, MutableArrayRef<Value> operands) {
  if (!isActive() || onlyMoves(op))
    return false;
  const Side &side = sides.back();
  if (isNamed(op, "cf.assert")) {
    const Value fails = builder.negate(operands[0]);
    operands[0] = builder.negate(builder.both(side.taken, fails));
    return false;
  }
  if (isa<CheckIndexOp>(op) || isNamed(op, "tensor.extract"))
    for (Value &index : operands.drop_front(isa<CheckIndexOp>(op) ? 0 : 1))
      if (!matchPattern(index, m_Constant()))
        index = guard(index);
  if (builder.getBlock() != side.block)
    return false;
  const bool readsWeight =
      isProduct(op) && llvm::any_of(operands, [&](Value own) { return weights.contains(own); });
  for (Value &operand : operands) {
    Operation *source = operand.getDefiningOp();
    if (isFloat(operand) && (!source || source->getNumOperands() > 0) &&
        (readsWeight ? !weights.contains(operand) : !side.own.contains(operand)))
      operand = guard(operand);
  }
  return readsWeight;
}

void Speculation::guardResults(MutableArrayRef<Value> results) {
  for (Value &result : results)
    if (isFloat(result))
      result = guard(result);
}

void Speculation::note(Operation *op, ValueRange operands, ValueRange results) {
  if (weights.empty() && !isActive())
    return;
  const bool moves = onlyMoves(op);
  if (moves && weights.contains(operands[0]))
    weights.insert(results[0]);
  if (isActive() && (!moves || sides.back().own.contains(operands[0])))
    for (Value result : results)
      if (!llvm::is_contained(operands, result))
        sides.back().own.insert(result);
}

} // namespace kerf::foreign
