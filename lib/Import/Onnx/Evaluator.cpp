#include "Evaluator.h"

#include "kerf/Dialect/Subscripts.h"
#include "kerf/Import/Numbers.h"
#include "kerf/Import/Reductions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

namespace kerf::onnx {

using nn::Number;
using enum Function;
using Operands = ArrayRef<const Elements *>;

static Number elementAt(Value tensor, const Elements &elements, ArrayRef<int64_t> index) {
  int64_t offset = 0;
  for (auto [size, place] : llvm::zip_equal(shapeOf(tensor), index))
    offset = offset * size + place;
  return elements[offset];
}

static nn::Shape pick(ArrayRef<int64_t> index, ArrayRef<int64_t> dims) {
  return nn::Shape(llvm::map_range(dims, [&](int64_t dim) { return index[dim]; }));
}

static Number gathered(GatherOp gather, Operands operands, ArrayRef<int64_t> index) {
  Subscripts spec = Subscripts::parse(gather.getSpec());
  auto placeOf = [&](char letter) { return index[spec.result().find(letter)]; };
  nn::Shape source;
  unsigned operand = 0;
  for (auto [letter, size] : llvm::zip(spec.tensors[0], shapeOf(gather.getTable()))) {
    if (spec.inResult(letter)) {
      source.push_back(placeOf(letter));
      continue;
    }
    ++operand;
    nn::Shape places(llvm::map_range(spec.tensors[operand], placeOf));
    source.push_back(elementAt(gather.getOperand(operand), *operands[operand], places).integer());
    if (source.back() < 0 || source.back() >= size)
      return 0;
  }
  return elementAt(gather.getTable(), *operands[0], source);
}

/// One element of the result of any op but a reduction.
static std::optional<Number> resultAt(Operation *op, Operands operands, nn::Shape index,
                                      int64_t offset) {
  auto read = [&](unsigned operand, ArrayRef<int64_t> source) {
    return elementAt(op->getOperand(operand), *operands[operand], source);
  };
  if (auto splat = dyn_cast<SplatOp>(op)) {
    auto integer = dyn_cast<IntegerAttr>(splat.getValue());
    return integer ? Number(integer.getInt()) : Number(splat.getNumber());
  }
  if (auto iota = dyn_cast<IotaOp>(op))
    return index[iota.getDim()];
  if (isa<ReshapeOp>(op))
    return (*operands[0])[offset];
  if (auto check = dyn_cast<CheckIndexOp>(op)) {
    int64_t place = (*operands[0])[offset].integer();
    bool fits = place >= check.getLow() && place < check.getHigh();
    return fits ? std::optional<Number>(place) : std::nullopt;
  }
  if (auto elementwise = dyn_cast<ElementwiseOp>(op)) {
    Number first = (*operands[0])[offset];
    if (elementwise.getFunction() == Select)
      return (*operands[first.integer() ? 1 : 2])[offset];
    return applyTo(elementwise.getFunction(), first, (*operands.back())[offset]);
  }
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    return read(0, pick(index, broadcast.getDims()));
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return read(0, pick(index, invertPermutationVector(transpose.getOrder())));
  if (auto slice = dyn_cast<SliceOp>(op)) {
    index[slice.getDim()] = slice.getStart() + index[slice.getDim()] * slice.getStep();
    return read(0, index);
  }
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    unsigned part = 0;
    while (index[concat.getDim()] >= shapeOf(op->getOperand(part))[concat.getDim()])
      index[concat.getDim()] -= shapeOf(op->getOperand(part++))[concat.getDim()];
    return read(part, index);
  }
  if (auto gather = dyn_cast<GatherOp>(op))
    return gathered(gather, operands, index);
  return std::nullopt;
}

static void advance(nn::Shape &index, ArrayRef<int64_t> shape) {
  for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
    if (++index[dim] < shape[dim])
      return;
    index[dim] = 0;
  }
}

