// The operands of a legal matmul, as the matrices that are stored.

#ifndef KERF_PASSES_LOWER_TOEXEC_OPERANDS_H
#define KERF_PASSES_LOWER_TOEXEC_OPERANDS_H

#include "InPlace.h"
#include "Order.h"

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// A matrix as it is stored, which the matmul may read transposed.
struct MatrixOperand {
  MatrixOperand(EinsumOp matmul, unsigned side);

  /// The matrix's dimension that is dimension `dim` of the operand.
  int64_t storedDim(int64_t dim) const { return isTransposed ? 3 - dim : dim; }
  /// Each task of a pipeline has its own view of one value.
  std::pair<Value, Type> identity() const { return {beforeReshapes(matrix), matrix.getType()}; }
  /// `other` as an operand, read as this one is.
  Value readLikewise(TensorBuilder &b, Value other) const;

  Value matrix;
  bool isTransposed;
};

/// The op that writes `matrix` in any case and could write it elsewhere, or null. It is a kernel's,
/// or a view that needs a copy.
Operation *writerOf(Value matrix);

/// Whether there is such an op in the section of `reader`.
bool isWrittenAnyway(Value matrix, Operation *reader, const Order &order);

/// Pads long odd dimensions of 16-bit matmuls with zeros, where that copies nothing. A GPU's fast
/// matmuls need rows of whole 16-byte words, and GPT-2 has 50,257 classes.
void padMatmuls(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_OPERANDS_H
