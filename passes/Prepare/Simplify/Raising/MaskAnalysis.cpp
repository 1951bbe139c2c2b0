#include "MaskAnalysis.h"

#include "../Folding.h"

#include "kerf/Dialect/Model.h"

namespace kerf {

using enum Function;

constexpr unsigned maxDepth = 128, maxTerms = 16;

bool hides(double number, Type element) { return number <= std::max(-0x1p24, lowestOf(element)); }

TensorBuilder MaskAnalysis::after(Value value) {
  builder.setInsertionPointAfterValue(value);
  return {builder, value.getLoc()};
}

Value MaskAnalysis::literal(Value condition, bool wanted) {
  if (wanted)
    return condition;
  if (!negations.contains(condition))
    negations[condition] = after(condition).apply(Not, condition);
  return negations.at(condition);
}

Value MaskAnalysis::through(Operation *view, Value condition) {
  const Value result = view->getResult(0);
  if (condition == view->getOperand(0))
    return result;
  Operation *copy = view->clone();
  copy->setOperand(0, condition);
  copy->getResult(0).setType(typeOf(result).clone(builder.getI1Type()));
  return after(result).builder.insert(copy)->getResult(0);
}

/// An op on tensors of at most two conditions has a table of four entries.
std::optional<TwoValued> MaskAnalysis::inferElementwise(ElementwiseOp op, unsigned depth) {
  SmallVector<TwoValued, 3> inputs;
  SmallVector<Value, 3> conditions;
  for (Value operand : op.getInputs()) {
    const std::optional<TwoValued> input = twoValued(operand, depth + 1);
    if (!input)
      return std::nullopt;
    inputs.push_back(*input);
    if (input->condition && !llvm::is_contained(conditions, input->condition))
      conditions.push_back(input->condition);
  }
  if (conditions.size() > 2)
    return std::nullopt;
  conditions.resize(2);
  std::array<double, 4> table{}; // Bit i of an entry's number is condition i.
  for (unsigned entry : llvm::seq(4)) {
    const auto numbers = llvm::map_to_vector(inputs, [&](const TwoValued &input) {
      return entry & (input.condition == conditions[0] ? 1 : 2) ? input.ifTrue : input.ifFalse;
    });
    const std::optional<double> number = evaluate(op, numbers);
    if (!number || std::isnan(*number))
      return std::nullopt;
    table[entry] = *number;
  }
  if (llvm::all_equal(table))
    return TwoValued{{}, table[0], table[0]};
  if (table[0] == table[2] && table[1] == table[3])
    return TwoValued{conditions[0], table[1], table[0]};
  if (table[0] == table[1] && table[2] == table[3])
    return TwoValued{conditions[1], table[2], table[0]};
  for (unsigned odd : llvm::seq(4))
    if (llvm::count(table, table[3 - odd]) == 3 && table[odd] != table[3 - odd]) {
      const Value first = literal(conditions[0], odd & 1), second = literal(conditions[1], odd & 2);
      return TwoValued{after(op).apply(And, {first, second}), table[odd], table[3 - odd]};
    }
  return std::nullopt;
}

/// A table with one number on a band of diagonals and another elsewhere, as `numpy.tril` gives. Any
/// other table is refused at its first element that does not fit.
std::optional<TwoValued> MaskAnalysis::inferBand(arith::ConstantOp op) {
  const auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  const ArrayRef<int64_t> shape = shapeOf(op);
  const auto dims =
      llvm::filter_to_vector(llvm::seq(rankOf(op)), [&](int64_t dim) { return shape[dim] > 1; });
  const Type element = elementTypeOf(op);
  if (!dense || dims.size() < 2)
    return std::nullopt;
  auto at = [&](int64_t index) {
    if (isa<FloatType>(element))
      return (*(dense.value_begin<APFloat>() + index)).convertToDouble();
    return (*(dense.value_begin<APInt>() + index))
        .roundToDouble(/*isSigned=*/!element.isInteger(1));
  };
  const int64_t rowDim = dims[dims.size() - 2], rows = shape[rowDim], columns = shape[dims.back()];
  const double inside = at(0);
  int64_t ahead = 1, behind = 1; // The first diagonals beyond the band.
  while (ahead < columns && at(ahead) == inside)
    ++ahead;
  while (behind < rows && at(behind * columns) == inside)
    ++behind;
  const double outside = ahead < columns ? at(ahead) : behind < rows ? at(behind * columns) : NAN;
  if (std::isnan(outside) ||
      (isa<IntegerType>(element) && std::max(std::abs(inside), std::abs(outside)) >= 0x1p53))
    return std::nullopt;
  for (int64_t index : llvm::seq(dense.getNumElements())) {
    const int64_t diagonal = index % columns - index / columns % rows;
    if (at(index) != (-behind < diagonal && diagonal < ahead ? inside : outside))
      return std::nullopt;
  }
  TensorBuilder b = after(op);
  const Value diagonal = b.apply(Sub, {b.iota(shape, dims.back()), b.iota(shape, rowDim)});
  return TwoValued{
      b.apply(And, {b.apply(Lt, diagonal, double(ahead)), b.apply(Gt, diagonal, double(-behind))}),
      inside, outside};
}

std::optional<TwoValued> MaskAnalysis::twoValued(Value value, unsigned depth) {
  if (auto known = twoValueds.find(value); known != twoValueds.end())
    return known->second;
  std::optional<TwoValued> found;
  std::optional<double> number = splatValue(value);
  if (std::optional<int64_t> whole = number ? std::nullopt : indices.constant(value))
    number = double(*whole);
  Operation *op = depth < maxDepth ? value.getDefiningOp() : nullptr;
  if (number) {
    found = TwoValued{{}, *number, *number};
  } else if (isView(op)) {
    found = twoValued(op->getOperand(0), depth + 1);
    if (found && found->condition)
      found->condition = through(op, found->condition);
  } else if (auto elementwise = dyn_cast_if_present<ElementwiseOp>(op)) {
    found = inferElementwise(elementwise, depth);
  } else if (auto constant = dyn_cast_if_present<arith::ConstantOp>(op)) {
    found = inferBand(constant);
  }
  if (!found && elementTypeOf(value).isInteger(1))
    found = TwoValued{value};
  if (found && found->condition)
    twoValueds.try_emplace(found->condition, TwoValued{found->condition});
  return twoValueds[value] = found;
}

SmallVector<Value> MaskAnalysis::terms(Value condition, bool wanted, unsigned depth) {
  if (auto known = termsOf[wanted].find(condition); known != termsOf[wanted].end())
    return known->second;
  const TwoValued plain = twoValued(condition).value_or(TwoValued{condition});
  const bool holds = (plain.ifTrue != 0) == wanted;
  if (!plain.condition)
    return holds ? SmallVector<Value>() : SmallVector<Value>{literal(condition, wanted)};

  SetVector<Value> found;
  Operation *op = depth < maxDepth ? plain.condition.getDefiningOp() : nullptr;
  if (isView(op)) {
    for (Value term : terms(op->getOperand(0), holds, depth + 1))
      found.insert(through(op, term));
  } else if (op && holds && definedBy(plain.condition, And)) {
    for (Value operand : op->getOperands())
      found.insert_range(terms(operand, true, depth + 1));
  } else {
    found.insert(literal(plain.condition, holds));
  }
  if (found.size() > maxTerms)
    return termsOf[wanted][condition] = {literal(condition, wanted)};
  return termsOf[wanted][condition] = llvm::to_vector(found);
}

bool MaskAnalysis::inferMayHide(Value bias, unsigned depth) {
  const Type element = elementTypeOf(bias);
  auto isHuge = [&](double number) { return hides(-std::abs(number), element); };
  if (std::optional<NamedTensor> argument = NamedTensor::of(bias))
    return !argument->isWeight();
  if (std::optional<double> number = splatValue(bias))
    return isHuge(*number);
  Operation *op = bias.getDefiningOp();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    const auto dense = dyn_cast<DenseElementsAttr>(constant.getValue());
    return !dense || llvm::any_of(dense.getValues<APFloat>(), [&](const APFloat &number) {
      return isHuge(number.convertToDouble());
    });
  }
  if (isa<EinsumOp>(op))
    return false;
  if (depth >= maxDepth || definedBy(bias, Log) || definedBy(bias, Log1p) ||
      !(isView(op) || isa<ElementwiseOp, GatherOp, ConcatOp>(op)))
    return true;
  return llvm::any_of(op->getOperands(), [&](Value input) { return mayHide(input, depth + 1); });
}

bool MaskAnalysis::mayHide(Value bias, unsigned depth) {
  // Flags and positions are small. An input's integers may be anything.
  if (Type element = elementTypeOf(bias); !isa<FloatType>(element)) {
    Operation *op = bias.getDefiningOp();
    if (byteWidth(element) < 4 || isa_and_nonnull<ScanOp, ReduceOp>(op))
      return false;
    return !op || (depth < maxDepth &&
                   llvm::any_of(
                       op->getOperands(), [&](Value input) { return mayHide(input, depth + 1); }));
  }
  if (!hiding.contains(bias))
    hiding[bias] = inferMayHide(bias, depth);
  return hiding.at(bias);
}

} // namespace kerf
