#include "Evaluation.h"

#include "../Sources.h"
#include "../Transfer.h"
#include "Hyperparameters.h"
#include "Step.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <cstring>
#include <future>

namespace kerf::rt {
namespace {

struct Mean {
  std::string name;
  std::optional<std::string> counter; ///< The output that has its count.
  double sum = 0, count = 0;
};

/// A count holds only if the compiler took the same dimension for the batch as the data has.
Mean meanOf(const Program &entry, int64_t batchSize, const std::string &name) {
  const std::string counter = countPrefix + ("of " + std::to_string(batchSize)) + " " + name;
  return {name,
          findBinding(entry, Role::Output, counter).ok() ? std::optional(counter) : std::nullopt};
}

/// The loss comes first.
std::vector<Mean> meansOf(const Program &entry, int64_t batchSize, int64_t rank) {
  std::vector<Mean> means = {meanOf(entry, batchSize, "loss")};
  for (const Binding &output : entry.bindings)
    if (output.role == Role::Output && output.name.starts_with(metricPrefix) && holds(output, rank))
      means.push_back(meanOf(entry, batchSize, output.name));
  return means;
}

/// One run of the entry.
struct Visit {
  int64_t first;
  double weight = 1;
  bool isWhole = false;
};

std::vector<Visit> planVisits(int64_t examples, int64_t batchSize) {
  std::vector<Visit> visits;
  const int64_t rest = examples % batchSize;
  for (int64_t first = 0; first < examples - rest; first += batchSize)
    visits.push_back({first, 1, /*isWhole=*/true});
  if (rest > 1)
    visits.push_back({examples - rest});
  if (rest > 0)
    visits.push_back({examples - 1, double(rest > 1 ? rest - batchSize : 1) / double(batchSize)});
  return visits;
}

Status add(Mean &mean, const Visit &visit, const Program &entry, Device &device, int64_t rank) {
  if (!mean.counter && !visit.isWhole)
    return {};
  KERF_LET(value, readScalar(entry, device, rank, mean.name));
  KERF_LET(count, mean.counter ? readScalar(entry, device, rank, *mean.counter) : 1.0);
  // The mean of nothing is NaN.
  mean.sum += count == 0 ? 0 : visit.weight * value * count;
  mean.count += visit.weight * count;
  return {};
}

} // namespace

Result<Evaluation> Evaluation::open(const Program &program, const TrainRequest &request,
                                    std::vector<std::string> &notes) {
  const std::optional<size_t> number = program.findEntry(evaluationEntry);
  if (!number)
    return Error{"--eval-data is given, but the program cannot evaluate",
                 "write it again with 'kerf compile --train', which says why if it cannot"};
  Evaluation evaluation;
  evaluation.program = &program;
  evaluation.number = *number;
  evaluation.entry = &program.entry(*number);
  KERF_LET(data, Examples::open(request.evalData, request, program, Examples::Evaluation));
  const std::string size = std::to_string(data->batchSize);
  const int64_t rest = data->count % data->batchSize;
  if (rest > 0 && !meanOf(*evaluation.entry, data->batchSize, "loss").counter) {
    if (rest == data->count)
      return Error{quote(request.evalData) + " has " + std::to_string(rest) +
                       " examples, but the loss is no mean over single examples, and so needs a "
                       "whole batch of " +
                       size,
                   "hold out more examples"};
    notes.push_back(
        "The loss is no mean over single examples, so evaluations take whole batches of " + size +
        ", and leave out the last " + (rest == 1 ? "example" : std::to_string(rest) + " examples") +
        " of " + quote(request.evalData) + ".");
  }
  std::vector<std::string> partial;
  for (const Mean &mean : meansOf(*evaluation.entry, data->batchSize, /*rank=*/0))
    if (rest > 0 && !mean.counter && mean.name != "loss")
      partial.push_back(mean.name.substr(std::strlen(metricPrefix)));
  if (!partial.empty())
    notes.push_back("Evaluations average " + quoteAll(partial) + " over whole batches of " + size +
                    ", and not over single examples.");
  evaluation.data = std::move(data);
  return evaluation;
}

Result<Batch> Evaluation::readFrom(int64_t first) const {
  std::vector<int64_t> indices(data->batchSize);
  std::ranges::generate(indices, [&] { return std::min(first++, data->count - 1); });
  return data->read(indices);
}

Result<Evaluated> Evaluation::run(Device &device, int64_t rank, const TrainRequest &request,
                                  int64_t step) const {
  const auto start = std::chrono::steady_clock::now();
  KERF_TRY(loadConstants(*entry, rank, device));
  KERF_TRY(writeSettings(device, *entry, rank, request, step));
  std::vector<Mean> means = meansOf(*entry, data->batchSize, rank);
  const std::vector<Visit> visits = planVisits(data->count, data->batchSize);
  std::optional<Error> fault;
  auto note = [&](const Error &error) {
    fault = fault.value_or(
        Error{"while evaluating " + quote(request.evalData) + ": " + error.message, error.remedy});
  };
  Result<Batch> batch = readFrom(0);
  for (size_t at = 0; at < visits.size(); ++at) {
    if (!batch.ok())
      note(batch.error());
    // The other ranks wait in this batch's collectives, so it runs even so, on the earlier inputs.
    else
      KERF_TRY(writeBatch(device, *entry, rank, *batch));
    std::future<Result<Batch>> next;
    if (at + 1 < visits.size())
      next = std::async(&Evaluation::readFrom, this, visits[at + 1].first);
    const Result<double> seconds = runEntry(*program, number, rank, device);
    if (!seconds.ok())
      note(seconds.error());
    for (Mean &mean : means)
      KERF_TRY(add(mean, visits[at], *entry, device, rank));
    if (next.valid())
      batch = next.get();
  }
  if (!(means.front().count > 1e-3 / double(data->batchSize)))
    note({"no label counts", "hold out examples whose labels are not all -100"});
  const Result<uint8_t> hasFailed = device.largestOverRanks(fault.has_value());
  if (!hasFailed.ok())
    return fault.value_or(hasFailed.error());
  if (*hasFailed)
    return Evaluated{.hasFailed = true, .fault = fault};
  Evaluated figures{
      means.front().sum / means.front().count,
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  for (const Mean &mean : std::span(means).subspan(1))
    figures.outputs.emplace_back(mean.name.substr(std::strlen(metricPrefix)),
                                 mean.sum / mean.count);
  return figures;
}

} // namespace kerf::rt
