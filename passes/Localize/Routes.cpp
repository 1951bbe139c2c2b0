#include "Routes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace kerf {

Value receiveFrom(TensorBuilder &b, Value value, dist::AxesAttr group, ArrayRef<int64_t> sources,
                  StringAttr why) {
  auto permute =
      dist::PermuteOp::create(b.builder, b.location, value.getType(), value, group, group, why);
  permute->setDiscardableAttr(attr::sources, b.builder.getDenseI64ArrayAttr(sources));
  return permute;
}

/// The route of a tensor whose `dims` are whole.
static Value reorder(TensorBuilder &b, Value whole, ArrayRef<int64_t> dims,
                     ArrayRef<int64_t> sources) {
  SmallVector<int64_t> order(dims);
  for (int64_t dim : llvm::seq(rankOf(whole)))
    if (!llvm::is_contained(dims, dim))
      order.push_back(dim);
  const Value leading = b.transpose(whole, order);
  const int64_t parts = std::ssize(sources);
  const Value table = b.reshape(leading, {parts, typeOf(whole).getNumElements() / parts});
  const Value index =
      arith::ConstantOp::create(b.builder, b.location, b.builder.getI64TensorAttr(sources));
  return b.transpose(b.reshape(b.gather("pe,q->qe", table, index), shapeOf(leading)),
                     invertPermutationVector(order));
}

Value localizeRoute(TensorBuilder &b, dist::RouteOp route, ArrayRef<Axes> axesOf,
                    const LayoutTable &layouts) {
  Value value = route.getInput();
  Axes group;
  for (int64_t dim : route.getDims())
    group.append(axesOf[dim]);
  if (!group.empty() && numPieces(group) == std::ssize(route.getSources()))
    return receiveFrom(b, value, layouts.toAttr(group), route.getSources(), route.getWhyAttr());

  // A rank has several parts, which may each go elsewhere.
  const auto split =
      llvm::filter_to_vector(route.getDims(), [&](int64_t dim) { return !axesOf[dim].empty(); });
  SmallVector<int64_t> shape(shapeOf(value));
  for (int64_t dim : split) {
    shape[dim] *= numPieces(axesOf[dim]);
    value = dist::AllGatherOp::create(b.builder, b.location, typeOf(value).clone(shape), value,
                                      layouts.toAttr(axesOf[dim]), dim, route.getWhyAttr());
  }
  value = reorder(b, value, route.getDims(), route.getSources());
  for (int64_t dim : split) {
    shape[dim] /= numPieces(axesOf[dim]);
    value = dist::SliceOp::create(b.builder, b.location, typeOf(value).clone(shape), value,
                                  layouts.toAttr(axesOf[dim]), dim);
  }
  return value;
}

} // namespace kerf
