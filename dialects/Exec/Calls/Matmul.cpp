// exec.matmul: a matrix product by the target's BLAS.

#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

LogicalResult MatmulOp::verify() {
  Type element = getLhs().getType().getElementType(), sum = getOut().getType().getElementType();
  for (Value operand : getOperands())
    if (memrefOf(operand).getRank() != 3 || getRhs().getType().getElementType() != element ||
        !isa<FloatType>(element) || (sum != element && !(sum.isF32() && isHalf(element))))
      return emitOpError("needs three views of rank 3 and one float type");
  ArrayRef<int64_t> lhs = getLhs().getType().getShape(), rhs = getRhs().getType().getShape();
  if (lhs[0] != rhs[0] || lhs[2] != rhs[1] ||
      getOut().getType().getShape() != ArrayRef({lhs[0], lhs[1], rhs[2]}))
    return emitOpError("needs the shapes [b,m,k], [b,k,n] and [b,m,n]");
  for (Value operand : {getLhs(), getRhs()}) {
    SmallVector<int64_t> strides = stridesOf(operand);
    ArrayRef<int64_t> shape = memrefOf(operand).getShape();
    if (!(strides[2] == 1 && strides[1] >= shape[2]) &&
        !(strides[1] == 1 && strides[2] >= shape[1]))
      return emitOpError("needs each matrix in row-major or column-major order");
  }
  if (stridesOf(getOut()) != SmallVector<int64_t>{lhs[1] * rhs[2], rhs[2], 1})
    return emitOpError("needs a row-major result");
  if (Value addend = getAddend();
      addend && (getAccumulates() || memrefOf(addend).getElementType() != sum ||
                 memrefOf(addend).getShape() != getOut().getType().getShape() ||
                 (stridesOf(addend) != stridesOf(getOut()) &&
                  stridesOf(addend) != SmallVector<int64_t>{0, 0, 1})))
    return emitOpError("takes an addend like its result, or of one row, unless it accumulates");
  return success();
}

double MatmulOp::getFlops() {
  return 2.0 * getOut().getType().getNumElements() * getLhs().getType().getDimSize(2);
}

CostModel MatmulOp::getCostModel() { return {CostModel::Kind::Matmul, dtypeOf(getLhs())}; }

bool MatmulOp::updatesInPlace(OpOperand &) { return getAccumulates(); }

void MatmulOp::emit(InstructionBuilder &builder) {
  ArrayRef<int64_t> out = getOut().getType().getShape();
  builder.set(rt::Matmul{.dtype = dtypeOf(getLhs()),
                         .batch = out[0],
                         .m = out[1],
                         .n = out[2],
                         .k = getLhs().getType().getDimSize(2),
                         .lhs = stridedOf(getLhs()),
                         .rhs = stridedOf(getRhs()),
                         .out = stridedOf(getOut()),
                         .addend = stridedIfAny(getAccumulates() ? getOut() : getAddend()),
                         .widens = dtypeOf(getOut()) != dtypeOf(getLhs())});
}

} // namespace kerf::exec
