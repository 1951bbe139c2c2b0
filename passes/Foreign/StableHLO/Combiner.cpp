#include "Combiner.h"

#include "Bits.h"

#include "kerf/Import/Reductions.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace kerf::hlo {

static void spellInto(std::string &text, Value value, Block *body) {
  constexpr size_t longest = 200;
  if (value.getParentBlock() != body || text.size() > longest) {
    text += '?';
    return;
  }
  Operation *op = value.getDefiningOp();
  if (!op) {
    text += std::to_string(cast<BlockArgument>(value).getArgNumber());
    return;
  }
  text += foreign::readEnum(op->getAttr("comparison_direction")).value_or(shortName(op));
  text += foreign::readEnum(op->getAttr("compare_type")) == "TOTALORDER" ? "!(" : "(";
  for (OpOperand &operand : op->getOpOperands()) {
    text += operand.getOperandNumber() > 0 ? "," : "";
    spellInto(text, operand.get(), body);
  }
  text += ')';
}

std::string spell(Block &body, unsigned index) {
  std::string text;
  spellInto(text, body.back().getOperand(index), &body);
  return text;
}

std::optional<Write> simpleKind(Block &body, unsigned index) {
  const std::string text = spell(body, index);
  const std::string left = std::to_string(index);
  const std::string right = std::to_string(index + body.getNumArguments() / 2);
  if (text == right)
    return Write::Replace;
  auto [name, rest] = StringRef(text).split('(');
  if (rest != left + "," + right + ")" && rest != right + "," + left + ")")
    return std::nullopt;
  const Type element = getElementTypeOrSelf(body.getArgument(index));
  if (name == "add")
    return element.isInteger(1) ? Write::Max : Write::Add;
  if (isa<ComplexType>(element))
    return std::nullopt;
  if (name == "multiply")
    return element.isInteger(1) ? Write::Min : Write::Multiply;
  if (name == "maximum" || (name == "or" && element.isInteger(1)))
    return Write::Max;
  if (name == "minimum" || (name == "and" && element.isInteger(1)))
    return Write::Min;
  return std::nullopt;
}

Tensors choose(const Tensor &condition, ArrayRef<Tensor> ifTrue, ArrayRef<Tensor> ifFalse) {
  Tensors chosen;
  for (auto [a, b] : llvm::zip(ifTrue, ifFalse))
    chosen.push_back(where(condition, a, b));
  return chosen;
}

Tensors reducePairwise(Tensors values, int64_t dim,
                       function_ref<Tensors(ArrayRef<Tensor>, ArrayRef<Tensor>)> combine) {
  while (values[0].size(dim) > 1) {
    const int64_t size = values[0].size(dim);
    auto alternate = [&](int64_t first) {
      return each(values, [&](const Tensor &x) { return slice(x, dim, first, size / 2, 2); });
    };
    const Tensors even = alternate(0), combined = combine(even, alternate(1));
    if (combined.size() != values.size() || !combined[0])
      return Tensors(values.size(), values[0].fail("its body does not return its own types"));
    for (auto [value, pairs] : llvm::zip(values, combined))
      value = concat({pairs, slice(value, dim, size / 2 * 2, size % 2)}, dim);
  }
  return each(values, [&](const Tensor &x) { return dropDims(x, dim); });
}

Combiner::Combiner(Node &n, unsigned region, int64_t count)
    : body(n.body(region, 2 * count, count)), n(n) {
  if (body && count == 1 && simpleKind(*body, 0) != Write::Replace)
    kind = simpleKind(*body, 0);
}

bool Combiner::isUnsigned(unsigned argument) const {
  return elementTypeOf(body->getArgument(argument)).isUnsignedInteger();
}

