// The ops that strides can express: broadcast, transpose, reshape and slice.

#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/KernelEmitter.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

LogicalResult BroadcastOp::verify() {
  if (failed(verifyAscendingDims(*this, getDims(), rankOf(*this))))
    return failure();
  auto kept = llvm::map_to_vector(getDims(), [&](int64_t dim) { return shapeOf(*this)[dim]; });
  if (shapeOf(getInput()) != ArrayRef(kept))
    return emitOpError("needs 'dims' to name the result's dimensions that have the input's sizes");
  return verifySameElements(*this, getInput());
}

ShardingRule BroadcastOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(*this), 1, Linearity::Joint);
  rule.tensors[0].assign(getDims().begin(), getDims().end());
  return rule;
}

void BroadcastOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDims(splitDims(rule, 1, parts, getDims()));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<BroadcastOp>();
  if (!inner)
    return foldUnchangedType(*this);
  setDims(llvm::map_to_vector(inner.getDims(), [&](int64_t dim) { return getDims()[dim]; }));
  getInputMutable().assign(inner.getInput());
  OpFoldResult unchanged = foldUnchangedType(*this);
  return unchanged ? unchanged : getResult();
}

Value BroadcastOp::gradient(Backward &b, unsigned) {
  auto added = llvm::to_vector(llvm::seq(rankOf(*this)));
  llvm::erase_if(added, [&](int64_t dim) { return llvm::is_contained(getDims(), dim); });
  return b.reduce(Reduction::Sum, b.incoming, added);
}

OpKind BroadcastOp::getKind() { return OpKind::Broadcast; }

std::optional<Strides> BroadcastOp::stridesThrough(const Strides &input) {
  Strides result{SmallVector<int64_t>(rankOf(*this), 0), input.offset};
  for (auto [dim, step] : llvm::zip_equal(getDims(), input.steps))
    result.steps[dim] = step;
  return result;
}

bool BroadcastOp::readsAtOwnIndex(unsigned) { return true; }

Value BroadcastOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  return k.operand(*this, 0, index, condition);
}

LogicalResult TransposeOp::verify() {
  if (int64_t(getOrder().size()) != rankOf(getInput()) || !isPermutationVector(getOrder()))
    return emitOpError("needs 'order' to name each of the input's dimensions once");
  return verifyResult(*this, applyPermutation(shapeOf(getInput()), getOrder()),
                      elementTypeOf(getInput()));
}

ShardingRule TransposeOp::getShardingRule() {
  ShardingRule rule = ShardingRule::pointwise(shapeOf(getInput()), 1, Linearity::Joint);
  rule.tensors[1].assign(getOrder().begin(), getOrder().end());
  return rule;
}

void TransposeOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setOrder(splitDims(rule, 0, parts, getOrder()));
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (inner) {
    setOrder(applyPermutation(inner.getOrder(), getOrder()));
    getInputMutable().assign(inner.getInput());
  }
  if (isIdentityPermutation(getOrder()))
    return getInput();
  return inner ? getResult() : OpFoldResult();
}

Value TransposeOp::gradient(Backward &b, unsigned) {
  return b.transpose(b.incoming, invertPermutationVector(getOrder()));
}

OpKind TransposeOp::getKind() { return OpKind::Movement; }

std::optional<Strides> TransposeOp::stridesThrough(const Strides &input) {
  return Strides{applyPermutation(input.steps, getOrder()), input.offset};
}

bool TransposeOp::readsAtOwnIndex(unsigned) { return true; }

Value TransposeOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  return k.operand(*this, 0, index, condition);
}

LogicalResult ReshapeOp::verify() {
  if (typeOf(getInput()).getNumElements() != typeOf(*this).getNumElements())
    return emitOpError("changes the number of elements");
  return verifySameElements(*this, getInput());
}

