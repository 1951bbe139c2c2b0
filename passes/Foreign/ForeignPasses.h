// The passes that read other compilers' IR.

#ifndef KERF_PASSES_FOREIGN_FOREIGNPASSES_H
#define KERF_PASSES_FOREIGN_FOREIGNPASSES_H

#include "kerf/Passes/Passes.h"

namespace kerf {

#define GEN_PASS_DECL
#include "kerf/Passes/ForeignPasses.h.inc"

} // namespace kerf

#endif // KERF_PASSES_FOREIGN_FOREIGNPASSES_H
