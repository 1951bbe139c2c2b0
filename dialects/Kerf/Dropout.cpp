#include "kerf/Dialect/Dropout.h"

#include "kerf/Support/DropoutHash.h"

namespace kerf {

using enum Function;
using Hash = DropoutHash;

static Value withBits(TensorBuilder &b, Function function, Value input, uint64_t bits) {
  return b.apply(function, {input, b.integerSplat(bits, shapeOf(input), elementTypeOf(input))});
}

/// Integers are signed, so the low bits are cleared to make the division exact.
static Value shiftRight(TensorBuilder &b, Value input, int bits) {
  uint64_t unit = uint64_t(1) << bits;
  Value shifted = withBits(b, Div, withBits(b, And, input, ~(unit - 1)), unit);
  return withBits(b, And, shifted, ~uint64_t(0) >> bits);
}

static Value advanceAlong(TensorBuilder &b, Value states, int64_t dim, uint64_t step) {
  return b.apply(Add, {states, withBits(b, Mul, b.iota(shapeOf(states), dim), step)});
}

Value dropoutStates(TensorBuilder &b, Value key, uint64_t stream, ArrayRef<int64_t> shape,
                    int64_t rowLength) {
  // Each stream starts far along the sequence.
  constexpr uint64_t streamLength = uint64_t(1) << 44;
  Value states =
      withBits(b, Add, b.broadcast(key, shape, {}), stream * streamLength * Hash::increment);
  uint64_t step = Hash::increment * rowLength;
  for (int64_t dim : llvm::reverse(llvm::seq<int64_t>(shape.size()))) {
    states = advanceAlong(b, states, dim, step);
    step *= shape[dim];
  }
  return states;
}

Value statesAlongRows(TensorBuilder &b, Value rowStates) {
  return advanceAlong(b, rowStates, rankOf(rowStates) - 1, Hash::increment);
}

static Value uniformBits(TensorBuilder &b, Value states) {
  auto mix = [&](Value bits, int shift, uint64_t factor) {
    return withBits(b, Mul, b.apply(Xor, {bits, shiftRight(b, bits, shift)}), factor);
  };
  Value mixed =
      mix(mix(states, Hash::firstShift, Hash::firstFactor), Hash::secondShift, Hash::secondFactor);
  return shiftRight(b, mixed, 64 - Hash::uniformBits);
}

Value uniformAt(TensorBuilder &b, Value key, Value counters) {
  Value states = b.apply(
      Add, {b.broadcast(key, shapeOf(counters), {}), withBits(b, Mul, counters, Hash::increment)});
  Value steps = b.cast(b.apply(Or, uniformBits(b, states), 1), b.builder.getF32Type());
  return b.apply(Mul, steps, std::ldexp(1, -Hash::uniformBits));
}

Value dropByStates(TensorBuilder &b, Value input, Value states, double rate) {
  Value isKept = b.apply(Ge, uniformBits(b, states), Hash::forRate(rate).threshold);
  Value scaled = b.apply(Mul, input, Hash::scaleFor(rate));
  return b.apply(Select, {isKept, scaled, b.splatLike(0, scaled)});
}

} // namespace kerf
