// Prepares a loss that the model computes itself, so that it splits as well as kerf's own does.

#ifndef KERF_PASSES_PREPARE_SEED_OWNLOSS_H
#define KERF_PASSES_PREPARE_SEED_OWNLOSS_H

#include "kerf/Dialect/Model.h"

namespace kerf {

void prepareOwnLoss(func::FuncOp model);

/// Afterwards the results are "loss" and then the other outputs of one element, as f32 scalars.
void returnOwnLoss(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SEED_OWNLOSS_H
