// Measures what the axis roles could split in a model.

#ifndef KERF_PASSES_ANALYSIS_MODELSIZES_H
#define KERF_PASSES_ANALYSIS_MODELSIZES_H

#include "kerf/Dialect/Model.h"
#include "kerf/Layout/AxisRoles.h"

namespace kerf {

/// `model` is pre-processed.
ModelSizes measureModel(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_MODELSIZES_H
