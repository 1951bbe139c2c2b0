// What a library call's exec op is built with. For a routine that takes whole row-major buffers:
//
//   void RunningMaxOp::emitCall(CallEmitter &call) {
//     Value input = call.readWhole(getInput());
//     exec::RunningMaxOp::create(call.builder, getLoc(), input, call.writeWhole(getResult()));
//   }

#ifndef KERF_DIALECT_CALLEMITTER_H
#define KERF_DIALECT_CALLEMITTER_H

#include "kerf/Dialect/Exec.h"

namespace kerf {

/// A copy of `tensor` in row-major order, which is a cast to the same type.
Value createCopy(OpBuilder &builder, Value tensor);

class CallEmitter {
public:
  /// What a call leaves for its gradient's, as attention leaves its log-sum-exp.
  struct Residual {
    Type resultView; ///< The type of the view that the call wrote its result through.
    Value buffer;
  };

  explicit CallEmitter(OpBuilder &builder) : builder(builder) {}
  virtual ~CallEmitter() = default;

  /// Where an operand or a result lies.
  virtual View viewOf(Value tensor) const = 0;
  /// The buffer of a view's `base`. Reading may first have to wait for a collective.
  virtual Value read(Value stored) = 0;
  virtual Value write(Value stored) = 0;
  /// Null unless `tensor` is, or is a view of, the `getResidualSource` of some call.
  virtual Residual *residualOf(Value tensor) = 0;
  /// A buffer that a call leaves for a gradient that does not read its result. It starts as null.
  virtual Value &keptUnder(Attribute key) = 0;

  /// An `exec.view` of a buffer.
  Value view(Value buffer, ArrayRef<int64_t> shape, ArrayRef<int64_t> steps, int64_t offset);
  /// An `exec.view` of a tensor that fills its buffer in row-major order.
  Value readWhole(Value operand);
  Value writeWhole(Value result);
  /// A buffer that is no tensor's.
  Value scratch(Location location, int64_t count, Type element);
  /// One that holds an i64 array of `shape`, or null if that has no elements.
  Value scratchIfAny(Location location, ArrayRef<int64_t> shape);

  OpBuilder &builder;
};

} // namespace kerf

#endif // KERF_DIALECT_CALLEMITTER_H
