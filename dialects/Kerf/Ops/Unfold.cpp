// Windows as a tensor, which is what pools are made of. Both ops become lookups once they are
// partitioned, and then fuse with the reduction beside them.

#include "Rules.h"
#include "Sliding.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"

namespace kerf {

using enum Function;

LogicalResult verifySliding(Operation *op, const Sliding &s) {
  if (s.stride < 1 || s.dilation == 0)
    return op->emitOpError("needs a positive stride, and a dilation that is not 0");
  const double farthest = double(s.positions) * double(s.stride) +
                          double(s.taps) * std::abs(double(s.dilation)) + std::abs(double(s.pad));
  if (farthest > 0x1p60)
    return op->emitOpError("has windows that reach past row 2^60");
  return success();
}

Value unfold(TensorBuilder &b, Value image, int64_t dim, const Sliding &s) {
  SmallVector<int64_t> shape(shapeOf(image));
  shape[dim] = s.positions;
  shape.insert(shape.begin() + dim + 1, s.taps);
  return UnfoldOp::create(b.builder, b.location, typeOf(image).clone(shape), image, dim, s.stride,
                          s.dilation, s.pad);
}

Value fold(TensorBuilder &b, Value windows, int64_t dim, const Sliding &s) {
  SmallVector<int64_t> shape(shapeOf(windows));
  shape[dim] = s.rows;
  shape.erase(shape.begin() + dim + 1);
  return FoldOp::create(b.builder, b.location, typeOf(windows).clone(shape), windows, dim, s.stride,
                        s.dilation, s.pad);
}

namespace {

/// Either op, seen from its two tensors.
template <typename Op>
struct Windowed {
  static constexpr bool folds = std::is_same_v<Op, FoldOp>;

  explicit Windowed(Op op)
      : op(op), image(folds ? op->getResult(0) : op->getOperand(0)),
        windows(folds ? op->getOperand(0) : op->getResult(0)), dim(op.getDim()) {}

  Sliding sliding() {
    return {shapeOf(image)[dim], shapeOf(windows)[dim], shapeOf(windows)[dim + 1],
            op.getStride(),      op.getDilation(),      op.getPad()};
  }

  LogicalResult verify() {
    if (failed(verifyDim(op, dim, rankOf(image))) || failed(verifySameElements(op, op.getInput())))
      return failure();
    if (rankOf(windows) != rankOf(image) + 1 ||
        shapeOf(windows).take_front(dim) != shapeOf(image).take_front(dim) ||
        shapeOf(windows).drop_front(dim + 2) != shapeOf(image).drop_front(dim + 1))
      return op.emitOpError() << "needs shapes that differ only in that dimension " << dim
                              << " of the image is two";
    return verifySliding(op, sliding());
  }

  ShardingRule rule() {
    const Sliding s = sliding();
    ShardingRule rule = ShardingRule::pointwise(shapeOf(image), 1, Linearity::Joint);
    rule.factors[dim].size = folds ? s.rows : s.positions;
    SmallVector<unsigned> &dims = rule.tensors[folds ? 0 : 1];
    dims.insert(dims.begin() + dim + 1, rule.addFactor({s.taps, FactorKind::Whole, true}));
    rule.addWindow({unsigned(dim), 0, s.reach(folds)});
    return rule;
  }

  void localize(FactorOffsets offsetOf) {
    if (offsetOf(dim))
      op.setPad(op.getPad() + sliding().reach(folds).padOfHalo());
  }

  Op op;
  Value image, windows;
  int64_t dim;
};

} // namespace

/// Letters for the dimensions from `first` up to `end`. They leave the capitals free.
static std::string lettersOf(int64_t first, int64_t end) {
  return StringRef("abcdefghijklmnopqrstuvwxyz").slice(first, end).str();
}

static Value times(TensorBuilder &b, Value x, int64_t factor) {
  return factor == 1 ? x : b.apply(Mul, {x, b.integerSplat(factor, shapeOf(x), elementTypeOf(x))});
}

static Value plus(TensorBuilder &b, Value x, int64_t term) {
  return term == 0 ? x : b.apply(Add, {x, b.integerSplat(term, shapeOf(x), elementTypeOf(x))});
}

/// Whether the windows lie end to end from row 0, so that a reshape makes them.
static bool tiles(const Sliding &s) {
  return s.pad == 0 && (s.dilation == 1 || s.taps == 1) &&
         (s.stride == s.taps || s.positions == 1) && s.positions * s.taps <= s.rows;
}

LogicalResult UnfoldOp::verify() { return Windowed(*this).verify(); }

ShardingRule UnfoldOp::getShardingRule() { return Windowed(*this).rule(); }

void UnfoldOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

void UnfoldOp::localize(OpBuilder &, FactorOffsets offsetOf) { Windowed(*this).localize(offsetOf); }

Value UnfoldOp::gradient(Backward &b, unsigned) {
  return kerf::fold(b, b.incoming, getDim(), Windowed(*this).sliding());
}

OpKind UnfoldOp::getKind() { return OpKind::Lookup; }

Value UnfoldOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const Sliding s = Windowed(*this).sliding();
  if (tiles(s))
    return b.reshape(b.resize(getInput(), getDim(), s.positions * s.taps), shapeOf(*this));
  const int64_t shape[] = {s.positions, s.taps};
  Value row =
      b.apply(Add, {times(b, b.iota(shape, 0), s.stride), times(b, b.iota(shape, 1), s.dilation)});
  const std::string before = lettersOf(0, getDim()),
                    after = lettersOf(getDim(), rankOf(getInput()) - 1);
  return b.gather(before + "R" + after + ",PT->" + before + "PT" + after, getInput(),
                  plus(b, row, -s.pad));
}

LogicalResult FoldOp::verify() {
  return success(succeeded(Windowed(*this).verify()) && succeeded(verifyNumeric(*this, *this)));
}

ShardingRule FoldOp::getShardingRule() { return Windowed(*this).rule(); }

void FoldOp::splitFactors(const ShardingRule &rule, ArrayRef<unsigned> parts) {
  setDim(splitDims(rule, 0, parts, getDim())[0]);
}

void FoldOp::localize(OpBuilder &, FactorOffsets offsetOf) { Windowed(*this).localize(offsetOf); }

Value FoldOp::gradient(Backward &b, unsigned) {
  return unfold(b, b.incoming, getDim(), Windowed(*this).sliding());
}

OpKind FoldOp::getKind() { return OpKind::Scatter; }

/// Each row looks up the one position at which each tap meets it, if there is one.
Value FoldOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const Sliding s = Windowed(*this).sliding();
  if (tiles(s)) {
    SmallVector<int64_t> covered(shapeOf(*this));
    covered[getDim()] = s.positions * s.taps;
    return b.resize(b.reshape(getInput(), covered), getDim(), s.rows);
  }
  const int64_t shape[] = {s.rows, s.taps};
  Value start = b.apply(Sub, {plus(b, b.iota(shape, 0), s.pad), //
                              times(b, b.iota(shape, 1), s.dilation)});
  Value position = start;
  if (s.stride > 1) {
    position = b.apply(Div, {start, b.integerSplat(s.stride, shape, builder.getI64Type())});
    position = b.apply(Select, {b.apply(Eq, {times(b, position, s.stride), start}), position,
                                b.splatLike(-1, position)});
  }
  const std::string before = lettersOf(0, getDim()), after = lettersOf(getDim(), rankOf(*this) - 1);
  Value terms =
      b.gather(before + "PT" + after + ",RT->" + before + "RT" + after, getInput(), position);
  return b.reduce(Reduction::Sum, terms, getDim() + 1);
}

} // namespace kerf
