#include "DiscardableAttrs.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringExtras.h"

namespace kerf {

bool isArrayOfStrings(Attribute value) {
  auto list = dyn_cast<ArrayAttr>(value);
  return list && llvm::all_of(list, llvm::IsaPred<StringAttr>);
}

AttributePlace placeOf(Operation *op) {
  return isa<ModuleOp>(op)              ? AttributePlace::Module
         : isa<FunctionOpInterface>(op) ? AttributePlace::Function
                                        : AttributePlace::Op;
}

LogicalResult verifyDeclared(ArrayRef<DeclaredAttribute> table, Operation *op, AttributePlace place,
                             NamedAttribute attribute) {
  const StringRef name = attribute.getName();
  SmallVector<StringRef, 16> others;
  for (const DeclaredAttribute &declared : table) {
    if (!llvm::is_contained(declared.places, place))
      continue;
    if (declared.name == name)
      return declared.accepts(attribute.getValue())
                 ? success()
                 : op->emitError() << "'" << name << "' must be " << declared.holds;
    others.push_back(declared.name);
  }
  return op->emitError() << "unknown attribute '" << name << "'; here "
                         << (others.empty() ? "its dialect has none"
                                            : "the attributes are " + llvm::join(others, ", "));
}

} // namespace kerf
