#include "IndexAnalysis.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

/// Keeps every product of two known numbers within 64 bits.
constexpr double maxMagnitude = 1 << 30;
constexpr unsigned maxBounds = 16;

std::pair<double, double> rangeOf(const Strides &linear, ArrayRef<int64_t> shape) {
  double least = linear.offset, greatest = linear.offset;
  for (auto [step, size] : llvm::zip_equal(linear.steps, shape))
    (step < 0 ? least : greatest) += double(step) * double(size - 1);
  return {least, greatest};
}

static Strides constantOf(Value like, int64_t number) {
  return {SmallVector<int64_t>(rankOf(like), 0), number};
}

/// `a * x + b * y + c`
static Strides combine(int64_t a, Strides x, int64_t b, const Strides &y, int64_t c = 0) {
  for (auto [step, other] : llvm::zip_equal(x.steps, y.steps))
    step = a * step + b * other;
  x.offset = a * x.offset + b * y.offset + c;
  return x;
}

/// Whether the type of `value` holds every value of `linear` exactly.
static bool isExact(const Strides &linear, Value value) {
  auto [least, greatest] = rangeOf(linear, shapeOf(value));
  Type element = elementTypeOf(value);
  if (element.isInteger(1))
    return least == greatest && (least == 0 || least == 1);
  auto real = dyn_cast<FloatType>(element);
  int bits = real ? real.getFPMantissaWidth() : element.getIntOrFloatBitWidth() - 1;
  return std::max(-least, greatest) < std::min(std::ldexp(1.0, bits), maxMagnitude);
}

const Strides *IndexAnalysis::linear(Value value) const {
  auto found = linears.find(value);
  return found == linears.end() ? nullptr : &found->second;
}

std::optional<int64_t> IndexAnalysis::constant(Value value) const {
  const Strides *known = linear(value);
  if (!known || *known != constantOf(value, known->offset))
    return std::nullopt;
  return known->offset;
}

Conjunction IndexAnalysis::conjunction(Value value) const {
  if (constant(value) == 1)
    return {{}, /*isComplete=*/true};
  return conjunctions.lookup(value);
}

/// The bounds that together say `x (function) y`. `ne` is not a conjunction.
static Conjunction compare(Function function, const Strides &x, const Strides &y) {
  Conjunction result{{}, /*isComplete=*/true};
  if (function == Ge || function == Gt || function == Eq)
    result.bounds.push_back(combine(1, x, -1, y, function == Gt ? -1 : 0));
  if (function == Le || function == Lt || function == Eq)
    result.bounds.push_back(combine(-1, x, 1, y, function == Lt ? -1 : 0));
  return result;
}

/// Drops the bounds that always hold. Returns the conjunction's value if it is now a constant.
static std::optional<bool> decide(Conjunction &conjunction, ArrayRef<int64_t> shape) {
  for (const Strides &bound : conjunction.bounds)
    if (rangeOf(bound, shape).second < 0)
      return false;
  llvm::erase_if(conjunction.bounds,
                 [&](const Strides &bound) { return rangeOf(bound, shape).first >= 0; });
  if (conjunction.isComplete && conjunction.bounds.empty())
    return true;
  return std::nullopt;
}

