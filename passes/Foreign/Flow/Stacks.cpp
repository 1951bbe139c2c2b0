#include "Stacks.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace kerf::foreign {

static Value wholeOf(Operation *write) { return write->getOperand(isStableHlo(write) ? 0 : 1); }
static Value updateOf(Operation *write) { return write->getOperand(isStableHlo(write) ? 1 : 0); }

std::optional<Stacks::Layer> Stacks::layerOf(Operation *op, Value whole, Value part) const {
  Sizes window(shapeOf(part));
  std::optional<Sizes> start;
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op)) {
    window = Sizes(slice.getStaticSizes());
    if (slice.hasUnitStride() && slice.getOffsets().empty())
      start = Sizes(slice.getStaticOffsets());
  } else {
    start = known.startOf(op, window);
  }
  if (!start)
    return std::nullopt;
  std::optional<Layer> layer;
  for (auto [dim, size] : llvm::enumerate(shapeOf(whole))) {
    if (window[dim] == size)
      continue;
    if (layer || window[dim] != 1 || (*start)[dim] < 0 || (*start)[dim] >= size)
      return std::nullopt;
    layer = {int64_t(dim), (*start)[dim]};
  }
  return layer;
}

Value Stacks::visit(Operation *op) {
  if (isNamed(op, "stablehlo.dynamic_slice") || isa<tensor::ExtractSliceOp>(op)) {
    auto write = writes.find(op->getOperand(0));
    if (write == writes.end())
      return nullptr;
    const Series &own = *write->second.series;
    const std::optional<Layer> layer = layerOf(op, op->getOperand(0), op->getResult(0));
    if (!layer || layer->dim != own.dim)
      return nullptr;
    auto [earlier, value] = own.layers.lookup(layer->index);
    // A region may be unable to see the values around it.
    return value && earlier <= write->second.earlier &&
                   value.getType() == op->getResult(0).getType() &&
                   value.getParentBlock() == op->getBlock()
               ? value
               : nullptr;
  }

  if (!isa<tensor::InsertSliceOp>(op) && !isNamed(op, "stablehlo.dynamic_update_slice"))
    return nullptr;
  const Value whole = wholeOf(op), update = updateOf(op);
  const std::optional<Layer> layer = layerOf(op, whole, update);
  if (!layer)
    return nullptr;
  Series *own = nullptr;
  if (auto before = writes.find(whole); before != writes.end())
    if (Series *open = before->second.series; open->dim == layer->dim &&
                                              open->layers.size() == before->second.earlier + 1 &&
                                              !open->layers.contains(layer->index))
      own = open;
  if (!own) {
    own = &series.emplace_back();
    own->dim = layer->dim;
  }
  const size_t earlier = own->layers.size();
  own->layers[layer->index] = {earlier, update};
  writes[op->getResult(0)] = {*layer, own, earlier};
  return nullptr;
}

/// Replaces the run of writes that ends in `last`, of which nothing else sees a step.
void Stacks::join(Operation *last) {
  const Value result = last->getResult(0);
  const int64_t dim = writes.at(result).layer.dim;
  std::map<int64_t, Value> layers;
  Value base = result;
  do {
    Operation *write = base.getDefiningOp();
    layers.try_emplace(writes.at(base).layer.index, updateOf(write));
    writes.erase(base);
    base = wholeOf(write);
  } while (writes.contains(base) && writes.at(base).layer.dim == dim && base.hasOneUse() &&
           base.getParentBlock() == last->getBlock());
  if (layers.size() == 1)
    return;

  builder.setInsertionPoint(last);
  builder.location = last->getLoc();
  builder.scope = scopeOf(last);
  SmallVector<Value> parts;
  int64_t end = 0;
  auto keepUpTo = [&](int64_t index) {
    if (end < index)
      parts.push_back(builder.slice(base, dim, end, index - end, isStableHlo(last)));
    end = index + 1;
  };
  for (auto [index, layer] : layers) {
    keepUpTo(index);
    if (rankOf(layer) != rankOf(result)) {
      Sizes shape(shapeOf(result));
      shape[dim] = 1;
      const RankedTensorType type = typeOf(result).clone(shape);
      layer = builder
                  .place(tensor::ReshapeOp::create(
                      builder, builder.location, type, layer,
                      arith::ConstantOp::create(builder, builder.location,
                                                builder.getI64TensorAttr(shape))))
                  ->getResult(0);
    }
    parts.push_back(layer);
  }
  keepUpTo(shapeOf(result)[dim]);
  last->replaceAllUsesWith(ValueRange(builder.concat(parts, dim, isStableHlo(last))));
}

bool Stacks::join(Block &block) {
  if (writes.empty())
    return false;
  // The others have been erased, and a new op could take the address of one.
  DenseMap<Value, Write> live;
  SmallVector<Operation *> inOrder;
  block.walk([&](Operation *op) {
    if (op->getNumResults() == 1 && writes.contains(op->getResult(0))) {
      live[op->getResult(0)] = writes.at(op->getResult(0));
      inOrder.push_back(op);
    }
  });
  writes = std::move(live);
  for (Operation *op : llvm::reverse(inOrder))
    if (writes.contains(op->getResult(0)))
      join(op);
  return true;
}

} // namespace kerf::foreign
