#include "Transfer.h"

#include "kerf/Formats/Shard.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <chrono>

namespace kerf::rt {

Status writeBuffer(Device &device, const Binding &binding,
                   const std::function<Status(char *)> &write) {
  int64_t bytes = bufferBytes(binding);
  if (bytes == 0)
    return {};
  if (char *arena = device.hostArena())
    return write(arena + binding.offset);
  KERF_LET(staging, allocateStaging(binding, bytes));
  KERF_TRY(write(staging.get()));
  return device.upload(binding.offset, staging.get(), bytes);
}

Status readBuffer(Device &device, const Binding &binding,
                  const std::function<Status(const char *)> &read) {
  int64_t bytes = bufferBytes(binding);
  if (bytes == 0)
    return {};
  if (const char *arena = device.hostArena())
    return read(arena + binding.offset);
  KERF_LET(staging, allocateStaging(binding, bytes));
  KERF_TRY(device.download(binding.offset, staging.get(), bytes));
  return read(staging.get());
}

static Status checkIndex(const IndexCheck &check, Device &device) {
  int64_t index = 0;
  KERF_TRY(device.download(check.offset, &index, sizeof index));
  if (index == 0)
    return {};
  std::string user = check.source.empty() ? "the model" : quote(check.source);
  return Error{
      check.subject + " holds the index " + std::to_string(index) + ", but " + user + " takes " +
          std::to_string(check.low) + " to " + std::to_string(check.high - 1),
      "check that the inputs were made with this model's tokenizer, and are not too long for it"};
}

Result<double> runCheckedStep(const Program &program, Device &device, TimedStep *timed,
                              int64_t count) {
  const int64_t zero = 0;
  for (const IndexCheck &check : program.checks)
    KERF_TRY(device.upload(check.offset, &zero, sizeof zero));
  const auto start = std::chrono::steady_clock::now();
  if (timed)
    timed->start = std::chrono::system_clock::now();
  const Status status = timed ? device.runTimedStep(timed->spans) : device.runSteps(count);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (timed) {
    // The host's clock has also run while the device's timers were set up and read.
    timed->seconds =
        timed->spans.empty() ? elapsed.count() : std::ranges::max(timed->spans, {}, &Span::end).end;
    timed->isWhole = status.ok();
  }
  KERF_TRY(status);
  for (const IndexCheck &check : program.checks)
    KERF_TRY(checkIndex(check, device));
  return elapsed.count();
}

Result<double> runEntry(const Program &program, size_t entry, int64_t rank, Device &device) {
  device.entry = entry;
  Result<double> seconds = runCheckedStep(program.entry(entry).partOf(rank), device);
  device.entry = 0;
  return seconds;
}

} // namespace kerf::rt
