// What tracing assumed of the sizes that an export leaves open. Where the model branches on a size,
// the graph holds only the branch that the example took, and a guard holds the condition.

#ifndef KERF_LIB_IMPORT_PT2_GUARDS_H
#define KERF_LIB_IMPORT_PT2_GUARDS_H

#include "Symbols.h"

namespace kerf::pt2 {

/// Refuses sizes that break a guard. If a guard cannot be checked, only the sizes of the export's
/// example are accepted, since every guard held for those.
Status checkGuards(const Json &exported, Symbols &symbols);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_GUARDS_H
