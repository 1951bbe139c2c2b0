// The table from ONNX operator to builder calls. Each family fills its part from its own file.

#ifndef KERF_LIB_IMPORT_ONNX_OPERATORTABLE_H
#define KERF_LIB_IMPORT_ONNX_OPERATORTABLE_H

#include "Node.h"

namespace kerf::onnx {

using OperatorTable = llvm::StringMap<std::function<Results(Node &)>>;

void addArithmeticOperators(OperatorTable &table);
void addAttentionOperators(OperatorTable &table);
void addControlOperators(OperatorTable &table);
void addIndexingOperators(OperatorTable &table);
void addLayerOperators(OperatorTable &table);
void addReductionOperators(OperatorTable &table);
void addResizeOperator(OperatorTable &table);
void addShapeOperators(OperatorTable &table);

const OperatorTable &operatorTable();

/// `x` in a float type that holds its elements with room to spare: f32 for a 16-bit float, and f64
/// for an integer. An operator of several steps computes in that, and rounds once.
Tensor forComputing(const Tensor &x);
/// The same, but an integer stays as it is.
inline Tensor widenFloat(const Tensor &x) { return x.isFloat() ? nn::widen(x) : x; }

/// `x` cut into consecutive parts, whose sizes must add up to that of `dim`.
Sequence split(const Tensor &x, int64_t dim, ArrayRef<int64_t> sizes);
/// Parts of `size`, and then what is left.
Sequence splitEvery(const Tensor &x, int64_t dim, int64_t size);

} // namespace kerf::onnx

#endif // KERF_LIB_IMPORT_ONNX_OPERATORTABLE_H
