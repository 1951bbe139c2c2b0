// Which mesh axis has a role, whatever its name.
//
//   module attributes {dist.mesh = #dist.mesh<batch = 2, model = 4>,
//                      dist.roles = {dp = "batch", tp = "model"}}

#ifndef KERF_DIALECT_ROLES_H
#define KERF_DIALECT_ROLES_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Layout/AxisRoles.h"

namespace kerf {

/// The axis that the module gives `role`, or else the one of that name.
inline std::optional<Axis> findRole(func::FuncOp model, AxisRole role) {
  auto roles = model->getParentOp()->getAttrOfType<DictionaryAttr>(attr::roles);
  StringAttr name = roles ? roles.getAs<StringAttr>(nameOf(role)) : nullptr;
  return LayoutTable(model).mesh().find(name ? name.getValue() : nameOf(role));
}

/// The axes of more than one rank whose roles have `trait`, in the mesh's order. That of the
/// experts comes last, since only the last axis of a dimension can be gathered alone.
inline Axes findAxes(func::FuncOp model, RoleTrait trait) {
  Axes axes;
  for (const RoleInfo &info : allRoles())
    if (std::optional<Axis> axis = findRole(model, info.role);
        axis && axis->size > 1 && info.*trait)
      axes.push_back(*axis);
  const std::optional<Axis> experts = findRole(model, AxisRole::Expert);
  std::ranges::sort(axes, {}, [&](Axis axis) { return std::pair(axis == experts, axis.index); });
  return axes;
}

/// The roles of those of `axes` that store weights: "fsdp", "ep" or "fsdp * ep".
inline std::string nameStorage(func::FuncOp model, ArrayRef<Axis> axes) {
  std::string names;
  for (const RoleInfo &info : allRoles())
    if (std::optional<Axis> axis = findRole(model, info.role);
        axis && info.storesWeights && overlaps(axes, *axis))
      names += (names.empty() ? "" : " * ") + info.name.str();
  return names;
}

} // namespace kerf

#endif // KERF_DIALECT_ROLES_H
