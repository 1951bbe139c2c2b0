// `dist` ops as `shard` ops.
//
// A shard op names whole axes of a grid. A group with sub-axes therefore gets a grid of its own, in
// which they are whole: `tp(2 by 4)` of dp=3,tp=8 is axis 1 of 3x2x4. All grids number the ranks
// alike.

#include "Export.h"

#include "mlir/Dialect/Shard/IR/ShardOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <set>

namespace kerf {

using enum Function;

ShardWriter::ShardWriter(func::FuncOp model)
    : model(model), layouts(model), symbols(model->getParentOp()) {
  const Mesh &mesh = layouts.mesh();
  if (mesh.numAxes() == 0)
    return;
  meshGrid = gridOf(llvm::map_to_vector(llvm::seq(mesh.numAxes()),
                                        [&](unsigned index) { return mesh.axis(index).size; }));
}

StringRef ShardWriter::gridOf(ArrayRef<int64_t> shape) {
  std::string name = "grid";
  for (auto [index, size] : llvm::enumerate(grids.empty() ? ArrayRef<int64_t>() : shape))
    name += (index == 0 ? "_" : "x") + std::to_string(size);
  StringRef &known = grids[SmallVector<int64_t>(shape)];
  if (known.empty()) {
    OpBuilder builder(model.getContext());
    known = symbols.insert(shard::GridOp::create(builder, model.getLoc(), name, shape),
                           model->getIterator());
  }
  return known;
}

ShardWriter::Group ShardWriter::groupOf(dist::AxesAttr group) {
  Axes members = layouts.fromAttr(group), parts;
  for (unsigned index : llvm::seq(layouts.mesh().numAxes())) {
    int64_t size = layouts.mesh().axis(index).size;
    std::set<int64_t, std::greater<>> strides{1};
    for (Axis member : members)
      if (member.index == index)
        strides.insert({member.stride, member.stride * member.size});
    for (int64_t stride : strides)
      if (stride < size || size == 1)
        parts.push_back({index, std::exchange(size, stride) / stride, stride});
  }
  Group result{gridOf(llvm::map_to_vector(parts, std::mem_fn(&Axis::size)))};
  for (Axis member : members)
    if (member.size > 1)
      result.axes.push_back(llvm::find(parts, member) - parts.begin());
  return result;
}

Value ShardWriter::coordinate(ScalarBuilder &b, Axis axis) {
  Value rank = shard::ProcessLinearIndexOp::create(b, b.getIndexType(), meshGrid);
  rank = arith::IndexCastOp::create(b, b.getI64Type(), rank);
  return b.apply(Rem, b.apply(Div, rank, layouts.mesh().rankStride(axis)), axis.size);
}

ShardWriter::Piece ShardWriter::pieceOf(ScalarBuilder &b, int64_t size, dist::AxesAttr axes) {
  Piece piece{b.index(0), b.index(size)};
  for (Axis axis : layouts.fromAttr(axes)) {
    size = pieceSize(size, axis);
    Value skipped = b.apply(Mul, coordinate(b, axis), size);
    piece = {b.createOrFold<arith::AddIOp>(piece.first, skipped),
             b.apply(Min, b.apply(Sub, {piece.count, skipped}), size)};
  }
  return piece;
}

/// The elements of `input` from index `first` of `dim`, as many as `shape` holds.
static Value sliceFrom(ScalarBuilder &b, Value input, int64_t dim, Value first,
                       ArrayRef<int64_t> shape) {
  SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0)),
      steps(shape.size(), b.getIndexAttr(1));
  offsets[dim] = arith::IndexCastOp::create(b, b.getIndexType(), first).getResult();
  return tensor::ExtractSliceOp::create(b, input, offsets,
                                        getAsIndexOpFoldResult(b.getContext(), shape), steps);
}

