#include "DataSet.h"

#include "../InputChanges.h"
#include "kerf/Formats/ModelWeights.h"
#include "kerf/Runtime/SequenceInputs.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kerf::rt {

/// Checkpoints of version 3 have the checksum of a whole file, with no prefix.
constexpr const char *fingerprintPrefix = "rows-";

static bool hasRowsFor(const StoredTensor *tensor, const Binding &input) {
  return input.role == Role::Input && tensor && !input.shape.empty() && input.shape[0] > 0 &&
         tensor->shape.size() == input.shape.size() &&
         std::equal(input.shape.begin() + 1, input.shape.end(), tensor->shape.begin() + 1);
}

/// The input whose first dimension is the batch: one of which the data has another number of rows,
/// or else the one with most dimensions.
const Binding *DataSet::findLead(Purpose purpose) const {
  const Binding *deepest = nullptr;
  for (const Binding &input : program->bindings) {
    if (!hasRowsFor(data.files.front().find(input.name), input))
      continue;
    auto differs = [&](const TensorFile &file) {
      return file.find(input.name)->shape != input.shape;
    };
    if (std::ranges::any_of(data.files, differs) &&
        (purpose == Evaluation || data.rowsOf(input.name) >= input.shape[0]))
      return &input;
    if (!deepest || input.shape.size() > deepest->shape.size())
      deepest = &input;
  }
  return deepest;
}

Status DataSet::chooseTensors(const Binding *lead) {
  const TensorFile &first = data.files.front();
  for (const auto &entry : first.tensors)
    if (describesTokens(entry.first) || entry.first == "shift_labels")
      used.insert(entry.first);
  for (const Binding &input : program->bindings) {
    const StoredTensor *tensor = input.role == Role::Input ? first.find(input.name) : nullptr;
    if (!tensor)
      continue;
    used.insert(input.name);
    // An input that has no rows, such as a temperature, is the same in every batch.
    const bool hasRows = !input.shape.empty() && input.shape[0] == batchSize;
    if (!hasRows)
      data.perRow.erase(input.name);
    if (!lead || (count == batchSize && data.files.size() == 1) ||
        (hasRows ? data.perRow.contains(input.name)
                 : !hasRowsFor(tensor, input) || tensor->shape[0] <= input.shape[0]))
      continue;
    auto ragged = std::ranges::find_if(data.files, [&](const TensorFile &file) {
      const std::vector<int64_t> &shape = file.find(input.name)->shape;
      return shape.empty() || shape[0] != file.find(lead->name)->shape[0];
    });
    const TensorFile &file = ragged == data.files.end() ? first : *ragged;
    return Error{quote(file.path) + " has " + std::to_string(file.find(lead->name)->shape[0]) +
                     " rows of " + quote(lead->name) + ", but its " + quote(input.name) + " is " +
                     formatShape(file.find(input.name)->shape),
                 "give each tensor of a data set one row for each example"};
  }
  for (const std::string &name : used)
    if (!data.perRow.contains(name))
      KERF_TRY(data.checkIsShared(name));
  return {};
}

