// Decides where and when each op of a pipelined step runs.

#ifndef KERF_PASSES_LOWER_SCHEDULE_PLACEMENT_H
#define KERF_PASSES_LOWER_SCHEDULE_PLACEMENT_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"

namespace kerf {

/// A part of one rank's program.
struct Section {
  enum Kind { Prologue, InTask, Epilogue };

  int64_t rank;
  Kind kind;
  Task task = {0, Phase::Forward};

  bool operator==(const Section &) const = default;
  /// An order in which each section follows all that it reads from.
  std::tuple<Kind, int, int64_t> order() const;
};

/// One pass from the results back, which puts an op wherever its users are:
///
///  - what differs between microbatches runs once for each stage, in the first phase that needs it;
///  - what reads a sum over the microbatches or over the stages runs in the epilogue;
///  - collectives, matmuls and weights in the form that they are used in run in the prologue;
///  - the rest, such as a constant or a broadcast, is copied into each section, and fuses there.
class Placement {
public:
  /// Fails, with an error, if the model mixes its microbatches or its stages.
  static FailureOr<Placement> of(func::FuncOp model, const Schedule &schedule);

  /// Whether the microbatches' axis splits anything.
  bool splitsTime() const { return !inTime.empty(); }
  /// Where `op` has a copy. For a transfer, that is where it is received.
  ArrayRef<Section> sectionsOf(Operation *op) const;
  /// The copy of `op` that an op in `user` reads.
  Section seenFrom(Operation *op, Section user) const;
  /// Where a transfer that is received in `section` is sent.
  Section senderOf(dist::TransferOp transfer, Section section) const;
  /// Where a result of the function is read: by one rank, or by all.
  SmallVector<Section> readersOf(NamedTensor result) const;
  Section epilogueOf(int64_t stage) const { return {schedule->rankOf(stage), Section::Epilogue}; }

private:
  enum class Timing { Floats, Early, Varies, Sums, Late };

  Placement(func::FuncOp model, const Schedule &schedule, DenseMap<Value, int64_t> stages);
  Timing timingOf(Value value) const;
  LogicalResult classify(Operation *op);
  bool isHoisted(Operation *op) const;
  void findPhases();
  Section taskOf(Operation *op, int64_t stage) const;
  Section wantedBy(Operation *op, Section user) const;
  void need(Value value, Section user);

  mutable func::FuncOp model;
  const Schedule *schedule;
  LayoutTable layouts;
  DenseMap<Value, int64_t> stages;
  DenseMap<Operation *, Timing> timings;
  DenseSet<Operation *> inTime; ///< Those that differ between microbatches whatever they read.
  DenseSet<Operation *> forward, withLoss, deferred, onAllRanks;
  DenseMap<Operation *, SmallVector<Section, 1>> sections;
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_SCHEDULE_PLACEMENT_H
