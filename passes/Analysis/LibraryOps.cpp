#include "LibraryOps.h"

#include "kerf/Dialect/Dist.h"

namespace kerf {

bool isLibraryCall(Operation *op) { return isa<LibraryCallOpInterface>(op) || isCommunication(op); }

bool isInPlace(Operation *op) {
  return !op->getDiscardableAttrDictionary().empty() && op->getDiscardableAttr(attr::inPlace);
}

void markInPlace(Operation *op) {
  op->setDiscardableAttr(attr::inPlace, UnitAttr::get(op->getContext()));
}

} // namespace kerf