static Elements reduced(ReduceOp reduce, const Elements &input) {
  Type type = elementTypeOf(reduce);
  bool isSum = reduce.getReduction() == Reduction::Sum;
  Elements result(typeOf(reduce).getNumElements(), roundTo(type, isSum ? 0 : nn::lowest(type)));
  ArrayRef<int64_t> shape = shapeOf(reduce.getInput());
  nn::Shape index(shape.size());
  for (Number element : input) {
    int64_t offset = 0;
    for (int64_t dim : llvm::seq<int64_t>(shape.size()))
      if (!llvm::is_contained(reduce.getDims(), dim))
        offset = offset * shape[dim] + index[dim];
    result[offset] = roundTo(type, *applyTo(isSum ? Add : Max, result[offset], element));
    advance(index, shape);
  }
  return result;
}

/// Of a kerf.scatter, or of a kerf.scatter_add, whose table is zeros.
static Elements scattered(Operation *op, StringRef letters, Combiner combiner, Operands operands) {
  const Subscripts spec = Subscripts::parse(letters);
  const RankedTensorType type = typeOf(op->getResult(0));
  Elements result = isa<ScatterOp>(op)
                        ? *operands.back()
                        : Elements(type.getNumElements(), nn::roundTo(type.getElementType(), 0));
  nn::Shape index(spec.tensors[0].size());
  auto placeOf = [&](char letter) { return index[spec.tensors[0].find(letter)]; };
  for (Number update : *operands[0]) {
    int64_t offset = 0;
    unsigned operand = 0;
    for (auto [letter, size] : llvm::zip_equal(spec.result(), type.getShape())) {
      operand += !spec.has(0, letter);
      const int64_t place =
          spec.has(0, letter)
              ? placeOf(letter)
              : elementAt(op->getOperand(operand), *operands[operand],
                          nn::Shape(llvm::map_range(spec.tensors[operand], placeOf)))
                    .integer();
      offset = offset < 0 || place < 0 || place >= size ? -1 : offset * size + place;
    }
    const Function meet = combiner == Combiner::Add ? Add : combiner == Combiner::Mul ? Mul : Max;
    if (offset >= 0)
      result[offset] = combiner == Combiner::Replace
                           ? update
                           : roundTo(type.getElementType(), *applyTo(meet, result[offset], update));
    advance(index, shapeOf(op->getOperand(0)));
  }
  return result;
}

/// ONNX's order is PyTorch's, in which a NaN is the greatest.
static Elements sorted(ArgsortOp argsort, const Elements &keys) {
  const int64_t dim = argsort.getDim(), length = shapeOf(argsort.getKeys())[dim];
  const int64_t count = shapeOf(argsort)[dim];
  const int64_t stride = llvm::product_of(shapeOf(argsort).drop_front(dim + 1));
  Elements result(typeOf(argsort).getNumElements(), 0);
  for (int64_t row : llvm::seq(std::ssize(keys) / length)) {
    const int64_t outer = row / stride, inner = row % stride;
    auto isLess = [&](int64_t i, int64_t j) {
      const Number a = keys[(outer * length + i) * stride + inner];
      const Number b = keys[(outer * length + j) * stride + inner];
      return !std::isnan(a.real()) && (std::isnan(b.real()) || applyTo(Lt, a, b)->integer());
    };
    auto order = llvm::to_vector(llvm::seq(length));
    llvm::sort(order, [&](int64_t i, int64_t j) {
      return isLess(i, j) == isLess(j, i) ? i < j : isLess(i, j) != argsort.getDescending();
    });
    for (int64_t place : llvm::seq(count))
      result[(outer * count + place) * stride + inner] = order[place];
  }
  return result;
}

