// Which mesh axis has a role, whatever its name.
//
//   module attributes {dist.mesh = #dist.mesh<batch = 2, model = 4>,
//                      dist.roles = {dp = "batch", tp = "model"}}

#ifndef KERF_DIALECT_ROLES_H
#define KERF_DIALECT_ROLES_H

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

/// The axis that the module gives `role`, or else the one of that name.
inline std::optional<Axis> findRole(func::FuncOp model, StringRef role) {
  auto roles = model->getParentOp()->getAttrOfType<DictionaryAttr>(attr::roles);
  StringAttr name = roles ? roles.getAs<StringAttr>(role) : nullptr;
  return LayoutTable(model).mesh().find(name ? name.getValue() : role);
}

} // namespace kerf

#endif // KERF_DIALECT_ROLES_H
