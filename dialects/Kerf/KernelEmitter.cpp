#include "kerf/Dialect/KernelEmitter.h"

namespace kerf {

using enum Function;

KernelEmitter::KernelEmitter(MLIRContext *context, const LayoutTable &layouts,
                             ArrayRef<int64_t> space, unsigned row)
    : b(UnknownLoc::get(context), context), layouts(layouts), space(space), row(row) {
  if (space.empty())
    this->space.push_back(1);
}

Value KernelEmitter::operand(Operation *op, unsigned operand, ArrayRef<Coordinate> index,
                             Value condition) {
  return element(op->getOperand(operand), operandIndex(op, operand, index), condition);
}

ElementIndex KernelEmitter::operandIndex(Operation *op, unsigned operand,
                                         ArrayRef<Coordinate> index) const {
  const std::optional<ShardingRule> rule = getShardingRule(op);
  if (!rule)
    return ElementIndex(index);
  const SmallVector<int64_t> rowDims = cast<KernelOpInterface>(op).getRowDims();
  int nextRowLoop = space.size() - row;
  return llvm::map_to_vector<4>(rule->tensors[operand], [&](unsigned factor) {
    if (std::optional<unsigned> dim = rule->dimOf(rule->numOperands, factor))
      return index[*dim];
    const bool isInRow = rule->factors[factor].size > 1 && llvm::any_of(rowDims, [&](int64_t dim) {
                           return rule->tensors[0][dim] == factor;
                         });
    return along(isInRow ? nextRowLoop++ : -1);
  });
}

Coordinate KernelEmitter::constant(int64_t offset) const {
  return {{SmallVector<int64_t>(space.size(), 0), offset}};
}

Coordinate KernelEmitter::dynamic(Value position) const {
  return {constant(0).linear, position, 1};
}

Coordinate KernelEmitter::along(int loop) const {
  Coordinate coordinate = constant(0);
  if (loop >= 0)
    coordinate.linear.steps[loop] = 1;
  return coordinate;
}

void KernelEmitter::addTo(Coordinate &sum, const Coordinate &term, int64_t scale) {
  // The steps of a load and of a range are never negative, but a shift may be.
  if (scale < 0)
    return addTo(sum, dynamic(b.apply(Neg, valueOf(term))), -scale);
  for (auto [step, other] : llvm::zip_equal(sum.linear.steps, term.linear.steps))
    step += other * scale;
  sum.linear.offset += term.linear.offset * scale;
  if (!term.shift || scale == 0)
    return;
  Value shift = b.apply(Mul, term.shift, scale);
  sum.shift = sum.shift ? b.apply(Add, {sum.shift, shift}) : shift;
  sum.multiple = std::gcd(sum.multiple, term.multiple * scale);
}

Value KernelEmitter::valueOf(const Coordinate &coordinate) {
  Value sum = coordinate.shift;
  for (auto [loop, step] : llvm::enumerate(coordinate.linear.steps)) {
    if (step == 0)
      continue;
    Value term = b.apply(Mul, exec::IndexOp::create(b, b.getI64Type(), int64_t(loop)), step);
    sum = sum ? b.apply(Add, {sum, term}) : term;
  }
  return sum ? b.apply(Add, sum, coordinate.linear.offset) : b.index(coordinate.linear.offset);
}

Value KernelEmitter::isWithin(const Coordinate &coordinate, int64_t low, int64_t high) {
  const auto &[steps, offset] = coordinate.linear;
  auto moves = [](int64_t step) { return step != 0; };
  if (coordinate.shift || llvm::count_if(steps, moves) != 1) {
    Value value = valueOf(coordinate);
    return b.both(b.apply(Ge, value, low), b.apply(Lt, value, high));
  }
  int64_t loop = llvm::find_if(steps, moves) - steps.begin();
  auto firstAt = [&](int64_t bound) {
    return std::clamp<int64_t>(llvm::divideCeilSigned(bound - offset, steps[loop]), 0, space[loop]);
  };
  return exec::WithinOp::create(b, b.getI1Type(), loop, firstAt(low), firstAt(high));
}

std::pair<Coordinate, Value> KernelEmitter::pieceOf(int64_t size, dist::AxesAttr axes) {
  Value number = rank();
  Coordinate first = constant(0);
  Value count = b.index(size);
  for (Axis axis : layouts.fromAttr(axes)) {
    size = pieceSize(size, axis);
    Value member = b.apply(Rem, b.apply(Div, number, layouts.mesh().rankStride(axis)), axis.size);
    addTo(first, dynamic(member), size);
    count = b.apply(Min, b.apply(Sub, {count, b.apply(Mul, member, size)}), size);
  }
  return {first, count};
}

} // namespace kerf
