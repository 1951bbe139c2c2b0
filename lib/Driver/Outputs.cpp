// Tries the places that a command will write to. Nothing is left in them.

#include "Commands.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Folder.h"
#include "kerf/Target/CUDA.h"

#include <filesystem>

namespace fs = std::filesystem;

namespace kerf::driver {

Status checkOutputs(const Options &options, bool writesProject) {
  const rt::RunRequest &run = options.run;
  if (run.isRemote())
    return {};
  if (writesProject) {
    KERF_TRY(checkProjectFolder(options.output));
    return checkFolderCanBeMade(options.output);
  }
  if (!run.profile.folder.empty())
    KERF_TRY(checkFolderCanBeMade(run.profile.folder));

  // A file may go in a folder that the run will make for something else.
  const bool makesFolders =
      !run.profile.folder.empty() || !run.train.save.empty() || !run.statistics.file.empty();
  for (const std::string &file :
       {options.output, options.html, options.report, run.outputs, run.train.saveGrads}) {
    if (file.empty() || file == "-" || file == run.profile.folder)
      continue;
    const std::string parent = fs::path(file).replace_filename(".");
    if (std::error_code ignored; makesFolders && !fs::exists(parent, ignored))
      KERF_TRY(checkFolderCanBeMade(parent));
    else
      KERF_TRY(PendingFile::create(file));
  }
  return {};
}

} // namespace kerf::driver
