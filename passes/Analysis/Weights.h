// The parameters that tensor parallelism splits, found from how the graph uses them.

#ifndef KERF_PASSES_ANALYSIS_WEIGHTS_H
#define KERF_PASSES_ANALYSIS_WEIGHTS_H

#include "kerf/Dialect/Model.h"

#include "llvm/ADT/MapVector.h"

namespace kerf {

/// The matrix of a dense layer, or a large table.
struct Weight {
  struct Use {
    Operation *op;
    ShardingRule rule;
    SmallVector<unsigned> factors; ///< The op's factor for each of the weight's dimensions.
  };

  BlockArgument value;
  SmallVector<Use, 1> uses;
  /// It narrows an activation that a much larger weight reads too. It is then better repeated on
  /// every rank than split at the price of a collective, as the one key head of multi-query
  /// attention is.
  bool isMinor = false;
};

std::vector<Weight> findWeights(func::FuncOp model);

/// The dimensions of a named tensor of which a value with this view has only one index, as a layer
/// has of a stack.
SmallVector<int64_t> findStackDims(ViewAttr view);

/// The weights that reach a dist.constraint as they are, or only cast, scaled, transposed or
/// broadcast. Each has the first such constraint as its use.
llvm::MapVector<Value, Weight::Use> findConstrainedWeights(func::FuncOp model);

/// The parameters that stack a mixture's experts, each with the dimension that counts them.
llvm::MapVector<Value, unsigned> findExpertStacks(func::FuncOp model);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_WEIGHTS_H
