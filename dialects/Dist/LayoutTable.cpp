#include "kerf/Dialect/LayoutTable.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Layout/AxisRoles.h"
#include "kerf/Support/Formatting.h"

using namespace kerf::dist;

namespace kerf {

LayoutTable::LayoutTable(Operation *op) : context(op->getContext()) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  if (auto mesh = module ? module->getAttrOfType<MeshAttr>(attr::mesh) : nullptr)
    for (auto [name, size] : llvm::zip_equal(mesh.getNames(), mesh.getSizes()))
      (void)ranks.addAxis(name, size); // The attribute's verifier has made the same calls.
}

std::optional<Axis> LayoutTable::timeAxis() const {
  std::optional<Axis> axis = ranks.find(microbatchAxis);
  return axis && axis->index == 0 && axis->size > 1 ? axis : std::nullopt;
}

std::optional<Axis> LayoutTable::stageAxis() const {
  std::optional<Axis> axis = ranks.find(nameOf(AxisRole::Pipeline));
  return axis && axis->size > 1 ? axis : std::nullopt;
}

std::vector<std::pair<std::string, int64_t>> LayoutTable::rankAxes() const {
  std::vector<std::pair<std::string, int64_t>> axes;
  for (unsigned index = timeAxis() ? 1 : 0; index < ranks.numAxes(); ++index)
    axes.emplace_back(ranks.names()[index], ranks.axis(index).size);
  return axes;
}

MeshAttr LayoutTable::toAttr(MLIRContext *context, const Mesh &mesh) {
  SmallVector<StringAttr> names;
  SmallVector<int64_t> sizes;
  for (auto [index, name] : llvm::enumerate(mesh.names())) {
    names.push_back(StringAttr::get(context, name));
    sizes.push_back(mesh.axis(index).size);
  }
  return MeshAttr::get(context, names, sizes);
}

Axes LayoutTable::fromAttr(AxesAttr axes) const {
  Axes result;
  for (AxisAttr axis : axes.getAxes()) {
    Axis whole = *ranks.find(axis.getName());
    Axis part = axis.getSize() ? Axis{whole.index, axis.getSize(), axis.getStride()} : whole;
    if (part.size > 1)
      result.push_back(part);
  }
  return result;
}

Layout LayoutTable::fromAttr(LayoutAttr layout) const {
  Layout result;
  for (AxesAttr axes : layout.getDims())
    result.dims.push_back(fromAttr(axes));
  result.pending = sortedSet(fromAttr(layout.getPending()));
  result.pendingIsMax = !result.pending.empty() && layout.getReduction() == Reduction::Max;
  return result;
}

AxesAttr LayoutTable::toAttr(ArrayRef<Axis> axes) const {
  SmallVector<AxisAttr> result;
  for (Axis axis : axes) {
    auto name = StringAttr::get(context, ranks.names()[axis.index]);
    bool isWhole = axis == ranks.axis(axis.index);
    result.push_back(AxisAttr::get(context, name, isWhole ? 0 : axis.size, axis.stride));
  }
  return AxesAttr::get(context, result);
}

LayoutAttr LayoutTable::toAttr(const Layout &layout) const {
  auto dims = llvm::map_to_vector(layout.dims, [&](const Axes &axes) { return toAttr(axes); });
  return LayoutAttr::get(context, dims, toAttr(layout.pending),
                         layout.pendingIsMax ? Reduction::Max : Reduction::Sum);
}

Status LayoutTable::check(ArrayRef<AxesAttr> lists) const {
  Axes seen;
  for (AxesAttr axes : lists) {
    for (AxisAttr axis : axes.getAxes()) {
      std::string name = axis.getName().str();
      std::optional<Axis> whole = ranks.find(name);
      if (!whole)
        return Error{"the mesh has no axis " + quote(name),
                     ranks.numAxes() ? "its axes are " + quoteAll(ranks.names())
                                     : "give the module a dist.mesh"};
      int64_t size = axis.getSize(), stride = axis.getStride();
      if (size != 0 && (whole->size % size != 0 || whole->size / size % stride != 0))
        return Error{"axis " + quote(name) + " of size " + std::to_string(whole->size) +
                     " has no part of size " + std::to_string(size) + " by " +
                     std::to_string(stride)};
    }
    for (Axis axis : fromAttr(axes)) {
      if (overlaps(seen, axis))
        return Error{"axis " + quote(ranks.names()[axis.index]) + " is used twice"};
      seen.push_back(axis);
    }
  }
  return {};
}

Status LayoutTable::check(LayoutAttr layout, size_t rank) const {
  if (layout.getDims().size() != rank)
    return Error{"a layout of " + std::to_string(layout.getDims().size()) +
                 " dimensions is on a tensor of " + std::to_string(rank)};
  SmallVector<AxesAttr> lists(layout.getDims());
  lists.push_back(layout.getPending());
  return check(lists);
}

Layout LayoutTable::get(Value value) const {
  // Until the module has a mesh, the axes of a constraint are only names.
  if (auto constraint = value.getDefiningOp<ConstraintOp>(); constraint && ranks.numAxes() > 0) {
    const Layout written = fromAttr(constraint.getLayout());
    const std::optional<ArrayRef<int64_t>> factors = constraint.getFactors();
    return factors ? spreadOverFactors(written, *factors, shapeOf(value)) : written;
  }
  Attribute stored;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    stored = function.getArgAttr(argument.getArgNumber(), attr::layout);
  } else {
    stored = value.getDefiningOp()->getDiscardableAttr(attr::layout);
    if (auto several = dyn_cast_or_null<ArrayAttr>(stored))
      stored = several[cast<OpResult>(value).getResultNumber()];
  }
  return stored ? fromAttr(cast<LayoutAttr>(stored)) : Layout::replicated(rankOf(value));
}

void LayoutTable::set(Value value, const Layout &layout) const {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
    return function.setArgAttr(argument.getArgNumber(), attr::layout, toAttr(layout));
  }
  Operation *op = value.getDefiningOp();
  if (isa<ConstraintOp>(op))
    return;
  SmallVector<Attribute> all;
  for (Value result : op->getResults())
    all.push_back(toAttr(result == value ? layout : get(result)));
  op->setDiscardableAttr(attr::layout, all.size() == 1 ? all[0] : ArrayAttr::get(context, all));
}

bool LayoutTable::mayGain(ConstraintOp constraint, unsigned dim, Axis axis) const {
  return constraint.isOpen(dim) &&
         !(constraint.getReplicated() && overlaps(fromAttr(constraint.getReplicatedAttr()), axis));
}

std::optional<Layout> LayoutTable::getResult(func::FuncOp function, unsigned index) const {
  if (auto layout = function.getResultAttrOfType<LayoutAttr>(index, attr::layout))
    return fromAttr(layout);
  return std::nullopt;
}

Axes LayoutTable::batchAxes(func::FuncOp model) const {
  Axes found;
  for (BlockArgument argument : model.getArguments()) {
    NamedTensor tensor = *NamedTensor::of(argument);
    if (!tensor.isInput())
      continue;
    for (auto [source, axes] : llvm::zip_equal(tensor.view().getDims(), get(argument).dims))
      for (Axis axis : axes)
        if (source == 0 && !overlaps(found, axis))
          found.push_back(axis);
  }
  return found;
}

} // namespace kerf
