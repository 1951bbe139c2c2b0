#include "Conversion.h"

#include "Bits.h"
#include "Shardy/Collectives.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::hlo {

using foreign::speaksOfDevices;
using llvm::formatv;

bool isConverted(Operation *op) {
  return !shortName(op).empty() && shortName(op) != "return" && !speaksOfDevices(op) &&
         !op->hasAttr(attr::rule);
}

static bool isComplex(Type type) { return isa<ComplexType>(getElementTypeOrSelf(type)); }

static Results applyToHalves(const Operator &entry, Node &n) {
  const bool hasComplex = llvm::any_of(n.op->getOperandTypes(), isComplex) ||
                          llvm::any_of(n.op->getResultTypes(), isComplex);
  if (hasComplex && entry.complex)
    return entry.complex(n);
  if (!hasComplex || entry.halves == Halves::Together)
    return entry.real(n);
  auto of = [&](int first, int second) {
    n.halves = {first, second};
    const Results results = entry.real(n);
    return results.size() == 1 ? results[0] : n.fail("it must have one result");
  };
  if (entry.halves == Halves::Linear)
    return Complex{of(0, 0), of(1, 1)};
  if (entry.halves == Halves::Refused || n.parts(0, 2).size() != 4)
    return n.fail("it is not supported on these complex numbers",
                  "compute with the real and imaginary parts");
  const Tensors products{of(0, 0), of(1, 1), of(0, 1), of(1, 0)};
  return Complex{products[0] - products[1], products[2] + products[3]};
}

/// Computes only along the dimensions in which some operand varies, and broadcasts afterwards.
static Results applyPointwise(const Operator &entry, Node &n) {
  Shape shape;
  for (const Tensor &part : n.parts(0, n.numOperands())) {
    std::optional<Shape> joined = broadcastShapes(shape, part.shape());
    if (!joined)
      return n.fail("its operands differ in shape");
    shape = *joined;
  }
  SmallVector<std::pair<Tensor *, Core>, 3> cores;
  Shape dims;
  bool areKnown = true;
  for (Tensors &operand : n.operands)
    for (Tensor &part : operand) {
      part = stretchTo(part, shape);
      cores.emplace_back(&part, coreOf(part));
      dims.append(cores.back().second.dims);
      areKnown = areKnown && numberOf(part);
    }
  llvm::sort(dims);
  dims.erase(llvm::unique(dims), dims.end());
  if (dims.size() < shape.size()) {
    const Shape sizes(llvm::map_range(dims, [&](int64_t dim) { return shape[dim]; }));
    for (auto &[part, core] : cores) {
      for (int64_t &dim : core.dims)
        dim = llvm::find(dims, dim) - dims.begin();
      *part = expand(core, sizes);
    }
  }

  Results results = applyToHalves(entry, n);
  for (auto [result, type] : llvm::zip(results, n.results)) {
    result = roundToNarrow(result, type.declared);
    if (areKnown)
      result = foldSplats(result);
    if (dims.size() < shape.size())
      result = expand({result, dims}, shape);
  }
  return results;
}

Tensors Conversion::partsOf(Value value) {
  auto found = converted.find(value);
  return found != converted.end() ? found->second
                                  : Tensors{model.fail("it reads a value before its definition")};
}

SmallVector<PartType, 2> Conversion::typesOf(TypeRange types) {
  SmallVector<PartType, 2> all;
  for (Type type : types) {
    Result<SmallVector<PartType, 2>> parts = partTypesOf(type);
    if (parts.ok())
      all.append(*parts);
    else
      model.fail(parts.error().message, parts.error().remedy);
  }
  return all;
}

void Conversion::define(ValueRange values, ArrayRef<Tensor> parts) {
  for (Value value : values) {
    const size_t count = values.size() == 1 ? parts.size() : typesOf(value.getType()).size();
    converted[value] = Tensors(parts.take_front(count));
    parts = parts.drop_front(count);
  }
}

void Conversion::convert(Operation *op) {
  const Operator *entry = OperatorTable::find(op);
  const SmallVector<PartType, 2> types = typesOf(op->getResultTypes());
  if (!entry && shortName(op) == "custom_call")
    model.fail(
        "kerf does not have the library function " + quote(tableName(op)),
        "write it with jax.numpy or jax.lax, or compute it outside and pass it as an argument");
  else if (!entry)
    model.fail("kerf does not know this op",
               "write it with other functions of jax.numpy or jax.lax");
  Node n(op, *this, types);
  if (model.failed())
    return;

  // In a body, whole tensors stand in for the scalars that the op declares.
  bool isLifted = false;
  for (auto [value, parts] : llvm::zip_equal(op->getOperands(), n.operands))
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      isLifted |= !type.getShape().equals(parts[0].shape());
  const bool keepsRank = n.numOperands() > 0 &&
                         isa<RankedTensorType>(op->getOperand(0).getType()) &&
                         rankOf(op->getOperand(0)) == std::ssize(n.shape());

  Results results;
  if (!types.empty() && llvm::all_of(types, [](const PartType &type) { return type.isEmpty(); })) {
    for (const PartType &type : types)
      results.push_back(model.full(type.carried.getShape(), 0, type.carried.getElementType()));
  } else if (entry->isPointwise && (keepsRank || shortName(op) != "bitcast_convert")) {
    results = applyPointwise(*entry, n);
  } else if (!isLifted) {
    results = applyToHalves(*entry, n);
    for (auto [result, type] : llvm::zip(results, types))
      if (entry->halves != Halves::Linear && n.numOperands() > 0)
        result = roundToNarrow(result, type.declared);
  } else if (keepsRank &&
             llvm::is_contained({"broadcast_in_dim", "reshape", "transpose"}, shortName(op))) {
    results = n.operands[0];
  } else {
    model.fail("a body must be elementwise arithmetic on scalars",
               "give the function scalars only, with no indexing or reduction");
  }

  if (!n.require(results.size() == types.size(), "it has the wrong number of results"))
    return;
  for (auto [result, type] : llvm::zip_equal(results, types))
    if (result.element() != type.carried.getElementType() ||
        (!isLifted && !type.carried.getShape().equals(result.shape())))
      model.fail(formatv("it gives {0}, but declares {1}", result.str(), type.carried));
  define(op->getResults(), results);
}

