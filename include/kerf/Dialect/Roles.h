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

/// The axes of more than one rank whose roles have `trait`, in the mesh's order.
inline Axes findAxes(func::FuncOp model, RoleTrait trait) {
  Axes axes;
  for (const RoleInfo &info : allRoles())
    if (std::optional<Axis> axis = findRole(model, info.role);
        axis && axis->size > 1 && info.*trait)
      axes.push_back(*axis);
  llvm::sort(axes);
  return axes;
}

} // namespace kerf

#endif // KERF_DIALECT_ROLES_H
