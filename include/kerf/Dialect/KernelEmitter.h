// What a primitive's scalar code is written with.
//
// A kernel is built by asking for each output's element at the current point of its loops. An op
// answers by asking for its operands' elements, until a stored value answers with a load. So ops
// fuse without knowing of each other. For `y = x * x`:
//
//   Value SquareOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
//     Value x = k.operand(*this, 0, index, condition);
//     return k.b.apply(Function::Mul, {x, x});
//   }
//
// An element has the type `ScalarBuilder::computeType`, which is f32 for the 16-bit floats.

#ifndef KERF_DIALECT_KERNELEMITTER_H
#define KERF_DIALECT_KERNELEMITTER_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/ScalarBuilder.h"

namespace kerf {

/// An index along one dimension: linear in the loops, plus a part that is known only at run time.
struct Coordinate {
  Strides linear;
  Value shift;
  int64_t multiple = 0; ///< Divides `shift`.

  bool operator==(const Coordinate &) const = default;
};
using ElementIndex = SmallVector<Coordinate, 4>;

class KernelEmitter {
public:
  virtual ~KernelEmitter() = default;

  /// The element of `tensor` at `index`. Where `condition` is false, the index may be outside the
  /// tensor, and the element must not be used. A null condition is true.
  virtual Value element(Value tensor, ArrayRef<Coordinate> index, Value condition) = 0;
  /// The element of an operand of `op` at `operandIndex`.
  Value operand(Operation *op, unsigned operand, ArrayRef<Coordinate> index, Value condition);
  /// The operand's index that belongs to the result's `index`, by the op's sharding rule. Each of
  /// the op's row dimensions runs along the kernel's row, and any other that the result lacks is 0.
  /// Without a rule, it is `index`.
  ElementIndex operandIndex(Operation *op, unsigned operand, ArrayRef<Coordinate> index) const;

  /// What the buffer of `tensor` holds at `index` before this kernel writes it.
  virtual Value previous(Value tensor, ArrayRef<Coordinate> index, Value condition) = 0;
  /// Fails the run if `element`, which is one of operand 0 of `op`, is outside [low, high).
  virtual void checkRange(Operation *op, Value element, int64_t low, int64_t high,
                          Value condition) = 0;

  /// The coordinate that is always `offset`.
  Coordinate constant(int64_t offset) const;
  /// The coordinate that an i64 gives at run time.
  Coordinate dynamic(Value position) const;
  /// sum += term * scale.
  void addTo(Coordinate &sum, const Coordinate &term, int64_t scale);
  /// The coordinate as an i64.
  Value valueOf(const Coordinate &coordinate);
  /// Whether the coordinate is in [low, high), as an i1.
  Value isWithin(const Coordinate &coordinate, int64_t low, int64_t high);
  /// This rank's piece of `size` indices: the first of them, and how many are not padding.
  std::pair<Coordinate, Value> pieceOf(int64_t size, dist::AxesAttr axes);

  ScalarBuilder b;
  const LayoutTable &layouts;

protected:
  /// The kernel has a loop for each size of `space`, and the last `row` of them are its row.
  KernelEmitter(MLIRContext *context, const LayoutTable &layouts, ArrayRef<int64_t> space,
                unsigned row);

  /// The rank's number, as an i64.
  virtual Value rank() = 0;
  /// The index of loop number `loop`, or 0 for -1.
  Coordinate along(int loop) const;

  SmallVector<int64_t> space;
  unsigned row;
};

} // namespace kerf

#endif // KERF_DIALECT_KERNELEMITTER_H
