#include "Labelled.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

/// Many matches may start below one chain of views and casts, so each follows only this many.
constexpr unsigned maxChain = 32;

std::string newLetters(size_t count, StringRef taken) {
  std::string letters;
  for (int code = 1; letters.size() < count; ++code)
    if (code > 255 || !taken.contains(char(code)))
      letters += char(code);
  return letters;
}

std::string lettersAmong(StringRef all, StringRef some) {
  return lettersExcept(all, lettersExcept(all, some));
}

std::string lettersExcept(StringRef all, StringRef some) {
  std::string letters = all.str();
  llvm::erase_if(letters, [&](char letter) { return some.contains(letter); });
  return letters;
}

std::string sortedLetters(std::string letters) {
  llvm::sort(letters);
  return letters;
}

Type widerType(Type first, Type second) {
  if (first != second && byteWidth(first) == byteWidth(second))
    return Float32Type::get(first.getContext());
  return byteWidth(first) >= byteWidth(second) ? first : second;
}

Labelled Labelled::of(Value value) { return {value, newLetters(rankOf(value), "")}; }

SmallVector<int64_t> Labelled::dimsOf(StringRef some) const {
  return llvm::filter_to_vector(llvm::seq(rankOf(value)),
                                [&](int64_t dim) { return some.contains(letters[dim]); });
}

static Labelled lookThrough(Labelled x, function_ref<bool(Type from, Type to)> skipsCast) {
  for (unsigned step = 0; step < maxChain; ++step) {
    std::string inner;
    if (auto broadcast = x.value.getDefiningOp<BroadcastOp>()) {
      for (int64_t dim : broadcast.getDims())
        inner += x.letters[dim];
    } else if (auto transpose = x.value.getDefiningOp<TransposeOp>()) {
      inner = x.letters;
      for (auto [letter, dim] : llvm::zip_equal(x.letters, transpose.getOrder()))
        inner[dim] = letter;
    } else if (ElementwiseOp cast = definedBy(x.value, Cast)) {
      const Type from = elementTypeOf(cast.getOperand(0)), to = elementTypeOf(cast);
      if (!isa<FloatType>(from) || !isa<FloatType>(to) || !skipsCast(from, to))
        break;
      inner = x.letters;
    } else {
      break;
    }
    x = {x.value.getDefiningOp()->getOperand(0), std::move(inner)};
  }
  return x;
}

Labelled Labelled::throughViews() const {
  return lookThrough(*this, [](Type, Type) { return false; });
}

Labelled Labelled::throughWidening() const {
  return lookThrough(*this, [](Type from, Type to) { return byteWidth(from) < byteWidth(to); });
}

Labelled Labelled::source() const {
  return lookThrough(*this, [](Type, Type) { return true; });
}

std::optional<double> Labelled::number() const { return splatValue(source().value); }

SmallVector<Labelled, 3> Labelled::operandsOf(Function function) const {
  const Labelled own = source();
  SmallVector<Labelled, 3> operands;
  if (ElementwiseOp op = definedBy(own.value, function))
    for (Value operand : op.getInputs())
      operands.push_back({operand, own.letters});
  return operands;
}

std::optional<std::pair<Labelled, double>> Labelled::withNumber(Function function) const {
  const auto operands = operandsOf(function);
  if (operands.empty())
    return std::nullopt;
  if (std::optional<double> last = operands[1].number())
    return std::pair(operands[0], *last);
  const std::optional<double> first = operands[0].number();
  if (first && llvm::is_contained({Add, Mul, Max, Min, Eq, Ne}, function))
    return std::pair(operands[1], *first);
  return std::nullopt;
}

std::optional<std::pair<Labelled, double>> Labelled::scaled() const {
  auto found = withNumber(Mul);
  if (const auto quotient = withNumber(Div))
    found = {quotient->first, 1 / quotient->second};
  return found && std::isnormal(found->second) ? found : std::nullopt;
}