std::optional<Strides> IndexAnalysis::inferElementwise(ElementwiseOp op) const {
  Function function = op.getFunction();
  Value first = op.getInputs().front(), last = op.getInputs().back();
  if (function == Select) {
    std::optional<int64_t> condition = constant(first);
    const Strides *chosen = condition ? linear(op.getOperand(*condition ? 1 : 2)) : nullptr;
    return chosen ? std::optional(*chosen) : std::nullopt;
  }
  const Strides *x = linear(first), *y = linear(last);
  if (!x || !y)
    return std::nullopt;
  bool givesBoolean = elementTypeOf(op).isInteger(1);
  switch (function) {
  case Neg:
    return combine(-1, *x, 0, *x);
  case Add:
  case Sub:
    return combine(1, *x, function == Add ? 1 : -1, *y);
  case Mul:
    if (!constant(first) && !constant(last))
      return std::nullopt;
    return constant(first) ? combine(0, *x, x->offset, *y) : combine(y->offset, *x, 0, *y);
  case Max:
  case Min: {
    auto [least, greatest] = rangeOf(combine(1, *x, -1, *y), shapeOf(op));
    if (givesBoolean || (least < 0 && greatest > 0))
      return std::nullopt;
    return (least >= 0) == (function == Max) ? *x : *y;
  }
  case Not:
    return givesBoolean ? std::optional(constantOf(op, 1 - x->offset)) : std::nullopt;
  case Or:
    return givesBoolean ? std::optional(constantOf(op, x->offset | y->offset)) : std::nullopt;
  case Cast:
    if (!givesBoolean)
      return *x;
    [[fallthrough]];
  case Ne: {
    Conjunction equal = compare(Eq, *x, function == Ne ? *y : constantOf(op, 0));
    std::optional<bool> known = decide(equal, shapeOf(op));
    return known ? std::optional(constantOf(op, !*known)) : std::nullopt;
  }
  default:
    return std::nullopt;
  }
}

/// Pieces of one line are that line: [-1] then [0, 1, 2] is `index - 1`.
std::optional<Strides> IndexAnalysis::inferConcat(ConcatOp op) const {
  if (!llvm::all_of(op.getInputs(), [&](Value input) { return linear(input); }))
    return std::nullopt;
  int64_t dim = op.getDim();
  Strides whole = *linear(op.getOperand(0));
  if (shapeOf(op.getOperand(0))[dim] == 1 && op.getNumOperands() > 1)
    whole.steps[dim] = linear(op.getOperand(1))->offset - whole.offset;
  if (!isExact(whole, op))
    return std::nullopt;
  Strides expected = whole;
  for (Value input : op.getInputs()) {
    int64_t size = shapeOf(input)[dim];
    expected.steps[dim] = size == 1 ? 0 : whole.steps[dim];
    if (*linear(input) != expected)
      return std::nullopt;
    expected.offset += size * whole.steps[dim];
  }
  return whole;
}

std::optional<Strides> IndexAnalysis::inferGather(GatherOp op) const {
  const Strides *table = linear(op.getTable());
  if (!table)
    return std::nullopt;
  Subscripts spec = Subscripts::parse(op.getSpec());
  Strides result = constantOf(op, table->offset);
  unsigned operand = 0;
  for (auto [letter, step, size] :
       llvm::zip_equal(spec.tensors[0], table->steps, shapeOf(op.getTable()))) {
    if (spec.inResult(letter)) {
      result.steps[spec.result().find(letter)] += step;
      continue;
    }
    Value indices = op.getOperand(++operand);
    const Strides *index = linear(indices);
    if (!index)
      return std::nullopt;
    if (auto [least, greatest] = rangeOf(*index, shapeOf(indices)); least < 0 || greatest >= size)
      return std::nullopt;
    result.offset += step * index->offset;
    for (auto [own, indexStep] : llvm::zip_equal(spec.tensors[operand], index->steps))
      result.steps[spec.result().find(own)] += step * indexStep;
  }
  return result;
}

/// A table of integers that count, as `numpy.arange` leaves one. The first that does not ends it.
static std::optional<Strides> inferTable(arith::ConstantOp op) {
  const auto table = dyn_cast<DenseIntElementsAttr>(op.getValue());
  if (!table || rankOf(op) != 1 || table.size() < 2 || table.getElementType().isInteger(1))
    return std::nullopt;
  auto at = [&](int64_t index) { return (*(table.begin() + index)).signedRoundToDouble(); };
  const double step = at(1) - at(0);
  for (int64_t index : llvm::seq(table.size()))
    if (std::abs(at(index)) >= maxMagnitude || at(index) != at(0) + step * double(index))
      return std::nullopt;
  return Strides{{int64_t(step)}, int64_t(at(0))};
}

