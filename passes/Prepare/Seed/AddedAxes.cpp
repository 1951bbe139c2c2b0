#include "AddedAxes.h"

#include "ModelPass.h"

#include "kerf/Dialect/Seeds.h"

namespace kerf {

static Status checkHasOwnAxes(const Mesh &mesh, const Mesh &own) {
  std::string added;
  for (auto [index, name] : llvm::enumerate(mesh.names()))
    if (!own.find(name))
      added += name + "=" + std::to_string(mesh.axis(index).size) + ",";
  for (auto [index, name] : llvm::enumerate(own.names()))
    if (const std::optional<Axis> given = mesh.find(name);
        (given ? given->size : 1) != own.axis(index).size)
      return Error{"the module is annotated for the mesh " + own.str() + ", not " + mesh.str(),
                   added.empty() ? "give no mesh, or annotate the model for the other one"
                                 : "give no mesh, or add to the module's axes, as in --mesh " +
                                       added + own.str()};
  return {};
}

static void open(dist::ConstraintOp constraint, dist::AxesAttr known) {
  const auto dims = llvm::to_vector(llvm::seq(std::ssize(constraint.getLayout().getDims())));
  if (constraint.getOpen() != ArrayRef(dims))
    constraint.setReplicatedAttr(known);
  constraint.setOpen(ArrayRef(dims));
}

/// Lets every layout of the module take axes other than the `known` ones.
static void openLayouts(func::FuncOp model, dist::AxesAttr known) {
  for (dist::ConstraintOp constraint : model.getOps<dist::ConstraintOp>())
    if (!constraint.getSeed() || constraint.getSeedAttr().getKind() != SeedKind::LayoutMap)
      open(constraint, known);

  SignatureEditor editor(model);
  Operation *terminator = model.front().getTerminator();
  OpBuilder builder(terminator);
  for (NamedTensor tensor : NamedTensor::all(model)) {
    auto layout = cast_or_null<dist::LayoutAttr>(tensor.get(attr::layout));
    if (!tensor.isOutput() && tensor.get(attr::fixed)) {
      editor.set(tensor.position(), attr::fixed, {});
      editor.set(tensor.position(), attr::confine, known);
    } else if (tensor.isOutput() && layout) {
      // A result's own layout is always closed.
      auto constraint =
          dist::ConstraintOp::create(builder, tensor.value().getLoc(), tensor.value(), layout);
      open(constraint, known);
      constraint.setSeedAttr(seedOf(tensor));
      terminator->setOperand(tensor.position() - model.getNumArguments(), constraint);
      for (StringRef name : {attr::layout, attr::fixed, attr::seed})
        editor.set(tensor.position(), name, {});
    }
  }
}

Result<Axes> extendMesh(func::FuncOp model, const Mesh &mesh) {
  const Mesh own = LayoutTable(model).mesh();
  KERF_TRY(checkHasOwnAxes(mesh, own));
  model->getParentOp()->setAttr(attr::mesh, LayoutTable::toAttr(model.getContext(), mesh));
  const LayoutTable layouts(model);
  Axes known, added;
  for (auto [index, name] : llvm::enumerate(mesh.names()))
    (own.find(name) ? known : added).push_back(mesh.axis(index));
  if (own.numAxes() > 0 &&
      llvm::any_of(added, [&](Axis axis) { return axis.size > 1 && axis != layouts.stageAxis(); }))
    openLayouts(model, layouts.toAttr(known));
  return added;
}

} // namespace kerf