std::optional<Reduced> Reduced::match(const Labelled &result, Reduction reduction) {
  Labelled own = result.source();
  auto op = own.value.getDefiningOp<ReduceOp>();
  if (!op || op.getReduction() != reduction)
    return std::nullopt;
  std::string lost = newLetters(op.getDims().size(), own.letters);
  for (auto [dim, letter] : llvm::zip_equal(op.getDims(), lost))
    own.letters.insert(dim, 1, letter);
  return Reduced{{op.getInput(), own.letters}, lost};
}

std::optional<std::string> Reduced::lettersIn(const Labelled &x, const Labelled &part) const {
  const Labelled outer = x.source(), inner = part.source();
  // A sum over a broadcast counts each element several times.
  if (outer.value != inner.value || inner.letters.size() != input.letters.size())
    return std::nullopt;
  std::string found;
  for (auto [own, other] : llvm::zip_equal(inner.letters, outer.letters)) {
    if (StringRef(letters).contains(own))
      found += other;
    else if (own != other)
      return std::nullopt;
  }
  return sortedLetters(found);
}

std::array<Labelled, 3> labelEinsum(EinsumOp op, unsigned known, StringRef letters,
                                    StringRef taken) {
  const Subscripts spec = Subscripts::parse(op.getSpec());
  const std::string rest = lettersExcept(spec.letters(), spec.tensors[known]);
  const std::string from = spec.tensors[known] + rest;
  const std::string to = letters.str() + newLetters(rest.size(), (taken + letters).str());
  std::array<Labelled, 3> tensors;
  for (auto [index, tensor] : llvm::enumerate(tensors)) {
    tensor.value = tensorOf(op, index);
    for (char letter : spec.tensors[index])
      tensor.letters += to[from.find(letter)];
  }
  return tensors;
}

Value LabelledBuilder::spread(const Labelled &x, const Labelled &like) {
  return rearrange(x.value, x.letters, like.letters, shapeOf(like.value));
}

Value LabelledBuilder::standIn(const Labelled &x, const Labelled &like) {
  return spread(convert(x, elementTypeOf(like.value)), like);
}

Labelled LabelledBuilder::combine(Function function, ArrayRef<Labelled> inputs) {
  const auto bare = llvm::map_to_vector(inputs, std::mem_fn(&Labelled::throughViews));
  const Labelled &largest = *llvm::max_element(bare, [](const Labelled &x, const Labelled &y) {
    return x.letters.size() < y.letters.size();
  });
  std::string letters = largest.letters;
  SmallVector<int64_t> shape(shapeOf(largest.value));
  for (const Labelled &input : bare)
    for (char letter : lettersExcept(input.letters, letters)) {
      // The order of the letters is that of the op where the match began.
      const size_t dim =
          llvm::find_if(letters, [&](char other) { return other > letter; }) - letters.begin();
      letters.insert(dim, 1, letter);
      shape.insert(shape.begin() + dim, input.sizeOf(letter));
    }
  const auto operands = llvm::map_to_vector(bare, [&](const Labelled &input) {
    const std::optional<double> number = splatValue(input.value);
    const Type element = elementTypeOf(input.value);
    return number && isa<FloatType>(element)
               ? splat(*number, shape, element)
               : rearrange(input.value, input.letters, letters, shape);
  });
  return {apply(function, operands), letters};
}

Labelled LabelledBuilder::combine(Function function, const Labelled &x, double number) {
  const Labelled bare = x.throughViews();
  return {apply(function, bare.value, number), bare.letters};
}

Labelled LabelledBuilder::keepWhere(const Labelled &condition, const Labelled &x,
                                    double otherwise) {
  return combine(Select, {condition, x, scalar(otherwise, elementTypeOf(x.value))});
}

Labelled LabelledBuilder::reduceOver(Reduction reduction, const Labelled &x, StringRef letters) {
  return {reduce(reduction, x.value, x.dimsOf(letters)), lettersExcept(x.letters, letters)};
}

} // namespace kerf
