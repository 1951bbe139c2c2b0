#include "kerf/Dialect/TensorBuilder.h"

#include "kerf/Dialect/Subscripts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

/// The type that `spec` gives to the result of `operands`.
static Type resultType(StringRef spec, ValueRange operands) {
  Subscripts subscripts = Subscripts::parse(spec);
  SmallVector<int64_t> shape(subscripts.result().size());
  for (auto [letters, operand] : llvm::zip(subscripts.tensors, operands))
    for (auto [letter, size] : llvm::zip_equal(letters, shapeOf(operand)))
      if (subscripts.inResult(letter))
        shape[subscripts.result().find(letter)] = size;
  return typeOf(operands[0]).clone(shape);
}

Value TensorBuilder::splat(double number, ArrayRef<int64_t> shape, Type element) {
  if (element.isInteger(1))
    return integerSplat(number != 0, shape, element);
  if (isa<IntegerType>(element)) {
    APSInt integer(64, /*isUnsigned=*/false);
    bool isExact = false;
    APFloat(number).convertToInteger(integer, APFloat::rmTowardZero, &isExact);
    return integerSplat(integer.getExtValue(), shape, element);
  }
  return SplatOp::create(builder, location, RankedTensorType::get(shape, element),
                         builder.getF64FloatAttr(number));
}

Value TensorBuilder::integerSplat(int64_t number, ArrayRef<int64_t> shape, Type element) {
  if (isa<FloatType>(element))
    return splat(number, shape, element);
  return SplatOp::create(builder, location, RankedTensorType::get(shape, element),
                         builder.getI64IntegerAttr(element.isInteger(1) ? number != 0 : number));
}

Value TensorBuilder::splatLike(double number, Value like) {
  return splat(number, shapeOf(like), elementTypeOf(like));
}

Value TensorBuilder::iota(ArrayRef<int64_t> shape, int64_t dim) {
  return IotaOp::create(builder, location, RankedTensorType::get(shape, builder.getI64Type()), dim);
}

Value TensorBuilder::apply(Function function, ValueRange inputs) {
  RankedTensorType type = typeOf(inputs.back());
  if (isComparison(function))
    type = type.clone(builder.getI1Type());
  return builder.createOrFold<ElementwiseOp>(location, type, function, inputs);
}

Value TensorBuilder::apply(Function function, Value input, double number) {
  return apply(function, {input, splatLike(number, input)});
}

Value TensorBuilder::cast(Value input, Type element) {
  return builder.createOrFold<ElementwiseOp>(location, typeOf(input).clone(element), Function::Cast,
                                             input);
}

Value TensorBuilder::bitcast(Value input, Type element) {
  return builder.createOrFold<ElementwiseOp>(location, typeOf(input).clone(element),
                                             Function::Bitcast, input);
}

Value TensorBuilder::widen(Value input) {
  return elementTypeOf(input).getIntOrFloatBitWidth() < 32 ? cast(input, builder.getF32Type())
                                                           : input;
}

Value TensorBuilder::einsum(StringRef spec, Value lhs, Value rhs) {
  return EinsumOp::create(builder, location, resultType(spec, {lhs, rhs}), spec, lhs, rhs);
}

Value TensorBuilder::gather(StringRef spec, Value table, ValueRange indices) {
  SmallVector<Value> operands{table};
  llvm::append_range(operands, indices);
  return GatherOp::create(builder, location, resultType(spec, operands), spec, table, indices);
}

Value TensorBuilder::takeAlong(Value table, int64_t dim, Value indices) {
  constexpr StringLiteral alphabet = "bsijklmnopqrIJKLMNOPacdefghtuwxyzABCDEFGHQRSTUVWXYZ";
  std::string letters = alphabet.take_front(rankOf(table)).str(), looked = letters;
  looked[dim] = 'v';
  return gather(looked + "," + letters + "->" + letters, table, indices);
}

Value TensorBuilder::scatter(Combiner combiner, StringRef spec, Value updates, ValueRange indices,
                             Value table) {
  return ScatterOp::create(builder, location, table.getType(), combiner, spec, updates, indices,
                           table);
}

Value TensorBuilder::scatterAdd(StringRef spec, Value updates, ValueRange indices,
                                ArrayRef<int64_t> shape) {
  return ScatterAddOp::create(builder, location, typeOf(updates).clone(shape), spec, updates,
                              indices);
}

Value TensorBuilder::argsort(Value keys, int64_t dim, int64_t count, bool descending,
                             bool totalOrder) {
  SmallVector<int64_t> shape(shapeOf(keys));
  shape[dim] = count;
  return ArgsortOp::create(builder, location, RankedTensorType::get(shape, builder.getI64Type()),
                           keys, dim, descending, totalOrder);
}

Value TensorBuilder::reduce(Reduction reduction, Value input, ArrayRef<int64_t> dims) {
  SmallVector<int64_t> shape;
  for (auto [dim, size] : llvm::enumerate(shapeOf(input)))
    if (!llvm::is_contained(dims, dim))
      shape.push_back(size);
  return builder.createOrFold<ReduceOp>(location, typeOf(input).clone(shape), reduction, input,
                                        dims);
}

Value TensorBuilder::broadcast(Value input, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims) {
  return builder.createOrFold<BroadcastOp>(location, typeOf(input).clone(shape), input, dims);
}

Value TensorBuilder::unreduce(Value input, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims) {
  auto kept = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  llvm::erase_if(kept, [&](int64_t dim) { return llvm::is_contained(dims, dim); });
  return broadcast(input, shape, kept);
}

Value TensorBuilder::transpose(Value input, ArrayRef<int64_t> order) {
  Type type = typeOf(input).clone(applyPermutation(shapeOf(input), order));
  return builder.createOrFold<TransposeOp>(location, type, input, order);
}

Value TensorBuilder::rearrange(Value input, StringRef from, StringRef to, ArrayRef<int64_t> shape) {
  SmallVector<int64_t> order, dims;
  for (auto [dim, letter] : llvm::enumerate(to))
    if (from.contains(letter)) {
      order.push_back(from.find(letter));
      dims.push_back(dim);
    }
  return broadcast(transpose(input, order), shape, dims);
}

Value TensorBuilder::reshape(Value input, ArrayRef<int64_t> shape) {
  return builder.createOrFold<ReshapeOp>(location, typeOf(input).clone(shape), input);
}

Value TensorBuilder::slice(Value input, int64_t dim, int64_t start, int64_t count, int64_t step) {
  SmallVector<int64_t> shape(shapeOf(input));
  shape[dim] = count;
  return builder.createOrFold<SliceOp>(location, typeOf(input).clone(shape), input, dim, start,
                                       step);
}

Value TensorBuilder::concat(ValueRange inputs, int64_t dim) {
  SmallVector<int64_t> shape(shapeOf(inputs[0]));
  for (Value input : inputs.drop_front())
    shape[dim] += shapeOf(input)[dim];
  return builder.createOrFold<ConcatOp>(location, typeOf(inputs[0]).clone(shape), inputs, dim);
}

Value TensorBuilder::resize(Value input, int64_t dim, int64_t size) {
  SmallVector<int64_t> shape(shapeOf(input));
  if (size <= shape[dim])
    return slice(input, dim, 0, size);
  shape[dim] = size - shape[dim];
  return concat({input, splat(0, shape, elementTypeOf(input))}, dim);
}

} // namespace kerf
