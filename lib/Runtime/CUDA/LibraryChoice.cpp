#include "LibraryChoice.h"

#include "kerf/Support/Formatting.h"

#include <cstdio>
#include <cstdlib>

namespace kerf::cuda {

Result<CudnnUse> readCudnnUse() {
  const char *variable = std::getenv("KERF_CUDNN");
  const std::string mode = variable && *variable ? variable : "on";
  if (mode != "on" && mode != "off" && mode != "nondeterministic")
    return Error{"KERF_CUDNN cannot be " + quote(mode),
                 "set it to 'on', 'off' or 'nondeterministic'"};
  return mode == "on" ? CudnnUse::On : mode == "off" ? CudnnUse::Off : CudnnUse::Nondeterministic;
}

Error builtWithoutCudnn() {
  return {"the program was built without it",
          "install cuDNN 9.16 or later, set CUDNN_ROOT to its folder and build again"};
}

void warnOfOwnKernel(const std::string &subject, const Error &reason) {
  std::fprintf(stderr,
               "warning: %s runs on the slower portable kernel, not on cuDNN: %s\n"
               "note: %sset KERF_CUDNN=off to choose that kernel without this warning\n",
               subject.c_str(), reason.message.c_str(),
               reason.remedy.empty() ? "" : (reason.remedy + ", or ").c_str());
}

Result<bool> keepAgreed(const rt::Program &program, int64_t rank, Candidates candidatesIn,
                        std::set<const rt::Instruction *> &taken, Collectives &collectives,
                        const std::string &purpose) {
  std::vector<const rt::Instruction *> all;
  size_t firstOwn = 0, endOwn = 0;
  for (const rt::Program &part : program.allParts()) {
    const std::vector<const rt::Instruction *> candidates = candidatesIn(part);
    if (&part == &program.partOf(rank))
      firstOwn = all.size(), endOwn = all.size() + candidates.size();
    all.insert(all.end(), candidates.begin(), candidates.end());
  }

  struct Votes {
    bool taken = false, left = false;
  };
  std::vector<Votes> votes(all.size());
  for (size_t i = firstOwn; i < endOwn; ++i)
    votes[i] = {taken.contains(all[i]), !taken.contains(all[i])};
  KERF_TRY(collectives.takeLargest(std::as_writable_bytes(std::span(votes)), purpose));
  bool differed = false;
  for (size_t i = firstOwn; i < endOwn; ++i)
    if (votes[i].taken && votes[i].left) {
      taken.erase(all[i]);
      differed = true;
    }
  return differed;
}

} // namespace kerf::cuda
