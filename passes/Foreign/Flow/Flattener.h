// Copies a function into one flat block, by following it as a run would. Calls are entered, loops
// are repeated, and what is known before the run is computed on the way.
//
// The source is only read. Each copy has fixed sizes, since its operands have.

#ifndef KERF_PASSES_FOREIGN_FLOW_FLATTENER_H
#define KERF_PASSES_FOREIGN_FLOW_FLATTENER_H

#include "FlowBuilder.h"
#include "KnownValues.h"
#include "Speculation.h"
#include "Stacks.h"

#include "kerf/Dialect/Scope.h"

#include "mlir/IR/IRMapping.h"

namespace kerf::foreign {

using Values = SmallVector<Value>;

class Flattener {
public:
  explicit Flattener(func::FuncOp model);

  /// After a failure, the model is as it was.
  LogicalResult run();

private:
  /// One entry into a function.
  struct Frame {
    IRMapping values;
    /// Of the call. The function's own scopes lie within it.
    OpScope scope;
    Location location;
  };

  // Flattener.cpp
  /// Copies the ops of `region`, and gives what its terminator returns.
  FailureOr<Values> follow(Region &region, ValueRange arguments, Frame &frame);
  FailureOr<Values> visit(Operation *op, Values operands, Frame &frame);
  FailureOr<Values> call(FlatSymbolRefAttr callee, ValueRange operands);
  FailureOr<Values> copy(Operation *op, ValueRange operands, Frame &frame);
  LogicalResult copyRegion(Region &from, Region &to, Frame &frame);
  /// What stands for the results of the copy `op`, which may be erased.
  Values simplify(Operation *op);
  /// Has the builder make ops that stand for `op`.
  void standFor(Operation *op, const Frame &frame);
  /// The ops that one pass through `region` visits at least, or a number past the limit.
  int64_t leastOps(Region &region, int64_t level = 0);
  LogicalResult fail(const Error &error) const;
  LogicalResult failForSize() const;

  // Loops.cpp
  FailureOr<Values> unrollWhile(Operation *op, Values carried, Frame &frame);
  FailureOr<Values> unrollFor(Operation *op, const Values &operands, Frame &frame);
  std::optional<double> predictTrips(Operation *loop, const Frame &frame) const;
  LogicalResult checkTrips(double trips, Region &body);

  // Branches.cpp
  FailureOr<Values> branch(Operation *op, Value selector, Frame &frame);

  func::FuncOp model;
  SymbolTable functions;
  FlowBuilder builder;
  KnownValues known;
  Stacks stacks;
  Speculation speculation;

  llvm::SetVector<Operation *> callers;
  DenseMap<Region *, int64_t> sizes;
  DenseMap<std::pair<Attribute, Attribute>, OpScope> nestedScopes;
  int64_t visited = 0, depth = 0;
};

/// Whether `op` is a loop or a branch that `Flattener` knows.
bool isLoop(Operation *op);
bool isBranch(Operation *op);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_FLATTENER_H
