// What the raising passes have in common.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_RAISINGPASS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_RAISINGPASS_H

#include "ModelPass.h"

namespace kerf {

/// Most models have nothing to raise. They pay for one look at each op, and for no verification.
template <typename Base>
struct RaisingPass : ModelPass<Base> {
  using ModelPass<Base>::ModelPass;

  /// Returns whether the model has changed. The ops that it replaces may stay behind, unused.
  virtual bool raise(func::FuncOp model) = 0;

  LogicalResult runOnModel(func::FuncOp model) final {
    if (raise(model))
      eraseDeadOps(model);
    else
      this->markAllAnalysesPreserved();
    return success();
  }
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_RAISINGPASS_H