Tensors Combiner::promote(int64_t firstOperand) const {
  Tensors promoted;
  for (unsigned index : llvm::seq(body->getNumArguments() / 2)) {
    const Result<SmallVector<PartType, 2>> types = partTypesOf(body->getArgument(index).getType());
    const Tensors parts = n.parts(firstOperand + index, 1);
    if (!n.require(types.ok() && types->size() == parts.size(),
                   "its body does not take the types of its operands"))
      return {Tensor()};
    for (auto [part, type] : llvm::zip_equal(parts, *types))
      promoted.push_back(convertTo(part, n.isUnsigned(firstOperand + index), type.declared));
  }
  return promoted;
}

Tensors Combiner::operator()(ArrayRef<Tensor> left, ArrayRef<Tensor> right) const {
  return n.evaluate(*body, llvm::to_vector_of<Tensor>(llvm::concat<const Tensor>(left, right)));
}

Tensor Combiner::reduceSimply(const Tensor &x, ArrayRef<int64_t> dims) const {
  if (kind == Write::Add)
    return sum(x, dims);
  const Tensor key = orderKey(x, isUnsigned(0));
  return orderKey(kind == Write::Max ? amax(key, dims) : amin(key, dims), isUnsigned(0));
}

/// A NaN beats every number, and of equals the least index wins.
Tensors Combiner::reduceToExtremum(ArrayRef<Tensor> values, ArrayRef<int64_t> dims,
                                   bool largest) const {
  // One kernel may round a 16-bit float where another does not, and then miss its own maximum.
  const Tensor keys = values[0].isFloat() ? widen(values[0]) : orderKey(values[0], isUnsigned(0));
  const Tensor peak = (largest ? amax : amin)(keys, dims, /*keep=*/false);
  Shape kept = keys.allDims();
  llvm::erase_if(kept, [&](int64_t dim) { return llvm::is_contained(dims, dim); });
  Tensor isPeak = equal(keys, expand({peak, kept}, keys.shape()));
  if (keys.isFloat())
    isPeak = isPeak | notEqual(keys, keys);
  return {convert(orderKey(peak, isUnsigned(0)), values[0].element()),
          amin(where(isPeak, values[1], llvm::maxIntN(widthOf(values[1]))), dims)};
}

Tensors Combiner::reduce(Tensors values, ArrayRef<int64_t> dims) const {
  if (kind && kind != Write::Multiply)
    return each(values, [&](const Tensor &x) { return reduceSimply(x, dims); });

  if (values.size() == 2 && body->getNumArguments() == 4 && !values[1].isFloat() &&
      !values[1].isBool() && !isUnsigned(1))
    for (const char *beats : {"GT", "LT"}) {
      const std::string wins = llvm::formatv("or({0}(0,2),NE(0,0))", beats);
      if (spell(*body, 0) == "select(" + wins + ",0,2)" &&
          spell(*body, 1) == "select(or(" + wins + ",and(EQ(0,2),LT(1,3))),1,3)")
        return reduceToExtremum(values, dims, StringRef(beats) == "GT");
    }
  for (int64_t dim : llvm::reverse(dims))
    values = reducePairwise(values, dim, *this);
  return values;
}

Tensors Combiner::identity(ArrayRef<Tensor> initial) const {
  return each(initial, [&](const Tensor &x) {
    if (!kind || !x)
      return x;
    if (kind == Write::Add || kind == Write::Multiply)
      return fullLike(x, kind == Write::Add ? 0 : 1);
    const Tensor least = orderKey(fullLike(x, lowest(x.element())), isUnsigned(0));
    return foldSplats(kind == Write::Max ? least : reverseOrder(least));
  });
}

Tensors Combiner::finish(ArrayRef<Tensor> initial, const Tensors &values) const {
  const Tensors neutral = identity(initial);
  const bool isNeutral =
      kind && std::ranges::equal(initial, neutral, [](const Tensor &a, const Tensor &b) {
        const std::optional<Number> x = numberOf(a), y = numberOf(b);
        return x && y && x->real() == y->real() && x->integer() == y->integer();
      });
  return isNeutral ? values : (*this)(initial, values);
}

} // namespace kerf::hlo
