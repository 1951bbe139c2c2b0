// The one form of scatter that the libraries take, and the way to it from any other.

#ifndef KERF_DIALECTS_KERF_OPS_SCATTERFORM_H
#define KERF_DIALECTS_KERF_OPS_SCATTERFORM_H

#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

/// Sorts a scatter's letters into four groups, each of which becomes one dimension.
class ScatterForm {
public:
  /// Batch, count, width and rows.
  static constexpr StringLiteral spec = "bid,bi->bvd";

  /// The operands of `op` start with the updates and the indices.
  ScatterForm(Operation *op, StringRef ownSpec);

  SmallVector<int64_t> tableShape() const;

  Value updates(TensorBuilder &b) const;
  /// The indices as one, over all the table's looked-up dimensions.
  Value rows(TensorBuilder &b) const;
  Value table(TensorBuilder &b, Value own) const;
  /// From the libraries' table back to the op's shape and type.
  Value result(TensorBuilder &b, Value table) const;

private:
  SmallVector<int64_t> shapeOf(const std::string &letters) const;
  int64_t sizeOf(const std::string &letters) const { return llvm::product_of(shapeOf(letters)); }

  Operation *op;
  Subscripts subscripts;
  SmallVector<Factor> factors;
  std::string batch, count, width, lookedUp;
};

/// `x` in a type of at least 32 bits, which are those that the libraries do arithmetic in.
Value widenForCall(TensorBuilder &b, Value x);

} // namespace kerf

#endif // KERF_DIALECTS_KERF_OPS_SCATTERFORM_H