Result<std::unique_ptr<Examples>> DataSet::open(const TrainRequest &request, const Program &program,
                                                Purpose purpose) {
  auto set = std::make_unique<DataSet>();
  KERF_LET(files, DataFiles::open(request.data));
  DataFiles &data = set->data = std::move(files);
  set->program = &program;
  const Binding *lead = set->findLead(purpose);
  data.countRowsBy(lead ? lead->name : "");
  set->count = lead ? data.rows() : 1;
  set->batchSize = lead ? lead->shape[0] : 1;
  if (set->count == 0 || (purpose == Training && set->count < set->batchSize)) {
    if (data.files.size() == 1)
      KERF_TRY(findMatchingTensor(data.files.front(), *lead));
    return Error{quote(request.data) + " has " + std::to_string(set->count) +
                     " rows in all, but a batch takes " + std::to_string(set->batchSize),
                 "use more data, or a smaller batch"};
  }
  KERF_TRY(set->chooseTensors(lead));

  std::set<std::string> judged = data.tokenTensors();
  std::erase_if(judged, [&](const std::string &name) { return !set->used.contains(name); });
  KERF_LET(sample, data.sample(judged));
  KERF_LET(shifts, judgeInputs(sample, program, request.allowCopiedLabels));
  set->shiftsLabels = shifts;
  if (lead && data.files.size() > 1)
    KERF_TRY(set->checkFilesAgree(judged, lead->name, request.allowCopiedLabels));

  std::vector<int64_t> indices(set->batchSize);
  for (int64_t row = 0; row < set->batchSize; ++row)
    indices[row] = row % set->count;
  // Without this the error for a missing input could not suggest a name.
  for (const Binding &input : program.bindings)
    if (input.role == Role::Input && !set->used.contains(input.name) &&
        !(input.name == "labels" && set->used.contains("shift_labels")))
      KERF_TRY(findMatchingTensor(data.files.front(), input));
  KERF_LET(batch, set->gather(indices));
  if (set->count == set->batchSize)
    set->whole = std::move(batch);
  KERF_LET(sum, set->fingerprint());
  set->start.dataChecksum = std::move(sum);
  return std::unique_ptr<Examples>(std::move(set));
}

/// Each file may have been written by another script.
Status DataSet::checkFilesAgree(const std::set<std::string> &judged, const std::string &lead,
                                bool allowCopiedLabels) const {
  constexpr int64_t mostRows = 16;
  int64_t first = 0;
  for (const TensorFile &file : data.files) {
    const int64_t rows = file.find(lead)->shape[0];
    std::vector<int64_t> indices(std::min(rows, mostRows));
    std::iota(indices.begin(), indices.end(), std::exchange(first, first + rows));
    if (indices.empty())
      continue;
    KERF_LET(sample, data.gather(judged, indices));
    sample.path = file.path;
    KERF_LET(shifts, judgeInputs(sample, *program, allowCopiedLabels));
    if (shifts != shiftsLabels)
      return Error{"the labels of " + quote(file.path) + (shifts ? " equal" : " do not equal") +
                       " its tokens, unlike those of other files of the data set",
                   "shift the labels of all the files, or of none"};
  }
  return {};
}

Result<std::string> DataSet::fingerprint() const {
  KERF_LET(sample, data.sample(used));
  std::string sums = std::to_string(count);
  for (const auto &[name, tensor] : sample.tensors)
    sums +=
        name + checksumText(std::string_view(tensor.data, *denseBytes(tensor.dtype, tensor.shape)));
  return fingerprintPrefix + checksumText(sums);
}

bool DataSet::continues(const Position &saved) const {
  if (Examples::continues(saved))
    return true;
  if (saved.tokens != 0 || saved.dataChecksum.starts_with(fingerprintPrefix) ||
      data.files.size() != 1)
    return false;
  const auto file = MappedFile::open(data.files.front().path);
  return file.ok() && checksumText((*file)->bytes()) == saved.dataChecksum;
}

Result<Batch> DataSet::adapt(TensorFile rows) const {
  KERF_TRY(changeInputs(rows, *program, shiftsLabels));
  Batch batch;
  for (const Binding &input : program->bindings)
    if (input.role == Role::Input && !batch.contains(input.name)) {
      KERF_LET(tensor, findMatchingTensor(rows, input));
      batch[input.name] = std::move(tensor);
    }
  return batch;
}

Result<Batch> DataSet::gather(std::span<const int64_t> indices) const {
  std::vector<int64_t> inOrder(whole ? count : 0);
  std::iota(inOrder.begin(), inOrder.end(), 0);
  if (whole && std::ranges::equal(indices, inOrder))
    return *whole;
  KERF_LET(rows, data.gather(used, indices));
  return adapt(std::move(rows));
}

} // namespace kerf::rt
