// `kerf generate`, and the sizes that its prompts give the program.

#include "Commands.h"
#include "Job.h"
#include "kerf/Runtime/Prompts.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

namespace kerf::driver {

/// Gives the model those of the sizes that it takes. An export may fix either, and the run then
/// fits its prompts to that.
static Status offerSizes(Options &options, int64_t rows, int64_t positions) {
  Status first;
  for (auto [offersRows, offersPositions] :
       {std::pair(true, true), {false, true}, {true, false}, {false, false}}) {
    Job job(options);
    job.printsWarnings = false;
    ImportOptions &sizes = job.options.import;
    if (offersRows && !sizes.batchSize)
      sizes.batchSize = rows;
    if (offersPositions && !sizes.seqLen)
      sizes.seqLen = positions;
    const ImportOptions offered = sizes;
    const Status status = job.import();
    if (status.ok()) {
      options.import = offered;
      return {};
    }
    if (first.ok() ||
        (!options.import.batchSize && first.error().code == ErrorCode::BatchSizeDoesNotFit))
      first = status;
  }
  if (options.import.seqLen || first.error().code != ErrorCode::SeqLenDoesNotFit)
    return first;
  return Error{first.error().message, "the prompt and the new tokens need " +
                                          std::to_string(positions) +
                                          " positions: lower --max-new-tokens"};
}

Status generateCommand(const Options &given) {
  Options options = given;
  options.compile.decode = true;
  KERF_LET(prompts, rt::readPrompts(options.run));
  const int64_t longest = std::ssize(std::ranges::max(prompts, {}, &rt::Tokens::size));
  const int64_t needed = std::max<int64_t>(longest + options.run.generation.newTokens - 1, 2);
  KERF_TRY(offerSizes(options, std::ssize(prompts), needed));
  // Chunks of one size, and as few as the usual size would take, waste least on padding.
  if (const int64_t filled = std::max<int64_t>(longest - 1, 1); options.compile.prefillChunk == 0)
    options.compile.prefillChunk =
        llvm::divideCeil(filled, llvm::divideCeil(filled, CompileOptions::usualChunk));
  return runCommand(options);
}

} // namespace kerf::driver
