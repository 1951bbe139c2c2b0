// The ops that run along rows: reduce and scan.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/KernelEmitter.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

/// Integers are reduced and scanned in 64 bits. A row of one element needs no exec op.
static Value alongRow(KernelEmitter &k, KernelOpInterface op, ArrayRef<Coordinate> index,
                      Value condition, function_ref<Value(Value)> create) {
  Value input = k.operand(op, 0, index, condition);
  if (llvm::all_of(op.getRowDims(),
                   [&](int64_t dim) { return shapeOf(op->getOperand(0))[dim] == 1; }))
    return input;
  Type type = input.getType();
  return k.b.cast(create(isa<FloatType>(type) ? input : k.b.cast(input, k.b.getI64Type())), type);
}

LogicalResult ReduceOp::verify() {
  if (failed(verifyAscendingDims(*this, getDims(), rankOf(getInput()))) ||
      (getReduction() == Reduction::Sum && failed(verifyNumeric(*this, getInput()))))
    return failure();
  SmallVector<int64_t> shape;
  for (auto [dim, size] : llvm::enumerate(shapeOf(getInput())))
    if (!llvm::is_contained(getDims(), dim))
      shape.push_back(size);
  return verifyResult(*this, shape, elementTypeOf(getInput()));
}

ShardingRule ReduceOp::getShardingRule() {
  bool isSum = getReduction() == Reduction::Sum;
  ShardingRule rule =
      ShardingRule::pointwise(shapeOf(getInput()), 1, isSum ? Linearity::Joint : Linearity::None);
  for (int64_t dim : getDims()) {
    rule.factors[dim].kind = isSum ? FactorKind::Sum : FactorKind::Max;
    llvm::erase(rule.tensors[1], dim);
  }
  return rule;
}

void ReduceOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDims(splitDims(rule, 0, parts, getDims()));
}

OpFoldResult ReduceOp::fold(FoldAdaptor) { return foldUnchangedType(*this); }

Value ReduceOp::gradient(Backward &b, unsigned) {
  auto spread = [&](Value value) { return b.unreduce(value, shapeOf(getInput()), getDims()); };
  if (getReduction() == Reduction::Sum)
    return spread(b.incoming);
  // An input that is computed again may be rounded otherwise, and then has another maximum.
  Value input = b.saved(getInput());
  Value peak =
      input == getInput() ? b.saved(getResult()) : b.reduce(Reduction::Max, input, getDims());
  Value isLargest = b.apply(Eq, {input, spread(peak)});
  Value ties = b.reduce(Reduction::Sum, b.cast(isLargest, elementTypeOf(*this)), getDims());
  Value share = spread(b.apply(Div, {b.incoming, ties}));
  return b.apply(Select, {isLargest, share, b.splatLike(0, share)});
}

OpKind ReduceOp::getKind() { return OpKind::Reduction; }

bool ReduceOp::readsAtOwnIndex(unsigned) { return true; }

SmallVector<int64_t> ReduceOp::getRowDims() { return llvm::to_vector(getDims()); }

Value ReduceOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  return alongRow(k, *this, index, condition, [&](Value wide) -> Value {
    return exec::ReduceOp::create(k.b, wide.getType(), getReduction(), wide);
  });
}

static Value reversed(Backward &b, Value value, int64_t dim) {
  Subscripts spec{{""}};
  for (int64_t count = 0; count <= rankOf(value); ++count)
    spec.tensors[0] += *spec.unusedLetter();
  std::string index(1, spec.tensors[0].back());
  spec.tensors[0].pop_back();
  spec.tensors.append({index, std::string(spec.tensors[0]).replace(dim, 1, index)});
  int64_t size = shapeOf(value)[dim];
  return b.gather(spec.str(), value, b.apply(Add, b.apply(Neg, b.iota(size, 0)), size - 1));
}

LogicalResult ScanOp::verify() {
  return success(succeeded(verifyDim(*this, getDim(), rankOf(*this))) &&
                 succeeded(verifyNumeric(*this, *this)));
}

ShardingRule ScanOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(*this), 1, Linearity::Joint);
  rule.factors[getDim()].kind = FactorKind::Whole;
  rule.factors[getDim()].atomic = true;
  return rule;
}

void ScanOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

Value ScanOp::gradient(Backward &b, unsigned) {
  Value sums =
      ScanOp::create(b.builder, b.location, getType(), reversed(b, b.incoming, getDim()), getDim());
  return reversed(b, sums, getDim());
}

OpKind ScanOp::getKind() { return OpKind::Scan; }

bool ScanOp::readsAtOwnIndex(unsigned) { return true; }

SmallVector<int64_t> ScanOp::getRowDims() { return {getDim()}; }

Value ScanOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  return alongRow(k, *this, index, condition, [&](Value wide) -> Value {
    return exec::ScanOp::create(k.b, wide.getType(), wide);
  });
}

/// Each round adds the sums that end `reach` elements earlier, and so doubles their reach.
SmallVector<Value> ScanOp::exportUpstream(ExportBuilder &b) {
  int64_t dim = getDim(), size = shapeOf(*this)[dim];
  Value sums = isa<FloatType>(elementTypeOf(*this)) ? b.widen(getInput()) : getInput();
  for (int64_t reach = 1; reach < size; reach *= 2) {
    Value later = b.apply(
        Add, {b.slice(sums, dim, reach, size - reach), b.slice(sums, dim, 0, size - reach)});
    sums = b.concat({b.slice(sums, dim, 0, reach), later}, dim);
  }
  return {b.cast(sums, elementTypeOf(*this))};
}

} // namespace kerf