static std::optional<Elements> interpret(Operation *op, Operands operands) {
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scattered(op, scatter.getSpec(), scatter.getCombiner(), operands);
  if (auto scatter = dyn_cast<ScatterAddOp>(op))
    return scattered(op, scatter.getSpec(), Combiner::Add, operands);
  if (auto argsort = dyn_cast<ArgsortOp>(op))
    return sorted(argsort, *operands[0]);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return reduced(reduce, *operands[0]);
  RankedTensorType type = typeOf(op->getResult(0));
  Elements result;
  nn::Shape index(type.getRank());
  for (int64_t offset : llvm::seq(type.getNumElements())) {
    std::optional<Number> element = resultAt(op, operands, index, offset);
    if (!element)
      return std::nullopt;
    result.push_back(roundTo(type.getElementType(), *element));
    advance(index, type.getShape());
  }
  return result;
}

Number elementOf(const rt::OnnxTensor &tensor, int64_t index) {
  rt::DType dtype = *rt::onnxDType(tensor.typeNumber);
  const char *source = *tensor.data + index * rt::byteWidth(dtype);
  double real = 0;
  int64_t integer = 0;
  if (rt::isFloat(dtype)) {
    rt::convert(dtype, source, 1, rt::DType::F64, &real, 1);
    return real;
  }
  rt::convert(dtype, source, 1, rt::DType::I64, &integer, 1);
  return integer;
}

/// The operands are known.
Evaluator::Entry Evaluator::compute(Value value) {
  Entry entry;
  int64_t count = typeOf(value).getNumElements();
  Operation *op = value.getDefiningOp();
  if (!op) {
    const rt::OnnxTensor *stored = arguments.lookup(value);
    if (!stored || !spend(count))
      return entry;
    entry = {Elements(), isa<FloatType>(elementTypeOf(value))};
    for (int64_t index : llvm::seq(count))
      entry.elements->push_back(roundTo(elementTypeOf(value), elementOf(*stored, index)));
    return entry;
  }
  SmallVector<const Elements *> operands;
  for (Value operand : op->getOperands()) {
    operands.push_back(&*known[operand]->elements);
    entry.readsWeights |= known[operand]->readsWeights;
  }
  const bool visitsOperand = isa<ReduceOp, ArgsortOp, ScatterOp, ScatterAddOp>(op);
  int64_t visited = visitsOperand ? std::max(count, std::ssize(*operands[0])) : count;
  int64_t effort = isa<GatherOp, ArgsortOp, ScatterOp, ScatterAddOp>(op) ? 8 : 1;
  if (spend(visited * (effort + std::ssize(operands))))
    entry.elements = interpret(op, operands);
  return entry;
}

const Evaluator::Entry &Evaluator::find(Value root) {
  // Each value on the stack comes with the number of its operands that are known.
  SmallVector<std::pair<Value, unsigned>> stack{{root, 0}};
  while (!known.contains(root)) {
    auto &[value, done] = stack.back();
    Operation *op = value.getDefiningOp();
    bool isHopeless = typeOf(value).getNumElements() > maxElements;
    if (!isHopeless && op && done < op->getNumOperands()) {
      const Entry *operand = known.lookup(op->getOperand(done));
      isHopeless = operand && !operand->elements;
      if (!operand)
        stack.emplace_back(op->getOperand(done), 0);
      else
        ++done;
      if (!isHopeless)
        continue;
    }
    const Entry &entry = entries.emplace_back(isHopeless ? Entry() : compute(value));
    known[stack.pop_back_val().first] = &entry;
  }
  return *known[root];
}

const Elements *Evaluator::evaluate(const nn::Tensor &x) {
  static const Elements none;
  if (!x || x.isEmpty())
    return x ? &none : nullptr;
  const Entry &entry = find(x.value());
  // The caller goes through the elements too.
  return entry.elements && spend(std::ssize(*entry.elements)) ? &*entry.elements : nullptr;
}

const Elements *Evaluator::literal(const nn::Tensor &x) {
  // Callers can do without, so they leave half of the work to shapes, which cannot.
  if (workLeft < maxWork / 2 && x.numElements() > 1)
    return nullptr;
  const Elements *elements = evaluate(x);
  return elements && !x.isEmpty() && find(x.value()).readsWeights ? nullptr : elements;
}

} // namespace kerf::onnx
