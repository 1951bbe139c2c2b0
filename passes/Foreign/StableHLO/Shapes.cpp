// The ops that make tensors or move their elements by fixed amounts.

#include "Bits.h"
#include "Node.h"

#include "kerf/Import/Indexing.h"

#include "mlir/IR/DialectResourceBlobManager.h"

namespace kerf::hlo {

static Tensor literal(ModelBuilder &model, DenseElementsAttr contents, Type element) {
  const ArrayRef<int64_t> shape = contents.getType().getShape();
  if (contents.isSplat() && isa<FloatType>(element))
    return model.full(shape, contents.getSplatValue<APFloat>().convertToDouble(), element);
  if (contents.isSplat())
    return model.full(shape, contents.getSplatValue<APInt>().getSExtValue(), element);
  return model.emit(shape, element, [&](TensorBuilder &ops) -> Value {
    return arith::ConstantOp::create(ops.builder, ops.location, contents);
  });
}

/// The elements as the type that carries them.
static DenseElementsAttr carried(DenseElementsAttr contents, Type element) {
  const Type declared = contents.getElementType();
  if (!isNarrow(declared))
    return contents.bitcast(element);
  if (isa<FloatType>(declared))
    return contents.mapValues(element, [](const APFloat &number) {
      return APFloat(number.convertToFloat()).bitcastToAPInt();
    });
  return contents.mapValues(element, [&](const APInt &number) {
    return declared.isUnsignedInteger() ? number.zext(8) : number.sext(8);
  });
}

static Results constant(Node &n) {
  const auto value = n.op->getAttrOfType<ElementsAttr>("value");
  if (!value || n.op->getNumResults() != 1 || value.getType() != n.op->getResult(0).getType())
    return n.fail("the attribute 'value' must hold the result's elements");
  auto contents = dyn_cast<DenseElementsAttr>(value);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    bool isSplat = false;
    if (!n.element().isInteger(1) && !resource.getData().empty() &&
        DenseElementsAttr::isValidRawBuffer(resource.getType(), resource.getData(), isSplat))
      contents = DenseElementsAttr::getFromRawBuffer(resource.getType(), resource.getData());
  }
  if (!contents)
    return n.fail("the file does not hold its elements",
                  "print the module with its large constants, or pass them as arguments");
  if (n.results.size() == 1)
    return literal(n.model, carried(contents, n.element()), n.element());

  SmallVector<APFloat> halves[2];
  for (const std::complex<APFloat> &number : contents.getValues<std::complex<APFloat>>()) {
    halves[0].push_back(number.real());
    halves[1].push_back(number.imag());
    if (contents.isSplat())
      break;
  }
  auto half = [&](int which) {
    return literal(n.model, DenseElementsAttr::get(n.results[0].carried, halves[which]),
                   n.element());
  };
  return Complex{half(0), half(1)};
}

static Results iota(Node &n) {
  const int64_t dim = n.dim("iota_dimension", n.shape().size());
  if (n.model.failed())
    return {};
  const int64_t size = n.shape()[dim];
  const Tensor line =
      size == 1 ? n.model.full({}, 0, n.element())
                : roundToNarrow(convert(n.model.arange(size), n.element()), n.results[0].declared);
  const Tensor places = expand({line, Shape(line.rank(), dim)}, n.shape());
  return n.results.size() == 1 ? Results(places) : Complex{places, fullLike(places, 0)};
}

static Tensor transposed(Node &n) {
  const Tensor x = n.operand(0);
  const Shape order = n.integers("permutation", x.rank());
  if (!n.checkDims("permutation", order, x.rank()))
    return {};
  Shape places(order.size()), shape;
  for (auto [place, dim] : llvm::enumerate(order)) {
    places[dim] = place;
    shape.push_back(x.size(dim));
  }
  return expand({x, places}, shape);
}