Value ShardWriter::slice(ScalarBuilder &b, dist::SliceOp op) {
  Value input = op.getInput();
  int64_t dim = op.getDim(), size = shapeOf(input)[dim], piece = size, lastFirst = 0;
  for (Axis axis : layouts.fromAttr(op.getAxes())) {
    piece = pieceSize(piece, axis);
    lastFirst += piece * (axis.size - 1);
  }
  if (lastFirst + piece > size) {
    SmallVector<OpFoldResult> low(rankOf(input), b.getIndexAttr(0)), high = low;
    high[dim] = b.getIndexAttr(lastFirst + piece - size);
    input = tensor::PadOp::create(b, Type(), input, low, high, b.integer(0, elementTypeOf(input)));
  }
  return sliceFrom(b, input, dim, pieceOf(b, size, op.getAxes()).first, shapeOf(op));
}

/// `shard` has no permutation but a shift, so each member picks its shard from all the group's.
Value ShardWriter::permute(ScalarBuilder &b, dist::PermuteOp op) {
  SmallVector<int64_t> one(shapeOf(op));
  one.insert(one.begin(), 1);
  SmallVector<int64_t> all = one;
  all[0] = numPieces(layouts.fromAttr(op.getAxes()));
  Group group = groupOf(op.getAxes());
  Value gathered = shard::AllGatherOp::create(b, typeOf(op).clone(all), group.grid, group.axes,
                                              reshapeUpstream(b, op.getInput(), one), APInt(64, 0));
  Value sender = pieceOf(b, all[0], op.getTarget()).first;
  if (const ArrayRef<int64_t> sources = dist::sourcesOf(op); !sources.empty()) {
    Value table = arith::ConstantOp::create(b, b.getI64TensorAttr(sources));
    Value own = arith::IndexCastOp::create(b, b.getIndexType(), sender);
    sender = tensor::ExtractOp::create(b, table, own);
  }
  return reshapeUpstream(b, sliceFrom(b, gathered, 0, sender, one), shapeOf(op));
}

Value ShardWriter::lower(ScalarBuilder &b, Operation *op) {
  // The maximum of booleans would depend on whether true is read as 1 or as -1.
  auto reduce = [&]<typename ShardOp>(auto source, const auto &...dims) {
    Group group = groupOf(source.getAxes());
    Type element = elementTypeOf(source), sent = element.isInteger(1) ? b.getI8Type() : element;
    auto kind = source.getReduction() == Reduction::Sum ? shard::ReductionKind::Sum
                                                        : shard::ReductionKind::Max;
    Value result = ShardOp::create(b, typeOf(source).clone(sent), group.grid, group.axes,
                                   castUpstream(b, source.getInput(), sent), kind, dims...);
    return castUpstream(b, result, element);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](dist::AllReduceOp sum) { return reduce.operator()<shard::AllReduceOp>(sum); })
      .Case([&](dist::ReduceScatterOp scatter) {
        return reduce.operator()<shard::ReduceScatterOp>(scatter, APInt(64, scatter.getDim()));
      })
      .Case([&](dist::AllGatherOp gather) -> Value {
        Group group = groupOf(gather.getAxes());
        return shard::AllGatherOp::create(b, gather.getType(), group.grid, group.axes,
                                          gather.getInput(), APInt(64, gather.getDim()));
      })
      .Case([&](dist::AllToAllOp exchange) -> Value {
        Group group = groupOf(exchange.getAxes());
        return shard::AllToAllOp::create(b, exchange.getType(), group.grid, group.axes,
                                         exchange.getInput(), APInt(64, exchange.getSplitDim()),
                                         APInt(64, exchange.getJoinDim()));
      })
      .Case([&](dist::PermuteOp moved) { return permute(b, moved); })
      .Case([&](dist::SliceOp piece) { return slice(b, piece); })
      .Case([&](dist::OffsetOp offset) -> Value {
        Value first = pieceOf(b, offset.getSize(), offset.getAxes()).first;
        return tensor::FromElementsOp::create(b, offset.getType(), first);
      })
      .Case([&](dist::MaskOp mask) {
        Value count = pieceOf(b, mask.getSize(), mask.getAxes()).count;
        return mapWithIndex(
            b, mask.getInput(), mask.getDim(), [&](ScalarBuilder &in, Value element, Value index) {
              Value fill = in.identityOf(mask.getReduction(), element.getType());
              return in.apply(Select, {in.apply(Lt, {index, count}), element, fill});
            });
      })
      .Default(Value());
}

} // namespace kerf
