// Decides which values are stored, and which kernel computes each of them.

#ifndef KERF_PASSES_LOWER_TOEXEC_FUSION_H
#define KERF_PASSES_LOWER_TOEXEC_FUSION_H

#include "Views.h"

#include <deque>

namespace kerf {

/// For each dimension of a value, the loop that walks it, or -1 if its size is 1.
using LoopMap = SmallVector<int>;

/// One kernel. It runs in the place of `root`, and computes whatever its outputs need that is not
/// stored by something else.
struct FusionGroup {
  Operation *root;
  SmallVector<int64_t> space; ///< No size is 1.
  unsigned row = 0;           ///< Trailing loops that reductions run along.
  bool scans = false;
  bool updatesInPlace = false; ///< It then has no rows.
  unsigned size = 0;           ///< Operands of its ops, which bounds its arguments and its depth.
  SmallVector<std::pair<Value, LoopMap>, 1> outputs;
};

/// One pass over the function, from the results back. An op joins the first kernel that reads it
/// if that repeats little or no work, and is also written out if anything else reads it. So a
/// residual sum, the norm after it and the norm's gain are one kernel with two outputs. Ops that do
/// not read each other share a kernel if they reduce the same rows, or are parts of one matrix.
class Fusion {
public:
  Fusion(func::FuncOp model, const Views &views);

  bool isStored(Value value) const { return stored.contains(value); }
  const FusionGroup *rootedAt(Operation *op) const { return groupOfRoot.lookup(op); }

private:
  /// One way in which a kernel reads a value.
  struct Access {
    FusionGroup *group;
    std::optional<LoopMap> map; ///< None if indices are sliced, shifted or looked up.
    unsigned copies = 1;
  };

  void classify(Operation *op);
  void place(Operation *op);
  bool tryToJoin(Operation *op, Access &access, bool isShared);
  bool fitsRows(Operation *op, FusionGroup &group, const LoopMap &map);
  void startGroup(Operation *op, ArrayRef<Access> readers);
  FusionGroup *findSibling(const FusionGroup &own, ArrayRef<Access> readers);
  bool isReadFromMemoryBy(Value value, const FusionGroup &group) const;
  bool comesAfterUpdate(Operation *op, const FusionGroup &group) const;
  bool isRepeated(Operation *op) const;
  void readOperands(Operation *op, const Access &access);

  const Views &views;
  DenseSet<Value> stored;
  /// From a value to the one whose buffer it overwrites, and from that to the kernel that does so.
  DenseMap<Value, Value> writtenInPlace;
  DenseMap<Value, FusionGroup *> updaters;
  /// No kernel reaches across a `dist.section`.
  DenseMap<Operation *, unsigned> sections;
  /// The first op that reads a value from memory, whatever the kernels do.
  DenseMap<Value, Operation *> firstMemoryUse;
  /// Views that a kernel can only load.
  DenseSet<Value> regrouped;
  /// How many of `groups` there were at the last library call or section that the pass has met.
  size_t groupsBehindCall = 0;
  /// Index arithmetic that every kernel computes for itself, and its number of ops.
  DenseMap<Value, unsigned> cheap;
  /// Reductions, and elementwise functions of them.
  DenseSet<Value> perRow;
  /// For an elementwise function of a reduction that was spread again: the dimensions it kept.
  DenseMap<Value, ArrayRef<int64_t>> keptDims;
  DenseMap<Value, SmallVector<Access, 1>> accesses;
  std::deque<FusionGroup> groups;
  DenseMap<Operation *, FusionGroup *> groupOfRoot;
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_FUSION_H
