#include "kerf/Runtime/RunFiles.h"

#include "kerf/Support/Folder.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {

namespace fs = std::filesystem;

Status checkMetricsAreKept(const TrainRequest &request) {
  std::error_code ignored;
  if (request.overwrite || appendsMetrics(request) ||
      !fs::is_regular_file(request.metrics, ignored) || fs::is_empty(request.metrics, ignored) ||
      // The shell has just opened that one for this run.
      fs::equivalent(request.metrics, "/dev/stdout", ignored) ||
      fs::equivalent(request.metrics, "/dev/stderr", ignored))
    return {};
  return Error{"--metrics is " + quote(request.metrics) +
                   ", which is not empty, and this new run would replace what it holds",
               "write to another file, discard it with --overwrite, or add to it with --resume"};
}

Status makeFolderEarly(const RunRequest &request, const std::string &file) {
  const fs::path parent = resolvePath(file).parent_path();
  for (const std::string &folder : {request.train.save, request.profile.folder})
    if (!file.empty() && !folder.empty() &&
        std::ranges::mismatch(parent, resolvePath(folder)).in1 == parent.end()) {
      std::error_code code;
      fs::create_directories(parent, code);
      if (code)
        return Error{"cannot create " + quote(parent.string()) + ": " + code.message()};
    }
  return {};
}

} // namespace kerf::rt
