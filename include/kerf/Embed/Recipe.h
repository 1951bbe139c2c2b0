// What the compiler leaves on a training program for its checkpoints to record.
// kerf/Runtime/Train/Recipe.h has the terms, and says when each trait counts.

#ifndef KERF_EMBED_RECIPE_H
#define KERF_EMBED_RECIPE_H

#include "kerf/Import/Import.h"
#include "kerf/Passes/CompileOptions.h"
#include "kerf/Runtime/Train/Recipe.h"

namespace kerf::embed {

/// The traits that tell a model from another whose weights have the same names and shapes. `module`
/// is as it was imported from `path`, which is empty for one that the caller built.
rt::NamedTexts identityOf(ModuleOp module, const std::string &path, const ImportOptions &import);

/// `import`, with what the importers must know of the compilation.
ImportOptions importFor(const CompileOptions &compile, ImportOptions import);

/// The recorded options that are compiled in. The runtime records and restores its own.
OptionTable compiledOptions(CompileOptions &compile, ImportOptions &import);

void recordRecipe(ModuleOp module, CompileOptions compile, ImportOptions import,
                  const rt::NamedTexts &identity);

/// The Hugging Face config of the model at `path`, or "".
std::string configOf(const std::string &path);

} // namespace kerf::embed

#endif // KERF_EMBED_RECIPE_H
