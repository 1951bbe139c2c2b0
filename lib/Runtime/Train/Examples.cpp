#include "Examples.h"

#include "../Sources.h"
#include "DataSet.h"
#include "TokenFile.h"
#include "kerf/Runtime/Train/Data.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <filesystem>

namespace kerf::rt {

Result<std::unique_ptr<Examples>> Examples::open(const std::string &path,
                                                 const TrainRequest &request,
                                                 const Program &program, Purpose purpose) {
  TrainRequest asked = request;
  asked.data = path;
  // A run that trains on tokens may be evaluated on rows.
  if (std::error_code ignored;
      purpose == Evaluation &&
      (path.ends_with(".safetensors") || std::filesystem::is_directory(path, ignored)))
    asked.tokenType.reset();
  return holdsTokens(asked) ? TokenFile::open(asked, program)
                            : DataSet::open(asked, program, purpose);
}

Result<Batch> Examples::read(std::span<const int64_t> indices) const {
  if (std::ssize(indices) != batchSize ||
      std::ranges::any_of(indices, [&](int64_t index) { return index < 0 || index >= count; }))
    return Error{"a batch takes " + std::to_string(batchSize) + " of the " + std::to_string(count) +
                     " examples, but others were asked for",
                 "this is a bug in kerf"};
  return gather(indices);
}

bool Examples::continues(const Position &saved) const {
  return saved.tokens == start.tokens && saved.sequenceLength == start.sequenceLength &&
         (saved.dataChecksum.empty() || saved.dataChecksum == start.dataChecksum);
}

Status writeBatch(Device &device, const Program &program, int64_t rank, const Batch &batch) {
  for (const Binding &input : program.bindings) {
    if (input.role != Role::Input)
      continue;
    const auto found = batch.find(input.name);
    if (found == batch.end() || found->second.shape != input.shape)
      return Error{"the batch has no " + describe(input) + " of " + formatShape(input.shape),
                   "this is a bug in kerf"};
    KERF_TRY(loadShard(input, rank, found->second, device));
  }
  return {};
}

} // namespace kerf::rt