static Tensor sliced(Node &n) {
  Tensor x = n.operand(0);
  const Shape starts = n.integers("start_indices", x.rank());
  const Shape ends = n.integers("limit_indices", x.rank());
  const Shape steps = n.integers("strides", x.rank(), 1);
  for (auto [dim, start, end, step] : llvm::enumerate(starts, ends, steps))
    if (n.require(step > 0 && start <= end && end <= x.size(dim),
                  "a slice lies outside the operand"))
      x = sliceOf(x, dim, start, llvm::divideCeilSigned(end - start, step), step);
  return x;
}

static Tensor padded(Node &n) {
  Tensor x = n.operand(0);
  const Shape lows = n.integers("edge_padding_low", x.rank());
  const Shape highs = n.integers("edge_padding_high", x.rank());
  const Shape gaps = n.integers("interior_padding", x.rank(), 0);
  for (auto [dim, low, high, gap] : llvm::enumerate(lows, highs, gaps))
    if (n.require(gap >= 0 && n.operand(1).rank() == 0, "it must pad with 0 or more scalars"))
      x = padWith(x, n.operand(1), dim, low, high, gap);
  return x;
}

static Tensor concatenated(Node &n) {
  Tensors parts;
  for (int64_t index : llvm::seq(n.numOperands()))
    parts.push_back(n.operand(index));
  return concat(parts, n.dim("dimension", n.operand(0).rank()));
}

static Tensor reversed(Node &n) {
  Tensor x = n.operand(0);
  const Shape dims = n.integers("dimensions");
  for (int64_t dim : n.checkDims("dimensions", dims, x.rank()) ? dims : Shape())
    x = x.size(dim) == 1 ? x : flip(x, dim);
  return x;
}

static Results member(Node &n) {
  const auto tuple =
      n.numOperands() == 1 ? dyn_cast<TupleType>(n.op->getOperand(0).getType()) : nullptr;
  const int64_t index = n.integer("index");
  if (!tuple || index < 0 || index >= std::ssize(tuple.getTypes()))
    return n.fail("its operand is not a tuple with that member");
  ArrayRef<Tensor> parts = n.operands[0];
  for (Type earlier : tuple.getTypes().take_front(index))
    parts = parts.drop_front(partTypesOf(earlier)->size());
  return Tensors(parts.take_front(partTypesOf(tuple.getType(index))->size()));
}

/// JAX puts one before what it recomputes, which would otherwise be merged with the original.
static Results barrier(Node &n) {
  Tensors parts = n.parts(0, n.numOperands());
  for (Tensor &part : parts)
    if (part.isFloat() && coreOf(part).tensor.rank() > 0)
      part = n.model.emit(part.shape(), part.element(), [&](TensorBuilder &ops) -> Value {
        return FenceOp::create(ops.builder, ops.location, part.value());
      });
  return parts;
}

void addShapeOperators(OperatorTable &table) {
  table.add("constant chlo.constant", constant, Halves::Together);
  table.add("iota dynamic_iota", iota, Halves::Together);
  table.add(
      "get_dimension_size",
      [](Node &n) {
        const Tensor x = n.complex(0).real;
        return n.model.full({}, x.size(n.dim("dimension", x.rank())), n.element());
      },
      Halves::Together);

  table.add(
      "broadcast_in_dim dynamic_broadcast_in_dim",
      [](Node &n) { return expand({n.operand(0), n.integers("broadcast_dimensions")}, n.shape()); },
      Halves::Linear);
  table.add(
      "broadcast", [](Node &n) { return stretchTo(n.operand(0), n.shape()); }, Halves::Linear);
  table.add(
      "reshape dynamic_reshape", [](Node &n) { return reshapeTo(n.operand(0), n.shape()); },
      Halves::Linear);
  table.add("transpose", transposed, Halves::Linear);
  table.add("slice", sliced, Halves::Linear);
  table.add("pad", padded, Halves::Linear);
  table.add("concatenate", concatenated, Halves::Linear);
  table.add("reverse", reversed, Halves::Linear);

  table.add(
      "tuple after_all create_token @annotate_device_placement @LayoutConstraint",
      [](Node &n) { return n.parts(0, n.numOperands()); }, Halves::Together);
  table.add("get_tuple_element", member, Halves::Together);
  table.add("optimization_barrier", barrier, Halves::Together);
}

} // namespace kerf::hlo
