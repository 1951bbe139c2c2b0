#include "../DiscardableAttrs.h"
#include "../PerQuery.h"

#include "kerf/Dialect/Exec.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kerf;
using namespace kerf::exec;

#include "kerf/Dialect/ExecDialect.cpp.inc"
#include "kerf/Dialect/ExecEnums.cpp.inc"
#include "kerf/Dialect/ExecInterfaces.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "kerf/Dialect/ExecTypes.cpp.inc"
#define GET_OP_CLASSES
#include "kerf/Dialect/ExecOps.cpp.inc"

void ExecDialect::initialize() {
  addTypes<EventType, TaskType>();
  addOperations<
#define GET_OP_LIST
#include "kerf/Dialect/ExecOps.cpp.inc"
      >();
}

LogicalResult ExecDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  static const DeclaredAttribute table[] = {KERF_EXEC_ATTRIBUTE_TABLE};
  return verifyDeclared(table, op, placeOf(op), attribute);
}