std::optional<Strides> IndexAnalysis::inferLinear(Operation *op) const {
  Value result = op->getResult(0);
  if (std::optional<double> number = splatValue(result)) {
    if (std::abs(*number) < maxMagnitude && *number == std::trunc(*number))
      return constantOf(result, int64_t(*number));
    return std::nullopt;
  }
  if (auto iota = dyn_cast<IotaOp>(op)) {
    Strides index = constantOf(result, 0);
    index.steps[iota.getDim()] = shapeOf(result)[iota.getDim()] > 1;
    return index;
  }
  if (auto elementwise = dyn_cast<ElementwiseOp>(op))
    return inferElementwise(elementwise);
  if (auto concat = dyn_cast<ConcatOp>(op))
    return inferConcat(concat);
  if (auto gather = dyn_cast<GatherOp>(op))
    return inferGather(gather);
  if (auto table = dyn_cast<arith::ConstantOp>(op))
    return inferTable(table);

  const Strides *input = op->getNumOperands() == 1 ? linear(op->getOperand(0)) : nullptr;
  if (!input)
    return std::nullopt;
  if (isView(op))
    return stridesThrough(op, *input);
  if (auto reduce = dyn_cast<ReduceOp>(op);
      reduce && reduce.getReduction() == Reduction::Max && constant(reduce.getInput()))
    return constantOf(result, input->offset);
  if (auto scan = dyn_cast<ScanOp>(op); scan && constant(scan.getInput())) {
    Strides sums = *input;
    sums.steps[scan.getDim()] = shapeOf(result)[scan.getDim()] > 1 ? input->offset : 0;
    return sums;
  }
  if (auto check = dyn_cast<CheckIndexOp>(op)) {
    auto [least, greatest] = rangeOf(*input, shapeOf(result));
    if (least >= check.getLow() && greatest < check.getHigh())
      return *input;
  }
  return std::nullopt;
}

Conjunction IndexAnalysis::inferConjunction(Operation *op) const {
  if (isView(op)) {
    Conjunction result = conjunction(op->getOperand(0));
    for (Strides &bound : result.bounds) {
      std::optional<Strides> moved = stridesThrough(op, bound);
      if (!moved)
        return {};
      bound = *moved;
    }
    return result;
  }
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  if (!elementwise)
    return {};
  Function function = elementwise.getFunction();
  Value first = elementwise.getInputs().front(), last = elementwise.getInputs().back();
  if (function == And) {
    Conjunction result = conjunction(first), other = conjunction(last);
    for (const Strides &bound : other.bounds)
      if (!llvm::is_contained(result.bounds, bound))
        result.bounds.push_back(bound);
    result.isComplete &= other.isComplete;
    return result;
  }
  if (Conjunction input = conjunction(first);
      function == Not && input.isComplete && input.bounds.size() == 1)
    return compare(Lt, input.bounds[0], constantOf(first, 0));
  if (llvm::is_contained({Eq, Lt, Le, Gt, Ge}, function) && linear(first) && linear(last))
    return compare(function, *linear(first), *linear(last));
  return {};
}

void IndexAnalysis::visit(Operation *op) {
  if (op->getNumResults() != 1)
    return;
  Value result = op->getResult(0);
  std::optional<Strides> found = inferLinear(op);
  if (!found && elementTypeOf(result).isInteger(1)) {
    Conjunction terms = inferConjunction(op);
    if (std::optional<bool> known = decide(terms, shapeOf(result)))
      found = constantOf(result, *known);
    else if (!terms.bounds.empty() && terms.bounds.size() <= maxBounds)
      conjunctions[result] = std::move(terms);
  }
  if (found && isExact(*found, result))
    linears[result] = std::move(*found);
}

} // namespace kerf
