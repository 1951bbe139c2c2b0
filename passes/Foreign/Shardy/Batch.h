// The values of a manual region, for all its devices at once.
//
// In a region, each device has a tensor of its own. kerf stacks them along one leading dimension
// for each axis on which they may differ, and constrains that dimension to the axis. The region is
// then ordinary IR on whole tensors, and a collective is a reduction or a transposition of such a
// dimension. With "a"=2 and "b"=4, the psum over `b` of a 16x32 tensor is:
//
//   %s = reduce sum %x dims [1] : 2x4x16x32 -> 2x16x32       %x is [a, b, _, _]
//   %y = dist.constraint %s to [a, _, _]                     which kerf-reshard makes an all-reduce

#ifndef KERF_PASSES_FOREIGN_SHARDY_BATCH_H
#define KERF_PASSES_FOREIGN_SHARDY_BATCH_H

#include "Meshes.h"

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf::foreign {

struct Batch {
  Value value;
  Axes axes; ///< Of the leading dimensions.

  /// The shape on one device.
  ArrayRef<int64_t> localShape() const { return shapeOf(value).drop_front(axes.size()); }
};

/// Whether the value is a tensor of fixed sizes that is not empty. No other has a layout.
bool hasElements(Value value);

/// Those of `axes` that are not among `others`.
Axes without(ArrayRef<Axis> axes, ArrayRef<Axis> others);
/// `first`, and then those of `second` that it lacks.
Axes unionOf(ArrayRef<Axis> first, ArrayRef<Axis> second);

/// The axes that are manual at some place. Outside a region there are none.
struct ManualAxes {
  const DeviceMesh *mesh;
  Axes parts; ///< No batch has a dimension for anything but one of these.
  Axes all;   ///< The parts of the whole mesh, from which a nested region takes its own.
};

/// Builds before an op, at its location.
class BatchBuilder {
public:
  BatchBuilder(Operation *op, const ManualAxes &manual, const LayoutTable &layouts)
      : ops(op), b(ops, op->getLoc()), manual(manual), mesh(manual.mesh->mesh), layouts(layouts) {}

  /// The same values with a dimension for each of `axes`, which must include those of `x`.
  Batch arrange(const Batch &x, ArrayRef<Axis> axes);
  /// Cuts each local dimension into blocks, one for each member along its `axes`.
  Batch deal(const Batch &x, ArrayRef<Axes> axes);
  /// The inverse of `deal`.
  Batch collect(const Batch &x, ArrayRef<Axes> axes);

  /// An i64 scalar on each device, with no dimension for an axis that it does not depend on.
  Batch table(function_ref<int64_t(int64_t position)> number);
  /// `x` on the devices that are `chosen`, and zeros on the others.
  Batch keepOn(const Batch &x, function_ref<bool(int64_t position)> chosen);
  /// Gives each member along `axes` the sum of all their values, or for booleans whether any holds.
  Batch sum(const Batch &x, ArrayRef<Axis> axes);

  /// Holds the leading dimensions to their axes, and the others to `local`.
  Result<Batch> constrain(const Batch &x, const Sharding &local, dist::SeedAttr seed = {});
  /// Holds only the leading dimensions. Whatever collective that takes over `confined` happens
  /// here, and no earlier.
  Batch pin(const Batch &x, dist::SeedAttr seed, ArrayRef<Axis> confined = {});

  OpBuilder ops;
  TensorBuilder b;
  const ManualAxes &manual;
  const Mesh &mesh;

private:
  const LayoutTable &layouts;
};

/// "the all_reduce on line 7", for a plan.
dist::SeedAttr seedFor(Operation *op, StringRef noun);

/// The batches that the values of a region have become. Any other value is the same on all devices.
class Batches {
public:
  Batch of(Value value) const { return {value, axes.lookup(value)}; }
  void record(const Batch &batch) { axes[batch.value] = batch.axes; }
  /// Fails unless `batch` has the type of `local` on each device.
  Status replace(Value local, const Batch &batch);

private:
  DenseMap<Value, Axes> axes;
};

/// Makes an op that each device runs alone work on batches.
Status batchOp(Operation *op, BatchBuilder &builder, Batches &batches);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SHARDY_BATCH_H
