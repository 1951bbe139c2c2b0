// What a function needs for some of its results.

#ifndef KERF_PASSES_ANALYSIS_BACKWARDSLICE_H
#define KERF_PASSES_ANALYSIS_BACKWARDSLICE_H

#include "kerf/Dialect/Model.h"

namespace kerf {

/// `wanted`, and every value that they are computed from.
DenseSet<Value> backwardSlice(func::FuncOp model, ValueRange wanted);

/// The results, and every value that they are computed from. In training, only the first result.
DenseSet<Value> findForwardValues(func::FuncOp model, bool trains);

/// The weights' gradients, and every value that they are computed from.
DenseSet<Value> backwardSliceOfGradients(func::FuncOp model);

bool givesAnyOf(Operation &op, const DenseSet<Value> &values);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_BACKWARDSLICE_H
