#include "Batch.h"

#include "DeviceGroups.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/FormatVariadic.h"

namespace kerf::foreign {

bool hasElements(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape() && type.getNumElements() > 0;
}

Axes without(ArrayRef<Axis> axes, ArrayRef<Axis> others) {
  return llvm::filter_to_vector<2>(axes, [&](Axis axis) { return !overlaps(others, axis); });
}

Axes unionOf(ArrayRef<Axis> first, ArrayRef<Axis> second) {
  Axes all(first);
  llvm::append_range(all, without(second, first));
  return all;
}

static Integers sizesOf(ArrayRef<Axis> axes) {
  return llvm::map_to_vector<4>(axes, [](Axis axis) { return axis.size; });
}

static Integers firstDims(size_t count) { return llvm::to_vector<4>(llvm::seq<int64_t>(count)); }

static Axes flatten(ArrayRef<Axes> lists) {
  Axes all;
  for (const Axes &axes : lists)
    llvm::append_range(all, axes);
  return all;
}

Batch BatchBuilder::arrange(const Batch &x, ArrayRef<Axis> axes) {
  Integers order, dims, shape = sizesOf(axes);
  for (auto [dim, axis] : llvm::enumerate(axes))
    if (const Axis *own = llvm::find(x.axes, axis); own != x.axes.end()) {
      order.push_back(own - x.axes.begin());
      dims.push_back(int64_t(dim));
    }
  for (int64_t size : x.localShape()) {
    order.push_back(std::ssize(order));
    dims.push_back(std::ssize(shape));
    shape.push_back(size);
  }
  // Folding might give back a value that is known with other axes.
  Value value = x.value;
  if (!llvm::is_sorted(order))
    value = TransposeOp::create(ops, b.location,
                                typeOf(value).clone(llvm::map_to_vector(
                                    order, [&](int64_t dim) { return shapeOf(value)[dim]; })),
                                value, order);
  if (axes.size() > x.axes.size())
    value = BroadcastOp::create(ops, b.location, typeOf(value).clone(shape), value, dims);
  return {value, Axes(axes)};
}

Batch BatchBuilder::deal(const Batch &x, ArrayRef<Axes> axes) {
  if (flatten(axes).empty())
    return x;
  Integers shape = sizesOf(x.axes), order = firstDims(shape.size()), rest;
  for (auto [size, own] : llvm::zip_equal(x.localShape(), axes)) {
    for (Axis axis : own) {
      order.push_back(std::ssize(shape));
      shape.push_back(axis.size);
    }
    rest.push_back(std::ssize(shape));
    shape.push_back(size / numPieces(own));
  }
  llvm::append_range(order, rest);
  Value cut = ReshapeOp::create(ops, b.location, typeOf(x.value).clone(shape), x.value);
  return {b.transpose(cut, order), unionOf(x.axes, flatten(axes))};
}

Batch BatchBuilder::collect(const Batch &x, ArrayRef<Axes> axes) {
  if (flatten(axes).empty())
    return x;
  const Axes kept = without(x.axes, flatten(axes));
  const Batch all = arrange(x, unionOf(kept, flatten(axes)));
  Integers shape = sizesOf(kept), order = firstDims(shape.size());
  int64_t next = std::ssize(kept);
  for (auto [dim, size, own] : llvm::enumerate(x.localShape(), axes)) {
    llvm::append_range(order, llvm::seq(next, next + std::ssize(own)));
    next += std::ssize(own);
    order.push_back(int64_t(all.axes.size() + dim));
    shape.push_back(size * numPieces(own));
  }
  return {ReshapeOp::create(ops, b.location, typeOf(x.value).clone(shape),
                            b.transpose(all.value, order)),
          kept};
}

Batch BatchBuilder::table(function_ref<int64_t(int64_t)> number) {
  auto positionsOf = [&](ArrayRef<Axis> axes) {
    return llvm::map_to_vector(llvm::seq(numPieces(axes)),
                               [&](int64_t member) { return positionOf(mesh, axes, member); });
  };
  const auto everywhere = positionsOf(manual.parts);
  const Axes axes = llvm::filter_to_vector<2>(manual.parts, [&](Axis axis) {
    return llvm::any_of(everywhere, [&](int64_t position) {
      return mesh.coordinate(axis, position) > 0 &&
             number(position) != number(position - mesh.rankStride(axis));
    });
  });
  auto slope = [&](Axis axis) { return number(mesh.rankStride(axis)) - number(0); };
  const bool isLinear = llvm::all_of(everywhere, [&](int64_t position) {
    int64_t expected = number(0);
    for (Axis axis : axes)
      expected += slope(axis) * mesh.coordinate(axis, position);
    return number(position) == expected;
  });

  const Integers shape = sizesOf(axes);
  auto splat = [&](int64_t value, ArrayRef<int64_t> sizes) {
    return b.integerSplat(value, sizes, ops.getI64Type());
  };
  Value value = splat(number(0), shape);
  for (auto [dim, axis] : llvm::enumerate(axes)) {
    Value index = b.iota(shape, int64_t(dim));
    const int64_t scale = isLinear ? slope(axis) : numPieces(ArrayRef(axes).drop_front(dim + 1));
    Value term = b.apply(Function::Mul, {index, splat(scale, shape)});
    value = isLinear || dim > 0 ? b.apply(Function::Add, {value, term}) : term;
  }
  if (isLinear)
    return {value, axes};
  // Looking the member's number up leaves the list whole, and the result free to be split.
  Value list = concatInGroups(
      b, llvm::map_to_vector(positionsOf(axes), [&](int64_t at) { return splat(number(at), 1); }),
      0);
  const std::string letters = std::string("abcdefghijklmnopqrstuvwxy").substr(0, axes.size());
  return {b.gather("z," + letters + "->" + letters, list, value), axes};
}

Batch BatchBuilder::keepOn(const Batch &x, function_ref<bool(int64_t)> chosen) {
  const Batch flags = table([&](int64_t position) { return int64_t(chosen(position)); });
  const Batch all = arrange(x, unionOf(flags.axes, x.axes));
  Value mask = b.broadcast(b.cast(flags.value, ops.getI1Type()), shapeOf(all.value),
                           firstDims(flags.axes.size()));
  return {ElementwiseOp::create(ops, b.location, all.value.getType(), Function::Select,
                                ValueRange{mask, all.value, b.splatLike(0, all.value)}),
          all.axes};
}

Batch BatchBuilder::sum(const Batch &x, ArrayRef<Axis> axes) {
  const Batch all = arrange(x, unionOf(x.axes, axes));
  Integers dims;
  for (auto [dim, axis] : llvm::enumerate(all.axes))
    if (overlaps(axes, axis))
      dims.push_back(int64_t(dim));
  const bool isBool = elementTypeOf(x.value).isInteger(1);
  return {b.reduce(isBool ? Reduction::Max : Reduction::Sum, all.value, dims),
          without(all.axes, axes)};
}

Result<Batch> BatchBuilder::constrain(const Batch &x, const Sharding &local, dist::SeedAttr seed) {
  const DeviceMesh &own = local.mesh ? *local.mesh : *manual.mesh;
  const Axes manualAxes = manual.mesh->translate(manual.parts);
  Layout layout;
  for (Axis axis : x.axes)
    layout.dims.push_back(manual.mesh->translate(axis));
  for (auto [size, axes] : llvm::zip_equal(x.localShape(), local.layout.dims)) {
    layout.dims.push_back(joinParts(size, own.translate(axes)));
    for (Axis axis : layout.dims.back())
      if (overlaps(manualAxes, axis))
        return Error{"the sharding uses axis " + quote(layouts.mesh().names()[axis.index]) +
                         ", which is manual here",
                     "inside a manual region, shard only over the other axes"};
  }
  if (layout.dims.empty())
    return x;

  auto constraint = dist::ConstraintOp::create(ops, b.location, x.value, layouts.toAttr(layout));
  constraint.setSeedAttr(seed);
  const int64_t leading = std::ssize(x.axes);
  if (!local.priorities.empty()) {
    Integers priorities(leading, 0);
    llvm::append_range(priorities, local.priorities);
    constraint.setPriorities(ArrayRef(priorities));
  }
  if (local.open.empty() || numPieces(manualAxes) == layouts.mesh().numRanks())
    return Batch{constraint, x.axes};
  constraint.setOpen(
      ArrayRef(llvm::map_to_vector(local.open, [&](int64_t dim) { return leading + dim; })));
  if (const Axes barred = unionOf(manualAxes, own.translate(local.replicated)); !barred.empty())
    constraint.setReplicatedAttr(layouts.toAttr(sortedSet(barred)));
  return Batch{constraint, x.axes};
}

Batch BatchBuilder::pin(const Batch &x, dist::SeedAttr seed, ArrayRef<Axis> confined) {
  const int64_t rank = std::ssize(x.localShape());
  Batch pinned = *constrain(x, {.layout = Layout::replicated(rank), .open = firstDims(rank)}, seed);
  if (pinned.value != x.value && !confined.empty())
    pinned.value.getDefiningOp()->setDiscardableAttr(
        attr::confine, layouts.toAttr(manual.mesh->translate(confined)));
  return pinned;
}

dist::SeedAttr seedFor(Operation *op, StringRef noun) {
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  return dist::SeedAttr::get(op->getContext(), SeedKind::Other,
                             "the " + noun.str() +
                                 (place ? " on line " + std::to_string(place.getLine()) : ""));
}

Status Batches::replace(Value local, const Batch &batch) {
  if (Type actual = typeOf(batch.value).clone(batch.localShape()); actual != local.getType())
    return Error{llvm::formatv("the op has a {0}, where its operands and shardings give a {1}",
                               local.getType(), actual)};
  local.replaceAllUsesWith(batch.value);
  record(batch);
  return {};
}

} // namespace kerf::foreign
