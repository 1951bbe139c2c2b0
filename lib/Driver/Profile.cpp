// `kerf profile`: a window of steps on random data.

#include "Commands.h"
#include "ReferenceComparison.h"

#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"

namespace kerf::driver {

Status profileCommand(const Options &options) {
  KERF_LET(scratch, TemporaryFolder::create());
  Job job(options);
  rt::RunRequest &request = job.options.run;
  KERF_TRY(job.import());
  KERF_TRY(checkNothingIsOverwritten(job));
  // The model is kept, so that a bad layout map is refused before any data is made.
  OwningOpRef<ModuleOp> imported = job.module().clone();
  KERF_TRY(job.compile());
  KERF_TRY(checkMachine(job));
  KERF_TRY(completeFiles(job, imported->lookupSymbol<func::FuncOp>("main"), scratch->path));

  if (options.compile.train) {
    request.train.data = std::exchange(request.inputs, "");
    request.train.eosToken.reset();
    request.train.steps = request.profile.window.length();
    request.train.quiet = true;
  } else {
    request.outputs = scratch->path + "/outputs.safetensors";
    request.repeat = request.profile.window.length();
  }
  KERF_TRY(job.run());
  if (request.isRemote())
    return {};

  const bool hasKernels = request.profile.kinds != rt::ProfileKinds::Memory;
  KERF_LET(summary,
           MappedFile::open(options.output + (hasKernels ? "/summary.txt" : "/memory.txt")));
  return print(std::string(summary->bytes()) + "\nPerfetto opens " +
               quote(options.output + (hasKernels ? "/trace.json" : "/memory.json")) + ".\n");
}

} // namespace kerf::driver
