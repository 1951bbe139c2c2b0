// Tries the places that a command will write to. Nothing is left in them.

#include "Commands.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Wording.h"
#include "kerf/Target/CUDA.h"

#include <filesystem>

namespace fs = std::filesystem;

namespace kerf::driver {

/// `folder` is made with its parents, so the nearest of them that exists must take a new entry.
static Status checkFolder(const std::string &folder) {
  std::error_code problem;
  fs::path nearest = fs::absolute(folder, problem);
  while (nearest.has_relative_path() && !fs::exists(fs::symlink_status(nearest, problem)))
    nearest = nearest.parent_path();
  const std::string refusal = "cannot create the folder " + quote(folder) + ": ";
  if (!fs::is_directory(nearest, problem))
    return Error{refusal + quote(nearest.string()) + " is not a folder", "name another place"};
  if (!PendingFile::create(nearest / ".kerf-trial").ok())
    return Error{refusal + quote(nearest.string()) + " cannot be written in", "name another place"};
  return {};
}

Status checkOutputs(const Options &options, bool writesProject) {
  const rt::RunRequest &run = options.run;
  if (run.isRemote())
    return {};
  if (writesProject) {
    KERF_TRY(checkProjectFolder(options.output));
    return checkFolder(options.output);
  }
  if (!run.profile.folder.empty())
    KERF_TRY(checkFolder(run.profile.folder));

  // A file may go in a folder that the run will make for something else.
  const bool makesFolders =
      !run.profile.folder.empty() || !run.train.save.empty() || !run.statistics.file.empty();
  for (const std::string &file :
       {options.output, options.html, options.report, run.outputs, run.train.saveGrads}) {
    if (file.empty() || file == "-" || file == run.profile.folder)
      continue;
    const std::string parent = fs::path(file).replace_filename(".");
    if (std::error_code ignored; makesFolders && !fs::exists(parent, ignored))
      KERF_TRY(checkFolder(parent));
    else
      KERF_TRY(PendingFile::create(file));
  }
  return {};
}

} // namespace kerf::driver
