#include "Entries.h"

#include "Formula.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

static int64_t same(int64_t index) { return index; }

static Value withoutReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  return value;
}

static Value withoutCasts(Value value) {
  while (auto cast = definedBy(value, Cast)) {
    if (byteWidth(elementTypeOf(value)) < 4)
      break;
    value = cast.getInputs()[0];
  }
  return value;
}

/// What `value` repeats, if that has just these of its dimensions.
static Value repeated(Value value, ArrayRef<int64_t> dims) {
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  return broadcast && broadcast.getDims() == dims ? broadcast.getInput() : Value();
}

/// Whether the spec picks whole rows by a list of indices. `picked` has those rows.
static bool picksRows(StringRef index, StringRef table, StringRef picked) {
  return index.size() == 1 && !table.empty() && !picked.contains(table[0]) &&
         picked == (index + table.drop_front()).str();
}

/// `table[index]`, for a list of indices.
static GatherOp rowLookup(Value value) {
  auto gather = value.getDefiningOp<GatherOp>();
  if (!gather || gather->getNumOperands() != 2)
    return {};
  const Subscripts spec = Subscripts::parse(gather.getSpec());
  return picksRows(spec.tensors[1], spec.tensors[0], spec.result()) ? gather : GatherOp();
}

bool isTopOf(Value ids, int64_t experts) {
  auto best = ids.getDefiningOp<ArgsortOp>();
  return best && shapeOf(best.getKeys())[best.getDim()] <= experts;
}

Value Entries::onlyLeafIf(Value value, int64_t range, function_ref<int64_t(int64_t)> wanted) const {
  auto isKnown = [&](Value leaf) { return leaf == rowIds; };
  const Formula formula(value, withoutReshapes, isKnown);
  return formula.agreesWith(wanted, range) ? formula.leaves()[0] : Value();
}

bool Entries::isOrder(Value index, int64_t divisor) const {
  return order && onlyLeafIf(index, count, [&](int64_t at) { return at / divisor; }) ==
                      Value(ArgsortOp(order));
}

bool Entries::isInverseOrder(Value index) const {
  Value inverse = onlyLeafIf(index, count, same);
  if (!inverse || typeOf(inverse).getShape() != ArrayRef(count))
    return false;
  if (auto sort = inverse.getDefiningOp<ArgsortOp>())
    return !sort.getDescending() && isOrder(sort.getKeys());
  auto scatter = inverse.getDefiningOp<ScatterOp>();
  return scatter && scatter.getCombiner() == Combiner::Replace &&
         scatter.getIndices().size() == 1 && shapeOf(scatter.getUpdates()) == ArrayRef(count) &&
         scatter.getUpdates().getDefiningOp<IotaOp>() && isOrder(scatter.getIndices()[0]);
}

/// Whether `index` is each row's expert.
bool Entries::namesExperts(Value index) {
  Value leaf = onlyLeafIf(index, experts, same);
  if (rowIds)
    return leaf == rowIds;
  if (GatherOp sorted = leaf ? rowLookup(leaf) : nullptr) {
    Value places = onlyLeafIf(sorted->getOperand(1), count, same);
    if (auto sort = places ? places.getDefiningOp<ArgsortOp>() : nullptr;
        sort && !sort.getDescending() && shapeOf(sort.getKeys()) == ArrayRef(count) &&
        sort.getKeys() == sorted->getOperand(0)) {
      order = sort;
      ids = withoutReshapes(sort.getKeys());
      rowIds = leaf;
      return elementTypeOf(ids).isInteger(64);
    }
  }
  // The formula was tried only on the experts' numbers.
  ids = rowIds = leaf && isTopOf(leaf, experts) ? leaf : withoutReshapes(index);
  return true;
}

bool Entries::isNeverTrue(Value condition) const {
  Value each = repeated(condition, 0);
  return each && rowIds && onlyLeafIf(each, experts, [](int64_t) { return 0; }) == rowIds;
}

Value Entries::bare(Value rows) const {
  while (Operation *op = rows.getDefiningOp()) {
    if (isa<ReshapeOp>(op) || definedBy(rows, Cast)) {
      Value input = op->getOperand(0);
      if (!isa<FloatType>(elementTypeOf(input)) || !isa<FloatType>(elementTypeOf(rows)) ||
          rankOf(input) == 0 || shapeOf(input)[0] != count)
        break;
      roundings.insert(elementTypeOf(rows));
      rows = input;
    } else if (definedBy(rows, Select) && isNeverTrue(op->getOperand(0))) {
      rows = op->getOperand(2);
    } else {
      break;
    }
  }
  return rows;
}

