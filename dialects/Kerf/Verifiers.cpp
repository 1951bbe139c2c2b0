#include "Verifiers.h"

namespace kerf {

SmallVector<Type> operandAndResultTypes(Operation *op) {
  return llvm::to_vector(llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()));
}

LogicalResult verifyDim(Operation *op, int64_t dim, int64_t rank) {
  if (dim < 0 || dim >= rank)
    return op->emitOpError() << "names dimension " << dim << " of a tensor of rank " << rank;
  return success();
}

LogicalResult verifyAscendingDims(Operation *op, ArrayRef<int64_t> dims, int64_t rank) {
  for (int64_t dim : dims)
    if (failed(verifyDim(op, dim, rank)))
      return failure();
  if (std::adjacent_find(dims.begin(), dims.end(), std::greater_equal<>()) != dims.end())
    return op->emitOpError("needs its dimensions in ascending order, each once");
  return success();
}

LogicalResult verifyResult(Operation *op, ArrayRef<int64_t> shape, Type element) {
  auto expected = RankedTensorType::get(shape, element);
  if (op->getResult(0).getType() != expected)
    return op->emitOpError() << "gives a " << expected << ", not a " << op->getResult(0).getType();
  return success();
}

LogicalResult verifySameElements(Operation *op, ValueRange inputs) {
  for (Value input : inputs)
    if (elementTypeOf(input) != elementTypeOf(op->getResult(0)))
      return op->emitOpError() << "mixes " << elementTypeOf(input) << " and "
                               << elementTypeOf(op->getResult(0)) << "; cast one of them";
  return success();
}

LogicalResult verifyNumeric(Operation *op, Value value) {
  if (elementTypeOf(value).isInteger(1))
    return op->emitOpError("does no arithmetic on booleans; cast them to a number");
  return success();
}

LogicalResult verifyRate(Operation *op, const APFloat &rate) {
  double number = rate.convertToDouble();
  return number >= 0 && number <= 1 ? success() : op->emitOpError("needs a rate from 0 to 1");
}

LogicalResult verifyLookup(Operation *op, const Subscripts &subscripts, StringRef picked) {
  auto isKept = [&](char letter) { return subscripts.inResult(letter); };
  size_t lookedUp = llvm::count_if(subscripts.tensors[0], std::not_fn(isKept));
  auto operands = ArrayRef(subscripts.tensors).drop_back();
  if (lookedUp != operands.size() - 1)
    return op->emitOpError() << "looks up " << lookedUp << " of the table's dimensions with "
                             << operands.size() - 1 << " index tensors";
  if (!llvm::all_of(llvm::join(operands.drop_front(), ""), isKept))
    return op->emitOpError() << "needs every letter of an index tensor in " << picked;
  if (subscripts.result().find_first_not_of(llvm::join(operands, "")) != std::string::npos)
    return op->emitOpError() << "needs every letter of " << picked << " in an operand";
  return verifySameElements(op, op->getOperand(0));
}

} // namespace kerf
