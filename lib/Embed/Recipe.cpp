#include "kerf/Embed/Recipe.h"

#include "kerf/Target/Program.h"

#include "llvm/Support/FileSystem.h"

namespace kerf::embed {

ImportOptions importFor(const CompileOptions &compile, ImportOptions import) {
  import.train = compile.train;
  import.decode = compile.decode;
  import.entry = compile.entry;
  import.parameters = compile.parameters;
  return import;
}

OptionTable compiledOptions(CompileOptions &compile, ImportOptions &import) {
  OptionTable table = joinTables({optionTable(compile), optionTable(import)});
  std::erase_if(table, [](const Option &option) { return !option.has(Option::Recorded); });
  return table;
}

void recordRecipe(ModuleOp module, CompileOptions compile, ImportOptions import,
                  const rt::NamedTexts &identity) {
  rt::NamedTexts options;
  for (const Option &option : compiledOptions(compile, import))
    if (!option.isDefault())
      options[option.flag] = option.text();
  attachRecipe(module, options, identity);
}

std::string configOf(const std::string &path) {
  if (llvm::sys::fs::is_directory(path))
    return path + "/config.json";
  return path.ends_with(".json") ? path : "";
}

} // namespace kerf::embed
