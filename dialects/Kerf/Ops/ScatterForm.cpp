#include "ScatterForm.h"

namespace kerf {

ScatterForm::ScatterForm(Operation *op, StringRef ownSpec)
    : op(op), subscripts(Subscripts::parse(ownSpec)), factors(getShardingRule(op)->factors) {
  const std::string indexed = llvm::join(ArrayRef(subscripts.tensors).drop_front().drop_back(), "");
  auto isInUpdates = [&](char letter) { return subscripts.has(0, letter); };
  // If the rows are the table's middle, as in a cache of keys, what precedes them joins the batch.
  // That repeats the indices, but does not transpose the table.
  const StringRef table = subscripts.result();
  const StringRef leading =
      !table.empty() && isInUpdates(table.back()) && !llvm::all_of(table, isInUpdates)
          ? table.take_while(isInUpdates)
          : "";
  for (char letter : subscripts.tensors[0])
    if (!subscripts.inResult(letter))
      count += letter;
  for (char letter : table)
    (!isInUpdates(letter)                                              ? lookedUp
     : StringRef(indexed).contains(letter) || leading.contains(letter) ? batch
                                                                       : width) += letter;
}

SmallVector<int64_t> ScatterForm::shapeOf(const std::string &letters) const {
  const std::string all = subscripts.letters();
  return llvm::map_to_vector(letters, [&](char letter) { return factors[all.find(letter)].size; });
}

SmallVector<int64_t> ScatterForm::tableShape() const {
  return {sizeOf(batch), sizeOf(lookedUp), sizeOf(width)};
}

Value ScatterForm::updates(TensorBuilder &b) const {
  const std::string order = batch + count + width;
  return b.reshape(b.rearrange(op->getOperand(0), subscripts.tensors[0], order, shapeOf(order)),
                   {sizeOf(batch), sizeOf(count), sizeOf(width)});
}

Value ScatterForm::rows(TensorBuilder &b) const {
  using enum Function;
  const SmallVector<int64_t> shape = shapeOf(batch + count);
  Value row = b.integerSplat(0, shape, b.builder.getI64Type()), isInside;
  for (auto [at, bound] : llvm::enumerate(shapeOf(lookedUp))) {
    Value own =
        b.rearrange(op->getOperand(at + 1), subscripts.tensors[at + 1], batch + count, shape);
    row = at == 0 ? own : b.apply(Add, {b.apply(Mul, row, bound), own});
    Value fits = b.apply(And, {b.apply(Ge, own, 0), b.apply(Lt, own, bound)});
    isInside = isInside ? b.apply(And, {isInside, fits}) : fits;
  }
  if (lookedUp.size() > 1)
    row = b.apply(Select, {isInside, row, b.splatLike(-1, row)});
  return b.reshape(row, {sizeOf(batch), sizeOf(count)});
}

Value ScatterForm::table(TensorBuilder &b, Value own) const {
  const std::string order = batch + lookedUp + width;
  return b.reshape(b.rearrange(own, subscripts.result(), order, shapeOf(order)), tableShape());
}

Value ScatterForm::result(TensorBuilder &b, Value table) const {
  const std::string order = batch + lookedUp + width;
  return b.cast(b.rearrange(b.reshape(table, shapeOf(order)), order, subscripts.result(),
                            shapeOf(subscripts.result())),
                elementTypeOf(op->getResult(0)));
}

Value widenForCall(TensorBuilder &b, Value x) {
  const Type element = elementTypeOf(x);
  return isa<IntegerType>(element) && byteWidth(element) < 4 ? b.cast(x, b.builder.getI32Type())
                                                             : b.widen(x);
}

} // namespace kerf
