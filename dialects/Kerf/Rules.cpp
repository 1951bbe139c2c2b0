#include "Rules.h"

#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

SmallVector<int64_t> splitDims(const ShardingRule &rule, unsigned tensor, ArrayRef<unsigned> parts,
                               ArrayRef<int64_t> dims) {
  SmallVector<int64_t> first{0}, split;
  for (unsigned factor : rule.tensors[tensor])
    first.push_back(first.back() + parts[factor]);
  for (int64_t dim : dims)
    llvm::append_range(split, llvm::seq(first[dim], first[dim + 1]));
  return split;
}

ShardingRule ruleFromSpec(Operation *op, StringRef spec, unsigned numOperands) {
  auto types = llvm::to_vector(TypeRange(op->getOperands().take_front(numOperands)));
  types.push_back(op->getResult(0).getType());
  return Subscripts::parse(spec).rule(types);
}

ShardingRule unrelatedAlong(Operation *op, int64_t dim) {
  ShardingRule rule =
      ShardingRule::pointwise(shapeOf(op->getResult(0)), op->getNumOperands(), Linearity::Joint);
  rule.factors[dim] = {rule.factors[dim].size, FactorKind::Whole, /*atomic=*/true};
  for (auto [index, input] : llvm::enumerate(op->getOperands()))
    rule.tensors[index][dim] =
        rule.addFactor({shapeOf(input)[dim], FactorKind::Whole, /*atomic=*/true});
  return rule;
}

void shiftIndices(OpBuilder &builder, Operation *op, const ShardingRule &rule,
                  ArrayRef<unsigned> table, FactorOffsets offsetOf) {
  TensorBuilder b(builder, op->getLoc());
  unsigned operand = 1;
  for (unsigned factor : table) {
    if (!rule.factors[factor].atomic)
      continue;
    OpOperand &index = op->getOpOperand(operand++);
    if (Value offset = offsetOf(factor))
      index.set(
          b.apply(Function::Sub, {index.get(), b.broadcast(offset, shapeOf(index.get()), {})}));
  }
}

OpFoldResult foldUnchangedType(Operation *op) {
  if (op->getNumOperands() == 1 && op->getOperand(0).getType() == op->getResult(0).getType())
    return op->getOperand(0);
  return {};
}

} // namespace kerf
