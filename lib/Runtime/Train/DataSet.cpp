#include "DataSet.h"

#include "../Transfer.h"
#include "Random.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Runtime/Train/Data.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>

namespace kerf::rt {

static bool hasMoreRows(const StoredTensor *tensor, const Binding &input) {
  return tensor && tensor->data && !input.shape.empty() &&
         tensor->shape.size() == input.shape.size() && tensor->shape[0] > input.shape[0] &&
         std::equal(input.shape.begin() + 1, input.shape.end(), tensor->shape.begin() + 1) &&
         tensor->strides == rowMajorStrides(tensor->shape);
}

Result<std::optional<DataSet>> DataSet::open(const TrainRequest &request, const Program &program) {
  KERF_LET(file, openBatch(request.data));
  const auto first = std::ranges::find_if(program.bindings, [&](const Binding &input) {
    return input.role == Role::Input && hasMoreRows(file.find(input.name), input);
  });
  if (first == program.bindings.end())
    return std::nullopt;
  KERF_TRY(adaptInputs(file, program, request.allowCopiedLabels));
  DataSet set;
  set.rows = file.find(first->name)->shape[0];
  set.batchSize = first->shape[0];
  set.file = std::move(file);
  for (const Binding &input : program.bindings) {
    if (input.role != Role::Input)
      continue;
    // An input that has no rows, such as a temperature, is the same in every batch.
    const StoredTensor *tensor = set.file.find(input.name);
    const bool hasRows = !input.shape.empty() && input.shape[0] == set.batchSize;
    if (tensor && (hasRows || hasMoreRows(tensor, input)) &&
        (!hasRows || tensor->shape.empty() || tensor->shape[0] != set.rows))
      return Error{quote(request.data) + " has " + std::to_string(set.rows) + " rows of " +
                       quote(first->name) + ", but its " + quote(input.name) + " is " +
                       formatShape(tensor->shape),
                   "give each tensor of a data set one row for each example"};
    KERF_TRY(set.batchOf(input, 0, 0));
  }
  return std::optional(std::move(set));
}

Result<StoredTensor> DataSet::batchOf(const Binding &input, int64_t seed, int64_t position) const {
  const StoredTensor *all = file.find(input.name);
  if (!hasMoreRows(all, input))
    return findMatchingTensor(file, input);
  const int64_t rowBytes = all->strides[0] * byteWidth(all->dtype);
  StoredTensor batch{all->dtype, input.shape, all->strides};
  batch.owned.reset(new char[batchSize * rowBytes]);
  batch.data = batch.owned.get();
  for (int64_t row = 0; row < batchSize; ++row)
    std::memcpy(batch.owned.get() + row * rowBytes,
                all->data + exampleAt(seed, position + row, rows) * rowBytes, rowBytes);
  KERF_TRY(checkFits(input, batch, describe(input) + " in " + quote(file.path)));
  return batch;
}

Status DataSet::writeBatch(Device &device, const Program &program, int64_t rank, int64_t seed,
                           int64_t position) const {
  for (const Binding &input : program.bindings) {
    if (input.role != Role::Input || !holds(input, rank))
      continue;
    KERF_LET(batch, batchOf(input, seed, position));
    KERF_TRY(writeBuffer(device, input,
                         [&](char *buffer) { return readShard(input, rank, batch, buffer); }));
  }
  return {};
}

} // namespace kerf::rt
