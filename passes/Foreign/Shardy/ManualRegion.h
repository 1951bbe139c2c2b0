// The way into an `sdy.manual_computation`, and the way out of it.

#ifndef KERF_PASSES_FOREIGN_SHARDY_MANUALREGION_H
#define KERF_PASSES_FOREIGN_SHARDY_MANUALREGION_H

#include "Batch.h"

namespace kerf::foreign {

class ManualRegion {
public:
  ManualRegion(Operation *op, Batches &batches, const LayoutTable &layouts)
      : op(op), batches(batches), layouts(layouts) {}

  /// Replaces the body's arguments with batches. `outer` is what is manual around the op.
  Status enter(const ManualAxes &outer, const Meshes &meshes);
  const ManualAxes &axes() const { return manual; }
  /// Once the body works on batches: moves it before the op, and replaces the op's results.
  Status leave();

private:
  /// The sharding of an operand or a result.
  struct Boundary {
    SmallVector<Axes> dealt; ///< For each dimension, the region's own axes.
    Axes unreduced;
    Sharding local; ///< What is left of it on one device.
  };

  Status read(const ManualAxes &outer, const Meshes &meshes);
  Result<Boundary> cut(Sharding sharding) const;

  Operation *op;
  Batches &batches;
  const LayoutTable &layouts;
  ManualAxes manual = {};
  Axes own; ///< The parts that are not manual around the op.
  std::vector<Boundary> inputs, outputs;
};

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SHARDY_MANUALREGION_H
