// Afterwards, a cross-entropy reads its logits for a maximum, a sum and one element of each row,
// and stores neither their log-softmax nor a one-hot tensor. Logits that are split by class stay
// split, as they do under kerf's own loss.
//
//   sum(one_hot(label) * y)          =>   y[label]
//   (x - max - log(sum))[label]      =>   x[label] - max - log(sum)
//   scatter_add(g at label)          =>   select(class == label, g, 0)

#include "Labelled.h"
#include "RaisingPass.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {
#define GEN_PASS_DEF_RAISECROSSENTROPYPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

namespace {

/// Takes the element at `label` from each row along the letter `classes`.
class Picker {
public:
  Picker(LabelledBuilder &b, Labelled label, char classes)
      : b(b), label(std::move(label)), classes(classes) {}

  /// Whether `y` is another tensor plus or minus one number for each row.
  bool isShifted(const Labelled &y) const {
    for (Function function : {Add, Sub})
      if (llvm::any_of(y.operandsOf(function), [&](const Labelled &x) { return isPerRow(x); }))
        return true;
    return false;
  }

  /// As for a gather, a label that is no class gives zero.
  Labelled pick(const Labelled &y) {
    label = b.convert(label.throughViews(), b.builder.getI64Type());
    Labelled found = pickInside(y, maxDepth);
    if (found.value.getDefiningOp<GatherOp>() && !isPerRow(y))
      return found;
    const Labelled isClass =
        b.combine(And, {b.combine(Ge, label, 0), b.combine(Lt, label, double(y.sizeOf(classes)))});
    return b.keepWhere(isClass, found, 0);
  }

private:
  static constexpr unsigned maxDepth = 8;

  bool isPerRow(const Labelled &x) const { return x.number() || !x.source().has(classes); }

  Labelled pickInside(const Labelled &y, unsigned depth) {
    const Type element = elementTypeOf(y.value);
    if (std::optional<double> number = y.number())
      return b.scalar(*number, element);
    if (const Labelled own = y.throughViews(); !own.has(classes))
      return own;
    const Labelled own = y.source();
    auto op = own.value.getDefiningOp<ElementwiseOp>();
    if (depth == 0 || !op || (op.getFunction() != Neg && !isShifted(own)))
      return gather(y.throughWidening(), element);
    const auto operands = llvm::map_to_vector(op.getInputs(), [&](Value operand) {
      return pickInside({operand, own.letters}, depth - 1);
    });
    return b.convert(b.combine(op.getFunction(), operands), element);
  }

  Labelled gather(const Labelled &table, Type element) {
    const std::string rows = lettersExcept(table.letters, StringRef(&classes, 1));
    const std::string result = rows + lettersExcept(label.letters, rows), all = result + classes;
    Subscripts spec{{table.letters, label.letters, result}}, names{{""}};
    while (names.result().size() < all.size())
      names.result() += *names.unusedLetter();
    for (std::string &letters : spec.tensors)
      for (char &letter : letters)
        letter = names.result()[all.find(letter)];
    return b.convert({b.gather(spec.str(), table.value, label.value), result}, element);
  }

  LabelledBuilder &b;
  Labelled label;
  char classes;
};

} // namespace

/// A gather's spec needs a letter of the alphabet for each dimension.
constexpr int64_t maxRank = 48;

static bool countsAlong(const Labelled &index, char letter) {
  Labelled own = index.throughViews();
  if (const auto cast = own.operandsOf(Cast);
      !cast.empty() && byteWidth(elementTypeOf(own.value)) >= 4)
    own = cast[0].throughViews();
  auto iota = own.value.getDefiningOp<IotaOp>();
  return iota && own.letters[iota.getDim()] == letter;
}

/// The label of the boolean `class == label`.
static Labelled matchOneHot(const Labelled &isLabel, char classes) {
  const auto sides = isLabel.operandsOf(Eq);
  for (auto [side, index] : llvm::enumerate(sides))
    if (isa<IntegerType>(elementTypeOf(index.value)) && countsAlong(index, classes) &&
        !sides[1 - side].throughViews().has(classes))
      return sides[1 - side];
  return {};
}

/// The label and the y of `one_hot(label) * y`, or of `select(class == label, y, 0)`.
static std::pair<Labelled, Labelled> matchChosen(const Labelled &terms, char classes) {
  if (const auto choice = terms.operandsOf(Select); !choice.empty() && choice[2].number() == 0)
    return {matchOneHot(choice[0], classes), choice[1]};
  const auto factors = terms.operandsOf(Mul);
  for (auto [side, factor] : llvm::enumerate(factors)) {
    Labelled hot = factor;
    // PyTorch's one-hot is made of integers first.
    for (unsigned casts = 0; casts < 2 && !hot.operandsOf(Cast).empty(); ++casts)
      hot = hot.operandsOf(Cast)[0];
    if (Labelled label = matchOneHot(hot, classes))
      return {label, factors[1 - side]};
  }
  return {};
}