bool Entries::roundsBelow(Type element) const {
  return llvm::any_of(roundings, [&](Type type) {
    return type != element && byteWidth(type) <= byteWidth(element);
  });
}

/// Whether `isMember`[row, expert] is `ends[expert - 1] <= row < ends[expert]`.
bool Entries::marksRuns(Value isMember) {
  auto bound = [](Value test, Function function) -> Value {
    ElementwiseOp compare = definedBy(test, function);
    Value rows = compare ? repeated(compare.getInputs()[0], 0) : Value();
    auto iota = rows ? withoutReshapes(rows).getDefiningOp<IotaOp>() : nullptr;
    Value each = iota && shapeOf(iota)[iota.getDim()] == shapeOf(rows)[0]
                     ? repeated(compare.getInputs()[1], 1)
                     : Value();
    return each ? withoutCasts(each) : each;
  };
  ElementwiseOp both = definedBy(isMember, And);
  Value starts = both ? bound(both.getInputs()[0], Ge) : Value();
  Value ends = both ? bound(both.getInputs()[1], Lt) : Value();
  auto shifted = starts && ends ? starts.getDefiningOp<ConcatOp>() : nullptr;
  if (!shifted || shifted.getInputs().size() != 2 || splatValue(shifted.getInputs()[0]) != 0)
    return false;
  auto earlier = shifted.getInputs()[1].getDefiningOp<SliceOp>();
  auto running = ends.getDefiningOp<ScanOp>();
  if (!earlier || !running || withoutCasts(earlier.getInput()) != ends || earlier.getStart() != 0 ||
      earlier.getStep() != 1 || shapeOf(earlier)[0] != experts - 1)
    return false;
  auto counts = withoutCasts(running.getInput()).getDefiningOp<ScatterAddOp>();
  if (!counts || splatValue(counts.getUpdates()) != 1 || counts.getIndices().size() != 1 ||
      shapeOf(counts.getUpdates()) != ArrayRef(count) ||
      shapeOf(counts.getIndices()[0]) != ArrayRef(count) || !namesExperts(counts.getIndices()[0]))
    return false;
  const Formula bin(counts.getIndices()[0], withoutReshapes,
                    [&](Value leaf) { return leaf == rowIds; });
  const double ofVoid = bin.at(double(experts));
  skipsVoid = ofVoid < 0 || ofVoid >= double(experts);
  return bool(order);
}

/// The stack of which each row is that row's expert's part, or null.
Value Entries::lookedUpByExpert(Value rows) {
  GatherOp gather = rowLookup(bare(rows));
  if (!gather || (rowIds && shapeOf(gather->getOperand(0))[0] != experts))
    return {};
  experts = shapeOf(gather->getOperand(0))[0];
  return namesExperts(gather->getOperand(1)) ? gather->getOperand(0) : Value();
}

std::optional<WrittenLayer> Entries::matchProduct(EinsumOp product) {
  const Subscripts spec = Subscripts::parse(product.getSpec());
  const std::string &result = spec.tensors[2];
  for (unsigned side : {0, 1}) {
    const std::string &stack = spec.tensors[side], &own = spec.tensors[1 - side];
    Value weight = product->getOperand(side), input = product->getOperand(1 - side);
    if (stack.size() != 3 || own.size() < 2 || result.size() < 2 || own[0] != result[0] ||
        spec.inResult(stack[1]) == spec.inResult(stack[2]))
      continue;
    const bool transposed = spec.inResult(stack[2]);
    const unsigned in = transposed ? 1 : 2;
    const int64_t columns = shapeOf(weight)[in];
    if (!spec.has(1 - side, stack[in]) || spec.has(1 - side, stack[3 - in]) ||
        typeOf(product).getNumElements() / count != shapeOf(weight)[3 - in])
      continue;
    // Either each row has its expert's matrix, or each matrix has its own rows and zeros.
    if (stack[0] == result[0]) {
      if (typeOf(input).getNumElements() / count == columns && rankOf(bare(weight)) == 3 &&
          shapeOf(bare(weight)) == shapeOf(weight))
        if (Value own = lookedUpByExpert(weight))
          return WrittenLayer{input, own, {}, transposed, product};
      continue;
    }
    ElementwiseOp masked = definedBy(input, Select);
    if (!masked || own != std::string{result[0], stack[0], stack[in]} || spec.inResult(stack[0]) ||
        splatValue(masked.getInputs()[2]) != 0 || (rowIds && shapeOf(weight)[0] != experts))
      continue;
    experts = shapeOf(weight)[0];
    Value isMember = repeated(masked.getInputs()[0], {0, 1}),
          rows = repeated(masked.getInputs()[1], {0, 2});
    if (isMember && rows && marksRuns(isMember))
      return WrittenLayer{rows, weight, {}, transposed, product};
  }
  return std::nullopt;
}

