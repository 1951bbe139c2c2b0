// Lets ranks leave a call together when one of them fails, so that the next call finds them in
// step.
//
// Every wait for the other ranks begins with one kind of round, in which each offers a byte. A rank
// that has failed offers `failure` in one last round. That meets whichever round the others come to
// next, and they then leave too.

#ifndef KERF_LIB_RUNTIME_INSTANCE_LOCKSTEP_H
#define KERF_LIB_RUNTIME_INSTANCE_LOCKSTEP_H

#include "kerf/Runtime/Device.h"

#include <functional>

namespace kerf::rt {

/// An exception must reach neither C nor the end of a thread.
Status withoutExceptions(const std::function<Status()> &body);

/// Stands in for a rank's device during one call.
class Lockstep final : public Device {
public:
  Lockstep(Device &device, bool isAlone) : device(device), isAlone(isAlone) {}

  /// Ends the call, whose `outcome` on this rank is given. An error is one after which the ranks
  /// cannot meet, and is for `Ranks::each`.
  Status finish(const Status &outcome);

  Status allocateArena(int64_t bytes) override { return device.allocateArena(bytes); }
  char *hostArena() override { return device.hostArena(); }
  Status upload(int64_t offset, const void *source, int64_t bytes) override {
    return device.upload(offset, source, bytes);
  }
  Status download(int64_t offset, void *destination, int64_t bytes) override {
    return device.download(offset, destination, bytes);
  }
  Status clear(int64_t offset, int64_t bytes) override { return device.clear(offset, bytes); }
  Status beginSteps() override;
  Status runStep() override { return runSteps(1); }
  Status runSteps(int64_t count) override;
  Status runTimedStep(std::vector<Span> &spans) override;
  Status barrier() override;
  /// Values stop short of `failure`.
  Result<uint8_t> largestOverRanks(uint8_t value) override;
  double bytesSent() const override { return device.bytesSent(); }
  int64_t peakBytes() const override { return device.peakBytes(); }
  std::string name() const override { return device.name(); }

  bool hasStepped = false;
  bool wasTold = false; ///< That another rank has failed.

private:
  static constexpr uint8_t failure = UINT8_MAX;
  /// Meets the others, and then does work that has collectives of its own.
  Status afterMeeting(const std::function<Status()> &work);

  Device &device;
  bool isAlone;
  Status fault; ///< In the midst of such work, or of a round.
};

} // namespace kerf::rt

#endif // KERF_LIB_RUNTIME_INSTANCE_LOCKSTEP_H
