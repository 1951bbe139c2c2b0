// A loop collects its results by writing one layer of a stack in each trip. Unrolled, every write
// would copy the whole stack. Here a read finds the value that was written, and a stack that is
// used whole becomes one concatenation.

#ifndef KERF_PASSES_FOREIGN_FLOW_STACKS_H
#define KERF_PASSES_FOREIGN_FLOW_STACKS_H

#include "FlowBuilder.h"
#include "KnownValues.h"

#include <deque>

namespace kerf::foreign {

class Stacks {
public:
  Stacks(FlowBuilder &builder, const KnownValues &known) : builder(builder), known(known) {}

  /// Notes `op` if it writes a layer. If it reads one that was written, gives that value.
  Value visit(Operation *op);

  /// Joins the layers of each stack that `block` still uses. Says whether there were any.
  bool join(Block &block);

private:
  /// One index of one dimension.
  struct Layer {
    int64_t dim, index;
  };
  /// Writes to distinct layers, each made to the result of the one before.
  struct Series {
    int64_t dim = 0;
    /// From a layer's index to the number of writes before its own, and the value.
    DenseMap<int64_t, std::pair<size_t, Value>> layers;
  };
  struct Write {
    Layer layer;
    Series *series;
    size_t earlier;
  };

  std::optional<Layer> layerOf(Operation *op, Value whole, Value part) const;
  void join(Operation *last);

  FlowBuilder &builder;
  const KnownValues &known;
  std::deque<Series> series;
  /// By their results.
  DenseMap<Value, Write> writes;
};

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_STACKS_H
