#include "LoopSpace.h"

#include "kerf/Dialect/Subscripts.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace kerf {

using enum Function;

/// The letters of all `fields`, in the order of one of them if that has them all.
static std::string unionOf(ArrayRef<Field> fields) {
  std::string all;
  for (const Field &field : fields)
    all += field.letters;
  llvm::sort(all);
  all.erase(llvm::unique(all), all.end());
  for (const Field &field : fields)
    if (field.letters.size() == all.size())
      return field.letters;
  return all;
}

Value checkedIndex(TensorBuilder &b, Value index, int64_t size) {
  return CheckIndexOp::create(b.builder, b.location, index.getType(), index, int64_t(0), size);
}

std::string LoopSpace::letters() const {
  std::string all;
  for (unsigned loop : llvm::seq(sizes.size()))
    all += letterOf(loop);
  return all;
}

SmallVector<int64_t> LoopSpace::shape(StringRef letters) const {
  return llvm::map_to_vector(letters, [&](char letter) { return sizes[letter - letterOf(0)]; });
}

Value LoopSpace::spread(const Field &field, StringRef letters) {
  if (auto splat = field.tensor.getDefiningOp<SplatOp>())
    return SplatOp::create(b.builder, b.location, typeOf(splat).clone(shape(letters)),
                           splat.getValue());
  return b.rearrange(field.tensor, field.letters, letters, shape(letters));
}

Field LoopSpace::index(unsigned loop) { return {b.iota(sizes[loop], 0), {letterOf(loop)}}; }

Field LoopSpace::at(Field field, char letter, int64_t position) {
  size_t dim = field.letters.find(letter);
  if (dim == std::string::npos)
    return field;
  SmallVector<int64_t> rest(shapeOf(field.tensor));
  rest.erase(rest.begin() + dim);
  return {b.reshape(b.slice(field.tensor, dim, position, 1), rest), field.letters.erase(dim, 1)};
}

Field LoopSpace::apply(Function function, ArrayRef<Field> inputs) {
  std::string all = unionOf(inputs);
  auto same = llvm::map_to_vector(inputs, [&](const Field &input) { return spread(input, all); });
  return {b.apply(function, same), all};
}

Field LoopSpace::evaluate(AffineExpr expression, ArrayRef<Field> dims, ArrayRef<Field> symbols) {
  auto number = [&](int64_t value) {
    return Field{b.integerSplat(value, {}, b.builder.getI64Type()), ""};
  };
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return number(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expression))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Field x = evaluate(binary.getLHS(), dims, symbols), y = evaluate(binary.getRHS(), dims, symbols);
  AffineExprKind kind = binary.getKind();
  if (kind == AffineExprKind::Add || kind == AffineExprKind::Mul)
    return apply(kind == AffineExprKind::Add ? Add : Mul, {x, y});
  if (kind == AffineExprKind::CeilDiv)
    x = apply(Add, {x, apply(Sub, {y, number(1)})});
  Field rest = apply(Rem, {apply(Add, {apply(Rem, {x, y}), y}), y});
  return kind == AffineExprKind::Mod ? rest : apply(Div, {apply(Sub, {x, rest}), y});
}

Field LoopSpace::lookUp(Value table, std::string kept, ArrayRef<Field> indices) {
  Subscripts spec{{""}};
  SmallVector<Value> operands;
  std::string result;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    for (char letter : index ? index.letters : std::string{kept[dim]})
      if (!StringRef(result).contains(letter))
        result += letter;
    if (!index)
      continue;
    kept[dim] = char('A' + dim);
    spec.tensors.push_back(index.letters);
    operands.push_back(index.tensor);
  }
  if (operands.empty())
    return {table, kept};
  spec.tensors[0] = kept;
  spec.tensors.push_back(result);
  return {b.gather(spec.str(), table, operands), result};
}