/// Where a dimension of each side starts at the same element, their common major part is a factor.
ShardingRule ReshapeOp::getShardingRule() {
  ShardingRule rule;
  rule.numOperands = 1;
  rule.linearity = Linearity::Joint;
  rule.tensors.resize(2);
  ArrayRef<int64_t> shapes[] = {shapeOf(getInput()), shapeOf(*this)};
  int64_t passed[] = {1, 1};
  auto advance = [&](unsigned side, unsigned factor) {
    rule.tensors[side].push_back(factor);
    passed[side] *= shapes[side].consume_front();
  };
  while (!shapes[0].empty() || !shapes[1].empty()) {
    int64_t in = shapes[0].empty() ? 0 : shapes[0].front();
    int64_t out = shapes[1].empty() ? 0 : shapes[1].front();
    if (passed[0] == passed[1] && in > 1 && out > 1) {
      Factor shared{std::gcd(in, out)};
      shared.even = in != out;
      unsigned factor = rule.addFactor(shared);
      advance(0, factor);
      advance(1, factor);
      continue;
    }
    unsigned side = in == 1 || (in != 0 && out != 1 && (out == 0 || passed[0] < passed[1])) ? 0 : 1;
    advance(side, rule.addFactor({shapes[side].front(), FactorKind::Whole}));
  }
  return rule;
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner)
    return foldUnchangedType(*this);
  getInputMutable().assign(inner.getInput());
  OpFoldResult unchanged = foldUnchangedType(*this);
  return unchanged ? unchanged : getResult();
}

Value ReshapeOp::gradient(Backward &b, unsigned) {
  return b.reshape(b.incoming, shapeOf(getInput()));
}

OpKind ReshapeOp::getKind() { return OpKind::Movement; }

std::optional<Strides> ReshapeOp::stridesThrough(const Strides &input) {
  return reshapeStrides(input, shapeOf(getInput()), shapeOf(*this));
}

bool ReshapeOp::readsAtOwnIndex(unsigned) { return true; }

/// A kernel asks only if the op adds or drops dimensions of size 1. It loads any other reshape.
Value ReshapeOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  return k.operand(*this, 0, index, condition);
}

LogicalResult SliceOp::verify() {
  int64_t dim = getDim();
  if (failed(verifyDim(*this, dim, std::min(rankOf(getInput()), rankOf(*this)))))
    return failure();
  SmallVector<int64_t> shape(shapeOf(getInput()));
  int64_t size = std::exchange(shape[dim], shapeOf(*this)[dim]);
  if (getStart() < 0 || getStart() >= size || getStep() < 1 ||
      shape[dim] - 1 > (size - 1 - getStart()) / getStep())
    return emitOpError() << "reaches outside a dimension of size " << size;
  return verifyResult(*this, shape, elementTypeOf(getInput()));
}

ShardingRule SliceOp::getShardingRule() { return unrelatedAlong(*this, getDim()); }

void SliceOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<SliceOp>();
  OpFoldResult unchanged = foldUnchangedType(*this);
  // A slice that is one of several may be a part of a fused weight, and stays to be found.
  if (unchanged || !inner || inner.getDim() != getDim() || !inner->hasOneUse() ||
      !inner.getInput().hasOneUse())
    return unchanged;
  bool isOne = shapeOf(*this)[getDim()] == 1;
  setStart(inner.getStart() + getStart() * inner.getStep());
  setStep(isOne ? 1 : getStep() * inner.getStep());
  getInputMutable().assign(inner.getInput());
  return getResult();
}

Value SliceOp::gradient(Backward &b, unsigned) {
  int64_t dim = getDim(), size = shapeOf(getInput())[dim];
  Value spread = b.incoming;
  SmallVector<int64_t> shape(shapeOf(spread));
  if (shape[dim] > 1 && getStep() > 1) {
    SmallVector<int64_t> spaced = shape;
    spaced.insert(spaced.begin() + dim + 1, 1);
    shape[dim] *= getStep();
    spread = b.reshape(b.resize(b.reshape(spread, spaced), dim + 1, getStep()), shape);
  }
  spread = b.resize(spread, dim, size - getStart());
  shape[dim] = getStart();
  return getStart() == 0 ? spread
                         : b.concat({b.splat(0, shape, elementTypeOf(spread)), spread}, dim);
}

OpKind SliceOp::getKind() { return OpKind::Movement; }

std::optional<Strides> SliceOp::stridesThrough(const Strides &input) {
  Strides result = input;
  int64_t &step = result.steps[getDim()];
  result.offset += getStart() * step;
  step = shapeOf(*this)[getDim()] == 1 ? 0 : step * getStep();
  return result;
}

bool SliceOp::readsAtOwnIndex(unsigned) { return shapeOf(getInput())[getDim()] == 1; }

Value SliceOp::emitElement(KernelEmitter &k, ArrayRef<Coordinate> index, Value condition) {
  ElementIndex inInput(index);
  inInput[getDim()] = k.constant(getStart());
  k.addTo(inInput[getDim()], index[getDim()], getStep());
  return k.element(getInput(), inInput, condition);
}

} // namespace kerf
