// Cuts a model into blocks, such as its transformer layers: the units of FSDP and of recomputation.

#ifndef KERF_PASSES_ANALYSIS_BLOCKS_H
#define KERF_PASSES_ANALYSIS_BLOCKS_H

#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/Model.h"

namespace kerf {

/// A block is a run of ops. It starts where the ops' scopes enter a layer (see `ModuleTree`). Any
/// other module that reads weights is a block by itself, and so is the loss.
class Blocks {
public:
  explicit Blocks(func::FuncOp model);

  /// Blocks count from 0, in order. An op that was added since belongs to block -1.
  int64_t of(Operation *op) const { return blockOf.lookup_or(op, -1); }
  /// An op that is built here is in the block's scope.
  Location locationOf(int64_t block) const { return locations[block]; }

private:
  DenseMap<Operation *, int64_t> blockOf;
  SmallVector<Location> locations;
};

/// Returns `input` in `layout`, by collectives that join the others of this block and kind.
Value moveInBucket(OpBuilder &builder, const Blocks &blocks, int64_t block, Traffic traffic,
                   Value input, Attribute layout);

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_BLOCKS_H
