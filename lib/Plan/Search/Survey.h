// What a model asks of a device, block by block, before any mesh is chosen.

#ifndef KERF_PLAN_SEARCH_SURVEY_H
#define KERF_PLAN_SEARCH_SURVEY_H

#include "kerf/Passes/CompileOptions.h"
#include "kerf/Support/MLIR.h"

#include "mlir/IR/BuiltinOps.h"

namespace kerf {

/// Sums over some blocks, for a forward pass of the whole batch on one device.
struct Load {
  /// Of activations: those between a column-parallel and a row-parallel layer, and the others.
  struct Bytes {
    double inner = 0, outer = 0;
  };

  double blocks = 0;
  double weights = 0, weightBytes = 0;
  double products = 0, productFlops = 0, productWeightBytes = 0;
  double attentions = 0, attentionFlops = 0;
  double passes = 0;
  Bytes passed;                     ///< Through memory, by the other kernels.
  Bytes multiplied;                 ///< What products, lookups and attention give.
  Bytes computed;                   ///< What they read, if something else gives it.
  double columnInputs = 0;          ///< The bytes that column-parallel layers read.
  double entering = 0;              ///< The bytes that each block is handed.
  double sums = 0, summedBytes = 0; ///< That `tp` leaves pending.
  double logitBytes = 0;

  Load &operator+=(const Load &other);
};

struct Survey {
  std::vector<Load> blocks;
  int64_t batch = 1;
  int64_t heads = 0; ///< Of its attention, if it has any.
  int64_t width = 4; ///< Of the elements that it multiplies.
  int64_t ops = 0;
  /// What all the ranks together hold under any plan: the weights, and in training their gradients
  /// and the optimizer's state.
  double residentBytes = 0;
};

/// `imported` is left as it is.
Result<Survey> surveyModel(ModuleOp imported, const CompileOptions &options);

} // namespace kerf

#endif // KERF_PLAN_SEARCH_SURVEY_H