static Value raiseSum(LabelledBuilder &b, ReduceOp op) {
  if (op.getReduction() != Reduction::Sum || !isa<FloatType>(elementTypeOf(op)) ||
      rankOf(op.getInput()) > maxRank)
    return {};
  const Labelled input = Labelled::of(op.getInput());
  const auto negated = input.operandsOf(Neg);
  for (int64_t dim : op.getDims()) {
    const char classes = input.letters[dim];
    const auto [label, y] = matchChosen(negated.empty() ? input : negated[0], classes);
    if (!label)
      continue;
    Labelled picked = b.convert(Picker(b, label, classes).pick(y), elementTypeOf(op));
    if (!negated.empty())
      picked = b.combine(Neg, picked);
    SmallVector<int64_t> shape(shapeOf(input.value));
    shape.erase(shape.begin() + dim);
    const std::string rows = lettersExcept(input.letters, StringRef(&classes, 1));
    std::string summed;
    for (int64_t other : op.getDims())
      summed += input.letters[other];
    picked = {b.rearrange(picked.value, picked.letters, rows, shape), rows};
    return b.reduceOver(Reduction::Sum, picked, summed).value;
  }
  return {};
}

static Value raiseLookup(LabelledBuilder &b, GatherOp op) {
  if (op.getIndices().size() != 1 || !isa<FloatType>(elementTypeOf(op)))
    return {};
  const Subscripts spec = Subscripts::parse(op.getSpec());
  const Labelled table{op.getTable(), spec.tensors[0]};
  if (!table.hasAll(spec.result()) || rankOf(table.value) > maxRank)
    return {};
  Picker picker(b, {op.getIndices()[0], spec.tensors[1]},
                lettersExcept(table.letters, spec.result())[0]);
  return picker.isShifted(table) ? b.spread(picker.pick(table), {op, spec.result()}) : Value();
}

/// The gradient of a lookup in each row has one element there, so a kernel can compute any other.
template <typename Op>
static Value raiseLookupGradient(LabelledBuilder &b, Op op) {
  if (op.getIndices().size() != 1)
    return {};
  const Subscripts spec = Subscripts::parse(op.getSpec());
  const Labelled result{op, spec.result()};
  auto perRow = [&](Value value, StringRef letters) {
    const std::string kept = lettersAmong(letters, result.letters);
    const auto shape =
        llvm::map_to_vector(kept, [&](char letter) { return result.sizeOf(letter); });
    return typeOf(value).getNumElements() == llvm::product_of(shape, int64_t(1))
               ? Labelled{b.reshape(value, shape), kept}
               : Labelled();
  };
  const Labelled updates = perRow(op.getUpdates(), spec.tensors[0]);
  if (!updates)
    return {};
  const Labelled label =
      b.convert(perRow(op.getIndices()[0], spec.tensors[1]), b.builder.getI64Type());
  const std::string classes = lettersExcept(result.letters, spec.tensors[0]);
  const Value index = b.spread({b.iota(result.sizeOf(classes[0]), 0), classes}, result);
  return b.apply(Select, {b.apply(Eq, {index, b.spread(label, result)}), b.spread(updates, result),
                          b.splatLike(0, op)});
}

namespace {

struct RaiseCrossEntropy : RaisingPass<impl::RaiseCrossEntropyPassBase<RaiseCrossEntropy>> {
  bool raise(func::FuncOp model) override {
    bool changed = false;
    for (Operation &op : model.front()) {
      OpBuilder builder(&op);
      LabelledBuilder b(builder, op.getLoc());
      const Value raised =
          TypeSwitch<Operation *, Value>(&op)
              .Case([&](ReduceOp sum) { return raiseSum(b, sum); })
              .Case([&](GatherOp lookup) { return raiseLookup(b, lookup); })
              .Case([&](ScatterAddOp sums) { return raiseLookupGradient(b, sums); })
              .Case([&](ScatterOp sums) {
                return sums.getCombiner() == Combiner::Add && splatValue(sums.getTable()) == 0
                           ? raiseLookupGradient(b, sums)
                           : Value();
              })
              .Default(Value());
      if (raised)
        op.getResult(0).replaceAllUsesWith(raised);
      changed |= bool(raised);
    }
    return changed;
  }
};

} // namespace
} // namespace kerf
