#include "Lockstep.h"

#include "kerf/Runtime/Instance.h"

#include <algorithm>
#include <mutex>
#include <new>

namespace kerf::rt {

static Error anotherRankFailed() {
  return {"the call failed on another rank", "see the error that it returned there"};
}

Status withoutExceptions(const std::function<Status()> &body) {
  try {
    return body();
  } catch (const std::bad_alloc &) {
    return Error{"the host ran out of memory", "free some, or use a smaller batch"};
  } catch (const std::exception &exception) {
    return Error{std::string("the call failed: ") + exception.what()};
  }
}

Result<uint8_t> Lockstep::largestOverRanks(uint8_t value) {
  KERF_TRY(fault);
  if (isAlone)
    return value;
  if (!wasTold) {
    Result<uint8_t> largest = device.largestOverRanks(std::min<uint8_t>(value, failure - 1));
    if (!largest.ok())
      fault = largest.error();
    if (!largest.ok() || *largest != failure)
      return largest;
  }
  wasTold = true;
  return anotherRankFailed();
}

Status Lockstep::barrier() {
  KERF_TRY(largestOverRanks(0));
  return {};
}

Status Lockstep::afterMeeting(const std::function<Status()> &work) {
  KERF_TRY(barrier());
  device.entry = entry;
  return fault = withoutExceptions(work);
}

Status Lockstep::beginSteps() {
  return afterMeeting([&] { return device.beginSteps(); });
}

Status Lockstep::runSteps(int64_t count) {
  return afterMeeting([&] {
    hasStepped = true;
    return device.runSteps(count);
  });
}

Status Lockstep::runTimedStep(std::vector<Span> &spans) {
  return afterMeeting([&] {
    hasStepped = true;
    return device.runTimedStep(spans);
  });
}

Status Lockstep::finish(const Status &outcome) {
  if (!fault.ok() || isAlone || wasTold)
    return fault;
  KERF_LET(largest, device.largestOverRanks(outcome.ok() ? 0 : failure));
  wasTold = outcome.ok() && largest == failure;
  return {};
}

Status Instance::together(const Status &ready, const Ranks::Body &body, bool *hasStepped) {
  std::mutex mutex;
  std::map<int64_t, Error> errors;
  bool wasTold = false;
  KERF_TRY(ranks->each([&](int64_t rank, Device &device) {
    Lockstep lockstep(device, /*isAlone=*/program->numRanks() == 1);
    const Status outcome =
        ready.ok() ? withoutExceptions([&] { return body(rank, lockstep); }) : ready;
    Status met = lockstep.finish(outcome);
    const std::scoped_lock lock(mutex);
    if (!outcome.ok() && !lockstep.wasTold)
      errors.emplace(rank, outcome.error());
    wasTold |= lockstep.wasTold;
    if (hasStepped)
      *hasStepped |= lockstep.hasStepped;
    return met;
  }));
  if (!errors.empty())
    return errors.begin()->second;
  return wasTold ? anotherRankFailed() : Status();
}

} // namespace kerf::rt
