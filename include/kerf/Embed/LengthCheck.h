// A cache is right only if no position's result depends on how long the sequence will be.

#ifndef KERF_EMBED_LENGTHCHECK_H
#define KERF_EMBED_LENGTHCHECK_H

#include "kerf/Import/Import.h"
#include "kerf/Passes/CompileOptions.h"

namespace kerf::embed {

/// Refuses a model whose constants change when it is imported at another length. `module` is as it
/// was imported from `path`. A model of one fixed length passes.
Status checkIgnoresLength(ModuleOp module, const std::string &path, ImportOptions import,
                          const CompileOptions &options);

} // namespace kerf::embed

#endif // KERF_EMBED_LENGTHCHECK_H