Field LoopSpace::read(Value tensor, AffineMap map) {
  SmallVector<Field> loops, indices;
  if (!map.isProjectedPermutation(/*allowZeroInResults=*/true))
    loops =
        llvm::map_to_vector(llvm::seq<unsigned>(sizes.size()), [&](auto l) { return index(l); });
  std::string kept;
  for (AffineExpr expression : map.getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(expression);
    if (auto constant = dyn_cast<AffineConstantExpr>(expression)) {
      SmallVector<int64_t> rest(shapeOf(tensor));
      rest.erase(rest.begin() + kept.size());
      tensor = b.reshape(b.slice(tensor, kept.size(), constant.getValue(), 1), rest);
    } else if (dim && !StringRef(kept).contains(letterOf(dim.getPosition()))) {
      kept += letterOf(dim.getPosition());
      indices.emplace_back();
    } else {
      // Upstream's verifier checks only the first iteration and the last.
      Field index = evaluate(expression, loops, {});
      if (!dim)
        index.tensor = checkedIndex(b, index.tensor, shapeOf(tensor)[kept.size()]);
      kept += '?';
      indices.push_back(index);
    }
  }
  return lookUp(tensor, kept, indices);
}

Result<Field> LoopSpace::apply(Operation *op, ArrayRef<Field> inputs) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    if (isa<ShapedType>(constant.getType()))
      return cannotRaise(op, "it makes a tensor inside a body");
    KERF_LET(value, raiseConstant(b, constant));
    return Field{value, ""};
  }
  if (auto affine = dyn_cast<affine::AffineApplyOp>(op)) {
    AffineMap map = affine.getAffineMap();
    return evaluate(map.getResult(0), inputs, inputs.drop_front(map.getNumDims()));
  }
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    Value table = tensors.lookupOrDefault(extract.getTensor());
    SmallVector<Field> indices(inputs);
    if (indices.size() > maxLoops)
      return cannotRaise(op, "its tensor has too many dimensions");
    std::string kept;
    for (auto [index, size] : llvm::zip_equal(indices, shapeOf(table))) {
      // A dimension that a loop runs through is not looked up, and so can be split.
      if (index.tensor.getDefiningOp<IotaOp>() && shapeOf(index.tensor) == ArrayRef(size) &&
          !StringRef(kept).contains(index.letters)) {
        kept += std::exchange(index, {}).letters;
        continue;
      }
      kept += '?';
      index.tensor = checkedIndex(b, index.tensor, size);
    }
    return lookUp(table, kept, indices);
  }
  if (!isArithmetic(op))
    return cannotRaise(op);
  std::string all = unionOf(inputs);
  auto same = llvm::map_to_vector(inputs, [&](const Field &input) { return spread(input, all); });
  KERF_LET(result, raiseArithmetic(b, op, same));
  return Field{result, all};
}

Field LoopSpace::lookup(Value scalar, Block &body) const {
  if (scalar.getParentBlock() == &body)
    return fields.lookup(scalar);
  return {tensors.lookupOrDefault(scalar), ""};
}

Status LoopSpace::check(Operation *assertion, const Field &condition) {
  if (!condition)
    return cannotRaise(assertion, "its condition depends on a running reduction");
  if (isImpliedAssertion(assertion))
    return {};
  KERF_LET(checked, checkAssertion(b, assertion, condition.tensor));
  if (checked)
    checks.push_back({checked, condition.letters});
  return {};
}

Value LoopSpace::guard(Value result, StringRef letters) {
  for (const Field &check : checks) {
    std::string kept;
    SmallVector<int64_t> reduced;
    for (auto [dim, letter] : llvm::enumerate(check.letters))
      letters.contains(letter) ? kept.push_back(letter) : reduced.push_back(dim);
    const Value all =
        reduced.empty() ? check.tensor : b.reduce(Reduction::Max, check.tensor, reduced);
    result = afterCheck(b, result, spread({all, kept}, letters));
  }
  return result;
}

Status LoopSpace::evaluate(Block &body) {
  // The last op may be of a dialect that is not linked, and so not known to be a terminator.
  for (Operation &op : llvm::drop_end(body)) {
    if (op.getNumResults() > 0 && fields.contains(op.getResult(0)))
      continue;
    SmallVector<Field> inputs;
    for (Value operand : op.getOperands().drop_front(isa<tensor::ExtractOp>(op) ? 1 : 0)) {
      if (isa<ShapedType>(operand.getType()))
        return cannotRaise(&op, "it takes a tensor inside a body");
      inputs.push_back(lookup(operand, body));
    }
    if (isa<cf::AssertOp>(op)) {
      KERF_TRY(check(&op, inputs[0]));
      continue;
    }
    if (!llvm::all_of(inputs, [](const Field &input) { return bool(input); }))
      continue;
    KERF_LET(result, apply(&op, inputs));
    bind(op.getResult(0), result);
  }
  return {};
}

} // namespace kerf
