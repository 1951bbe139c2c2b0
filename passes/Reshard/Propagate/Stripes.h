// Deals a split dimension out in short runs, like cards, so that each rank has early and late
// positions alike. For 8 positions on 2 ranks, in runs of 1:
//
//   0 1 2 3 | 4 5 6 7   =>   0 2 4 6 | 1 3 5 7
//
// It is one all-to-all between views. A rank's share is first padded with zeros to whole rounds.

#ifndef KERF_PASSES_RESHARD_PROPAGATE_STRIPES_H
#define KERF_PASSES_RESHARD_PROPAGATE_STRIPES_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// Builds ops after propagation, and so gives each its layout.
class PlacingBuilder : public TensorBuilder {
public:
  PlacingBuilder(OpBuilder &builder, Location location, const LayoutTable &layouts,
                 const DenseSet<Value> &constants)
      : TensorBuilder(builder, location), layouts(layouts), constants(constants) {}

  /// `made`, which has been built from `source`, with its layout. It may be `source` itself.
  Value place(Value made, Value source, const Layout &layout) const;
  /// `value` in `layout`. An activation gets a constraint on either side of the move, so that its
  /// gradient makes the same move back, and both have a cause.
  Value move(Value value, const Layout &layout, SeedKind why = SeedKind::Heads);
  /// Replaces `count` dimensions from `dim` on, of which only the first is split, with others.
  Value regroup(Value value, int64_t dim, size_t count, ArrayRef<int64_t> sizes);
  /// Extends `dim` to `size` with zeros, or cuts it. If its axes pad the shorter of the two lengths
  /// to the longer, nothing is sent.
  Value fit(Value value, int64_t dim, int64_t size);

  const LayoutTable &layouts;

private:
  const DenseSet<Value> &constants;
};

class Stripes {
public:
  /// `axis` divides `length`. A dimension that is dealt has that axis alone, or is whole.
  Stripes(int64_t length, Axis axis);

  Value deal(PlacingBuilder &b, Value value, int64_t dim) const;
  Value collect(PlacingBuilder &b, Value dealt, int64_t dim) const;

  /// Under a causal mask, the work of the busiest rank over the mean.
  double imbalance() const { return 1 + double((axis.size - 1) * run) / double(length); }
  /// The positions after dealing, with their padding.
  int64_t paddedLength() const { return axis.size * rounds * axis.size * run; }

private:
  int64_t length;
  Axis axis;
  int64_t share; ///< A rank's positions before dealing.
  int64_t run, rounds;
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_PROPAGATE_STRIPES_H