Tensors Conversion::evaluate(Block &body, ArrayRef<Tensor> arguments) {
  const SmallVector<PartType, 2> types = typesOf(body.getArgumentTypes());
  Shape shape;
  bool fits = types.size() == arguments.size();
  for (auto [argument, type] : llvm::zip(arguments, types)) {
    fits = fits && argument.element() == type.carried.getElementType();
    shape = broadcastShapes(shape, argument.shape()).value_or(shape);
  }
  if (!fits)
    model.fail("its body does not take the types of its operands");
  else
    define(body.getArguments(), arguments);

  for (Operation &op : body.without_terminator()) {
    if (model.failed() || &op == &body.back())
      break;
    convert(&op);
    if (model.failed() && !culprit)
      culprit = &op;
  }
  Tensors results;
  for (Value value : model.failed() ? ValueRange() : ValueRange(body.back().getOperands()))
    for (const Tensor &part : partsOf(value))
      results.push_back(stretchTo(part, shape));
  results.resize(std::max<size_t>(typesOf(body.back().getOperandTypes()).size(), 1));
  return results;
}

/// For a value that another dialect defines.
void Conversion::retype(Value value) {
  const Result<SmallVector<PartType, 2>> types = partTypesOf(value.getType());
  if (!isa<RankedTensorType>(value.getType()) || !types.ok() || types->size() != 1) {
    converted[value] = {Tensor()};
    return;
  }
  retyped[value] = value.getType();
  if (elementTypeOf(value) != types->front().carried.getElementType())
    value.setType(types->front().carried);
  converted[value] = {model.wrap(value)};
}

void Conversion::keep(Operation *op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Tensors parts = partsOf(operand.get());
    // A reduction across devices may widen its operand.
    if (const unsigned index = operand.getOperandNumber();
        speaksOfDevices(op) && parts.size() == 1 && parts[0] && index < op->getNumResults())
      if (const Type from = getElementTypeOrSelf(declaredType(operand.get())),
          to = getElementTypeOrSelf(op->getResult(index));
          from != to && !isComplex(to))
        parts[0] = convertTo(parts[0], from.isUnsignedInteger(), to);
    if (parts.size() == 1 && !parts[0].isEmpty())
      operand.set(parts[0].value());
    else if (parts.size() != 1 || parts[0])
      model.fail(formatv("it cannot take a {0}", operand.get().getType()),
                 "give it only real tensors that have elements");
  }
  for (Region &region : speaksOfDevices(op) ? MutableArrayRef<Region>() : op->getRegions())
    for (Block &block : region) {
      for (Value argument : block.getArguments())
        retype(argument);
      convertBlock(block);
    }
  for (Value result : op->getResults()) {
    const Type declared = getElementTypeOrSelf(result);
    retype(result);
    if (speaksOfDevices(op) && isNarrow(declared) && converted[result][0]) {
      model.moveTo(op->getNextNode());
      converted[result] = {roundToNarrow(converted[result][0], declared)};
    }
  }
}

void Conversion::convertBlock(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (model.failed())
      return;
    model.moveTo(&op);
    if (isConverted(&op))
      convert(&op);
    else if (isa<func::ReturnOp>(op) && op.getParentOp() == function)
      convertResults();
    else
      keep(&op);
    if (model.failed() && !culprit)
      culprit = &op;
  }
}

/// Users come after what they use, so each op is unused by the time that it is reached.
static void eraseSpentOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    const bool isBuilt =
        isa_and_nonnull<KerfDialect>(op.getDialect()) || isa<arith::ConstantOp>(op);
    if (op.use_empty() && (isBuilt || isConverted(&op))) {
      op.erase();
    } else if (!speaksOfDevices(&op)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          eraseSpentOps(inner);
    }
  }
}

LogicalResult Conversion::run() {
  const unsigned numArguments = function.getNumArguments();
  const SmallVector<DictionaryAttr> attributes = convertArguments();
  convertBlock(function.front());
  if (model.failed()) {
    Error error = model.error();
    if (culprit)
      error.message =
          "cannot convert " + quote(culprit->getName().getStringRef()) + ": " + error.message;
    return emitError((culprit ? culprit : function)->getLoc(), error);
  }
  eraseSpentOps(function.front());
  return replaceArguments(numArguments, attributes);
}

} // namespace kerf::hlo
