#include "Saver.h"

#include "Resume.h"
#include "kerf/Support/Disk.h"
#include "kerf/Support/Formatting.h"

#include <algorithm>
#include <chrono>

namespace kerf::rt {

/// What a rank says of its part. The largest wins, and a cause to stop lies above them all.
constexpr uint8_t hasFinished = 0, isBusy = 1, hasFailed = 2;

Status Saver::begin(Manifest description, const Extras &extras, int64_t firstStep,
                    int64_t localRank) {
  if (rank == 0)
    KERF_TRY(writer.claim());
  KERF_LET(lastOnHost, device.largestOverRanks(std::min<int64_t>(localRank, UINT8_MAX)));
  ranksOnHost = lastOnHost < UINT8_MAX ? lastOnHost + 1 : description.layout.numRanks();
  KERF_TRY(writer.begin(std::move(description), extras));
  isHeld = writer.holdsCheckpoint();
  const bool resumesInPlace = areSameEntry(request.save, request.resume);
  // Another run may have saved there since the folder was looked at.
  if (isHeld && !request.overwrite && (!resumesInPlace || writer.heldStep() != firstStep))
    return wouldReplaceCheckpoint(request, writer.heldStep());
  if (resumesInPlace)
    savedStep = firstStep;
  return {};
}

Status Saver::write(const Position &position, bool mayCopy) {
  // The barrier keeps every rank from filling its copy before all have looked at the memory.
  const bool copies = mayCopy && pieces.reserveCopy(spareMemory(), ranksOnHost);
  KERF_TRY(writer.prepare(position));
  KERF_TRY(device.barrier());
  phase = Phase::Writing;
  pendingStep = position.step;
  isConfirmed = false;
  pieces.useDevice();
  outcome = copies ? pieces.copyAside() : writer.write(pieces);
  if (copies && outcome.ok())
    work = std::async(std::launch::async, [this] { return writer.write(pieces); });
  return {};
}

Status Saver::start(const Position &position) {
  KERF_TRY(finish());
  return write(position, /*mayCopy=*/true);
}

Status Saver::saveLast(const Position &position, const std::function<Status()> &tryWeights) {
  KERF_TRY(finish());
  KERF_TRY(write(position, /*mayCopy=*/false));
  KERF_TRY(awaitAllRanks());
  if (isHeld)
    KERF_TRY(tryWeights());
  confirm();
  // This meets the other ranks again, since one may have failed alone in that step.
  return finish();
}

bool Saver::hasEnded(bool waits) {
  if (work.valid() &&
      (waits || work.wait_for(std::chrono::seconds(0)) == std::future_status::ready))
    outcome = work.get();
  return !work.valid();
}

Status Saver::awaitAllRanks() {
  // Rank 0 clears the shard folder when it leaves, so no rank leaves while another still writes.
  hasEnded(/*waits=*/true);
  const Result<uint8_t> worst = device.largestOverRanks(outcome.ok() ? hasFinished : hasFailed);
  KERF_TRY(outcome);
  KERF_TRY(worst);
  if (*worst == hasFinished)
    return {};
  // A rank that has failed never gets here, and so its error is the first.
  KERF_TRY(device.barrier());
  return Error{"another rank could not save in " + quote(request.save)};
}

void Saver::enterNextPhase() {
  if (phase == Phase::Committing) {
    savedStep = pendingStep;
    isHeld = true;
  }
  phase = phase == Phase::Writing && isConfirmed ? Phase::Committing : Phase::Idle;
  if (phase == Phase::Committing && rank == 0)
    work = std::async(std::launch::async, [this] { return writer.commit(); });
}

Result<uint8_t> Saver::exchange(uint8_t cause) {
  const uint8_t own = !hasEnded(/*waits=*/false) ? isBusy : outcome.ok() ? hasFinished : hasFailed;
  KERF_LET(largest, device.largestOverRanks(cause > 0 ? cause + hasFailed : own));
  if (largest >= hasFailed)
    KERF_TRY(finish());
  else if (largest == hasFinished && isConfirmed)
    enterNextPhase();
  return static_cast<uint8_t>(std::max(largest, hasFailed) - hasFailed);
}

Status Saver::finish() {
  while (phase != Phase::Idle) {
    KERF_TRY(awaitAllRanks());
    enterNextPhase();
  }
  return {};
}

Error Saver::explain(Error error) {
  hasEnded(/*waits=*/true);
  if (phase == Phase::Committing && rank == 0 && writer.isReplaced())
    savedStep = pendingStep;
  std::string held = savedStep ? " still holds step " + std::to_string(*savedStep) : "";
  // Only rank 0 knows how far it has got.
  if (phase == Phase::Committing && rank != 0)
    held += (savedStep ? ", or step " : " may hold step ") + std::to_string(pendingStep);
  if (!held.empty())
    error.remedy += (error.remedy.empty() ? "" : "; ") + quote(request.save) + held;
  return error;
}

} // namespace kerf::rt
