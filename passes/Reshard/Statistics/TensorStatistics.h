// Builds the numbers that describe tensors, and joins them into one vector that every rank has.

#ifndef KERF_PASSES_RESHARD_STATISTICS_TENSORSTATISTICS_H
#define KERF_PASSES_RESHARD_STATISTICS_TENSORSTATISTICS_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

#include <map>

namespace kerf {

/// The figures are plain reductions of whole tensors, so the partitioner completes them over the
/// ranks and the microbatches, and masks the padding. Each is computed right after its tensor.
class TensorStatistics {
public:
  /// A statistic, until `finish` has given it its place.
  using Id = int64_t;

  /// `stages` is `findStages`'s.
  TensorStatistics(func::FuncOp model, DenseMap<Value, int64_t> stages);

  /// In the order of `rt::WatchedTensor::slots`.
  ArrayRef<Id> describe(Value tensor);
  Id countNans(Value tensor);

  /// The vector, of f64s. There must be a statistic.
  Value finish();
  int64_t slotOf(Id id) const { return slots[id]; }

private:
  /// Sums that are pending on the same axes, at the same time, share one collective.
  using Group = std::tuple<int64_t /*stage*/, bool /*isForward*/, Reduction, Axes>;

  TensorBuilder after(Value tensor);
  /// Gives a value of the tensor's shape the tensor's layout.
  Value like(Value tensor, Value value);
  Id add(TensorBuilder &b, Value tensor, Reduction reduction, Value elements);

  func::FuncOp model;
  LayoutTable layouts;
  OpBuilder builder;
  DenseMap<Value, int64_t> stages;
  DenseSet<Value> forward;
  DenseMap<Value, SmallVector<Id, 6>> described;
  std::map<Group, std::vector<std::pair<Id, Value>>> groups;
  std::vector<int64_t> slots;
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_STATISTICS_TENSORSTATISTICS_H
