// Scalar code in a nest of loops, evaluated for all the iterations at once.
//
// Each scalar becomes a tensor over just the loops that it varies along. In the body of a matrix
// product, `a` is over "ac" and `b` is over "cb", which is what lets their product be an einsum.

#ifndef KERF_PASSES_UPSTREAM_LOOPSPACE_H
#define KERF_PASSES_UPSTREAM_LOOPSPACE_H

#include "Raising.h"

namespace kerf {

/// A scalar's value in every iteration.
struct Field {
  Value tensor;
  std::string letters; ///< The loop of each dimension. The first loop is 'a'.

  explicit operator bool() const { return bool(tensor); }
};

class LoopSpace {
public:
  static constexpr size_t maxLoops = 26;
  static char letterOf(unsigned loop) { return char('a' + loop); }

  /// `tensors` stands for the values that are defined outside the loops.
  LoopSpace(TensorBuilder &b, ArrayRef<int64_t> sizes, const IRMapping &tensors)
      : b(b), sizes(sizes), tensors(tensors) {}

  std::string letters() const;
  SmallVector<int64_t> shape(StringRef letters) const;
  /// `field` over `letters`, which hold all of its own.
  Value spread(const Field &field, StringRef letters);

  Field index(unsigned loop);
  /// The element of `tensor` that `map` gives each iteration.
  Field read(Value tensor, AffineMap map);
  /// One iteration of one loop, which the result lacks.
  Field at(Field field, char letter, int64_t position);
  Field apply(Function function, ArrayRef<Field> inputs);
  /// An op of scalar code, on `inputs` in the place of its scalar operands.
  Result<Field> apply(Operation *op, ArrayRef<Field> inputs);

  void bind(Value scalar, const Field &field) { fields[scalar] = field; }
  /// Null for a value of `body` that is not known yet.
  Field lookup(Value scalar, Block &body) const;
  /// Binds the result of each op of `body` whose operands are known.
  Status evaluate(Block &body);
  /// `result`, which is over `letters`, after the checks of the assertions that were evaluated.
  Value guard(Value result, StringRef letters);

  TensorBuilder &b;
  DenseMap<Value, Field> fields;

private:
  Field evaluate(AffineExpr expression, ArrayRef<Field> dims, ArrayRef<Field> symbols);
  /// Each dimension of `table` has an index, or else a letter in `kept`.
  Field lookUp(Value table, std::string kept, ArrayRef<Field> indices);

  Status check(Operation *assertion, const Field &condition);

  SmallVector<Field, 0> checks;
  SmallVector<int64_t> sizes;
  const IRMapping &tensors;
};

/// The elements that a linalg op reads from `tensor` in the place of `input`. Null unless it slides
/// windows over that.
Field readWindows(Operation *op, OpOperand &input, Value tensor);
/// The sum of `product` over the reduced loops of a linalg op. Null unless that is a convolution.
Field raiseConvolution(Operation *op, Operation *product, const IRMapping &tensors);

/// `index`, which fails the run if it is not below `size`.
Value checkedIndex(TensorBuilder &b, Value index, int64_t size);

} // namespace kerf

#endif // KERF_PASSES_UPSTREAM_LOOPSPACE_H
