// Checks an attribute against its declaration in ODS; see Kerf/DiscardableAttrs.td.

#ifndef KERF_DIALECTS_DISCARDABLEATTRS_H
#define KERF_DIALECTS_DISCARDABLEATTRS_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/Operation.h"

namespace kerf {

/// `Op` is any op but a module or a function.
enum class AttributePlace { Module, Function, Argument, Result, Op };

/// A row of the table that a dialect's ODS generates.
struct DeclaredAttribute {
  StringRef name;
  SmallVector<AttributePlace, 3> places;
  StringRef holds; ///< "a string"
  bool (*accepts)(Attribute value);
};

bool isArrayOfStrings(Attribute value);

/// The place of the attributes of `op` itself.
AttributePlace placeOf(Operation *op);

/// Fails, with an error on `op`, unless `table` has such an attribute for this place.
LogicalResult verifyDeclared(ArrayRef<DeclaredAttribute> table, Operation *op, AttributePlace place,
                             NamedAttribute attribute);

} // namespace kerf

#endif // KERF_DIALECTS_DISCARDABLEATTRS_H
