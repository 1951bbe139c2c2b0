// Gives each rank the rows that its windows read, from the ranks that hold them.

#ifndef KERF_PASSES_LOCALIZE_HALOS_H
#define KERF_PASSES_LOCALIZE_HALOS_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The factor of a window, which has `size` indices, as `axes` split it.
class SplitWindow {
public:
  SplitWindow(const LayoutTable &layouts, ArrayRef<Axis> axes, int64_t size, Reach reach);

  /// The size of the operand, with its halo, on every rank.
  int64_t haloSize() const;
  /// Builds that operand from `shard`, whose dimension `dim` is a piece of `whole` indices.
  Value exchange(TensorBuilder &b, Value shard, int64_t dim, int64_t whole, StringAttr why) const;

  /// An op that folds starts at a multiple of the stride, so that its padding is the same on every
  /// rank. It then computes up to this many rows before the rank's own.
  int64_t surplus() const { return mostSurplus; }
  Value dropSurplus(TensorBuilder &b, Value result, int64_t dim) const;

private:
  struct Range {
    int64_t begin = 0, end = 0;
    bool isEmpty() const { return begin >= end; }
  };

  SmallVector<Range> piecesOf(int64_t count) const;
  /// The index of the operand that is row 0 for the member with this piece of the factor.
  int64_t startFor(Range piece) const;
  /// The indices of the operand that the piece depends on. They may lie outside the operand.
  Range neededFor(Range piece) const;
  /// A tensor of `count` copies of this rank's entry.
  Value ofMember(TensorBuilder &b, ArrayRef<int64_t> entries, int64_t count) const;

  const LayoutTable &layouts;
  Axes axes;
  int64_t size;
  Reach reach;
  SmallVector<Range> pieces;
  int64_t mostSurplus = 0;
};

} // namespace kerf

#endif // KERF_PASSES_LOCALIZE_HALOS_H
