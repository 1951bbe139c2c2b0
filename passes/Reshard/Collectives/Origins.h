// Traces each split back to the choice behind it, however far away that is.

#ifndef KERF_PASSES_RESHARD_COLLECTIVES_ORIGINS_H
#define KERF_PASSES_RESHARD_COLLECTIVES_ORIGINS_H

#include "OpSplit.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/Seeds.h"

namespace kerf {

struct Origin {
  /// The argument or result whose layout was chosen. With none, it is a constraint, or else
  /// sequence parallelism.
  std::optional<NamedTensor> tensor;
  dist::SeedAttr seed; ///< Null if propagation chose the tensor's layout.
  Operation *constraint = nullptr;

  bool isEntry() const {
    return seed && (seed.getKind() == SeedKind::LayoutMap || seed.getKind() == SeedKind::Sharding);
  }
  /// The parts of a fused weight are one origin.
  bool operator==(const Origin &other) const;
};

/// An op that is split along a factor has that from an operand which is split along the same one.
class Origins {
public:
  /// Whether propagation gave a value `axis` on a dimension.
  using IsSplit = function_ref<bool(Value, unsigned dim, Axis axis)>;

  explicit Origins(func::FuncOp model);

  /// Ops are added in order, before their operands and their layouts are changed.
  void add(Operation *op, const OpSplit &split, IsSplit isSplit);
  /// For a bucket that gathers a weight, or that reduces its gradient to the weight's layout.
  void addBucket(dist::BucketOp bucket);

  /// Why one of `axes` splits the work of an op.
  std::optional<Origin> ofOp(Operation *op, ArrayRef<Axis> axes) const;
  /// Why a value has one of `axes` in `layout`.
  std::optional<Origin> ofValue(Value value, const Layout &layout, ArrayRef<Axis> axes) const;
  /// Why `user` needs the value in `layout`, which differs in `axes` from the one that it has.
  std::optional<Origin> ofNeed(Operation *user, Value value, const Layout &layout,
                               ArrayRef<Axis> axes) const;

  /// Whether all of `axes` are parts of `cp`.
  bool isContext(ArrayRef<Axis> axes) const;

  /// "in the backward pass, " or the like. Empty for an op of the forward pass.
  StringRef phaseOf(Operation *op) const;

  const LayoutTable layouts;
  const DenseSet<Value> weightValues;

private:
  /// By the index of the mesh axis.
  using Known = SmallVector<std::pair<unsigned, Origin>, 2>;

  static std::optional<Origin> find(const Known &known, ArrayRef<Axis> axes);
  Origin ofTensor(NamedTensor tensor, ArrayRef<Axis> axes) const;
  bool isOnSequence(Value value, const Layout &layout, ArrayRef<Axis> axes) const;
  std::optional<Origin> ofResult(unsigned index, ArrayRef<Axis> axes) const;
  std::optional<Origin> findDownstream(Value value, ArrayRef<Axis> axes,
                                       bool onlyEntries = false) const;
  std::optional<Origin> findUpstream(Value value, ArrayRef<Axis> axes) const;
  void noteSequence(Operation *op, const OpSplit &split);

  mutable func::FuncOp model;
  DenseMap<Operation *, Known> ops;
  /// The results that sequence parallelism splits otherwise than their ops do, with the dimension.
  DenseMap<Value, unsigned> onSequence;
  std::optional<Axis> sequenceAxis, contextAxis;
  DenseMap<Value, Value> weightOf; ///< For a gradient, and for its terms on other stages.
  DenseSet<Operation *> later;     ///< In training, the ops that the loss does not need.
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_COLLECTIVES_ORIGINS_H