std::optional<WrittenLayer> Entries::matchLayer(Value rows) {
  rows = bare(rows);
  if (auto product = rows.getDefiningOp<EinsumOp>())
    return matchProduct(product);
  // A mask comes before the layer that shows what the ids are.
  if (ElementwiseOp mask = definedBy(rows, Select); mask && !rowIds) {
    std::optional<WrittenLayer> layer = definedBy(bare(mask.getInputs()[2]), Select)
                                            ? std::nullopt
                                            : matchLayer(mask.getInputs()[2]);
    return layer && isNeverTrue(mask.getInputs()[0]) ? layer : std::nullopt;
  }
  if (ElementwiseOp sum = definedBy(rows, Add))
    for (unsigned side : {0, 1})
      if (auto product = bare(sum.getInputs()[side]).getDefiningOp<EinsumOp>())
        if (std::optional<WrittenLayer> layer = matchProduct(product))
          if (Value bias = lookedUpByExpert(sum.getInputs()[1 - side]); bias && rankOf(bias) == 2) {
            layer->bias = bias;
            return layer;
          }
  return std::nullopt;
}

std::optional<Entries::Source> Entries::sourceOf(Value rows) const {
  rows = bare(rows);
  if (order) {
    GatherOp gather = rowLookup(rows);
    const int64_t length = gather ? shapeOf(gather->getOperand(0))[0] : 0;
    if (!gather || count % length != 0 || !isOrder(gather->getOperand(1), count / length))
      return std::nullopt;
    return Source{gather->getOperand(0), count / length};
  }
  Value copies = withoutReshapes(rows);
  if (Value tokens = rankOf(copies) == 3 ? repeated(copies, {0, 2}) : Value();
      tokens && shapeOf(copies)[0] * shapeOf(copies)[1] == count)
    return Source{tokens, shapeOf(copies)[1]};
  return Source{rows, 1};
}

Value Entries::findSum(Value rows, int64_t choices) const {
  const int64_t width = typeOf(rows).getNumElements() / count;
  for (bool isSorted = bool(order); isSorted || choices > 1;) {
    if (!rows.hasOneUse() || rows.user_begin()->getNumResults() != 1)
      return {};
    Operation *user = *rows.user_begin();
    Value next = user->getResult(0);
    if (!isa<FloatType>(elementTypeOf(next)))
      return {};
    roundings.insert(elementTypeOf(next));
    const bool isByRow = shapeOf(rows)[0] == count;
    if (auto scatter = dyn_cast<ScatterAddOp>(user); scatter && isSorted && isByRow) {
      const Subscripts spec = Subscripts::parse(scatter.getSpec());
      return spec.tensors.size() == 3 &&
                     picksRows(spec.tensors[1], spec.result(), spec.tensors[0]) &&
                     shapeOf(next)[0] == count / choices &&
                     isOrder(scatter.getIndices()[0], choices)
                 ? next
                 : Value();
    }
    if (auto sum = dyn_cast<ReduceOp>(user); sum && !isSorted)
      return sum.getReduction() == Reduction::Sum && rankOf(rows) >= 2 &&
                     sum.getDims() == ArrayRef(rankOf(rows) - 2) &&
                     shapeOf(rows).take_back(2) == ArrayRef{choices, width}
                 ? next
                 : Value();
    if (isSorted && isByRow && rowLookup(next) && isInverseOrder(user->getOperand(1)))
      isSorted = false;
    else if (!isa<ReshapeOp>(user) && !definedBy(next, Cast) && bare(next) != bare(rows))
      return {};
    rows = next;
  }
  return rows;
}

} // namespace kerf
