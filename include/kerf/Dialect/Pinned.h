// Casts that change no type, but say where the model asks for one.

#ifndef KERF_DIALECT_PINNED_H
#define KERF_DIALECT_PINNED_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

inline bool isPinned(Operation *op) { return op && op->hasAttr(attr::pinned); }

} // namespace kerf

#endif // KERF_DIALECT_PINNED_H
