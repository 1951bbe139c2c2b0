// Builds the few ops that flattening adds, in the dialect of the ops around them.

#ifndef KERF_PASSES_FOREIGN_FLOW_FLOWBUILDER_H
#define KERF_PASSES_FOREIGN_FLOW_FLOWBUILDER_H

#include "kerf/Dialect/Scope.h"

namespace kerf::foreign {

inline bool isNamed(Operation *op, StringRef name) {
  return op && op->getName().getStringRef() == name;
}

inline bool isStableHlo(Operation *op) {
  return op->getName().getDialectNamespace() == "stablehlo";
}

/// A condition is a `tensor<i1>` among StableHLO's ops, and an `i1` among upstream's. What is built
/// from a condition is in its dialect.
class FlowBuilder : public OpBuilder {
public:
  explicit FlowBuilder(MLIRContext *context)
      : OpBuilder(context), location(UnknownLoc::get(context)) {}

  /// Gives `op` the location and the scope.
  Operation *place(Operation *op) const;
  /// The op `stablehlo.NAME`.
  Operation *hlo(StringRef name, ValueRange operands, TypeRange results,
                 ArrayRef<NamedAttribute> attributes = {}, unsigned regions = 0);

  /// Each block has one op for each constant.
  Value constant(TypedAttr value, bool inStableHlo);
  /// The earlier op of this block that the constant `op` repeats, or else `op`.
  Operation *firstLike(Operation *op, Attribute value);

  Value equals(Value value, int64_t number);
  Value both(Value first, Value second);
  Value negate(Value condition);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value keepOrZero(Value condition, Value value);
  /// `condition` as an `i1`.
  Value scalar(Value condition);

  Value slice(Value whole, int64_t dim, int64_t start, int64_t size, bool inStableHlo);
  Value concat(ValueRange parts, int64_t dim, bool inStableHlo);

  Location location;
  OpScope scope;

private:
  template <typename Op, typename... Arguments>
  Value upstream(Arguments... arguments);

  DenseMap<std::tuple<Block *, StringRef, Attribute>, Operation *> constants;
};

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_FLOW_FLOWBUILDER_H
