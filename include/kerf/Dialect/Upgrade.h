// Opens IR of older versions.

#ifndef KERF_DIALECT_UPGRADE_H
#define KERF_DIALECT_UPGRADE_H

#include "kerf/Dialect/Kerf.h"

namespace kerf {

/// Brings a verified module, at any stage, to `irVersion`. The importer, the compiler and every
/// pass over the model call this first. A module that names no version, and has nothing of an
/// older one, stays as it is.
void upgradeModule(ModuleOp module);

} // namespace kerf

#endif // KERF_DIALECT_UPGRADE_H
