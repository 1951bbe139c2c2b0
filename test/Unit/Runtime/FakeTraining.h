// A training program with no instructions, and devices that play its step, each in a thread.

#ifndef KERF_TEST_UNIT_RUNTIME_FAKETRAINING_H
#define KERF_TEST_UNIT_RUNTIME_FAKETRAINING_H

#include "Files.h"
#include "kerf/Runtime/Device.h"

#include <functional>

namespace kerf::rt {

/// The host cannot address this arena, and it starts full of NaNs.
class FakeDevice : public Device {
public:
  Status allocateArena(int64_t bytes) override;
  Status upload(int64_t offset, const void *source, int64_t bytes) override;
  Status download(int64_t offset, void *destination, int64_t bytes) override;
  /// Each trained element and each of the state grows by 1, and their padding becomes NaN. A
  /// gradient is its weight before that. The loss is the number of steps so far.
  Status runStep() override;
  Status barrier() override { return meet(); }
  Result<uint8_t> largestOverRanks(uint8_t value) override;
  double bytesSent() const override { return 8.0 * steps; }
  int64_t peakBytes() const override { return std::ssize(arena); }

  /// The buffer of the first binding of that name.
  template <typename T>
  T *at(const std::string &name) {
    return reinterpret_cast<T *>(bufferOf(name));
  }

  const Program *program = nullptr;
  int64_t rank = 0, steps = 0;
  std::function<Status()> meet;
  std::span<uint8_t> offers; ///< One for each rank.
  std::function<void(FakeDevice &)> afterStep, beforeDownload;

private:
  char *bufferOf(const std::string &name);

  std::vector<char> arena;
};

/// The model has "fused", 5x7 and bound as two parts of which one is transposed; the vector "gain";
/// and the frozen "frozen". It takes 3 sequences of 4 tokens.
class FakeTraining : public FolderTest {
protected:
  FakeTraining() { useMesh(1, 1); }
  void SetUp() override;

  /// `rows` ranks split the batch and each weight's first dimension. `columns` split the second.
  void useMesh(int64_t rows, int64_t columns);
  Result<Measured> train(int64_t steps);
  /// The elements of a tensor in a file, or in the checkpoint that the run saves.
  std::vector<float> valuesIn(const std::string &file, const std::string &name) const;
  std::vector<float> saved(const std::string &name) const;

  Program program;
  RunRequest request;
  std::function<void(FakeDevice &)> afterStep, beforeDownload;
};

} // namespace kerf::rt

#endif // KERF_TEST_UNIT_RUNTIME_FAKETRAINING_H
