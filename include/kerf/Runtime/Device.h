// The part of a run that is the same on every target. A target supplies a Device for each rank:
//
//   KERF_LET(run, Run::prepare(program, request));     // once; refuses bad files
//   KERF_LET(measured, run.execute(rank, device));     // per rank, in a thread or a forked child
//   KERF_TRY(run.commit());                            // once, if every rank succeeded
//   return run.conclude(outcome);                      // once, in any case

#ifndef KERF_RUNTIME_DEVICE_H
#define KERF_RUNTIME_DEVICE_H

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/OutputFile.h"
#include "kerf/Runtime/Run.h"

#include <span>

namespace kerf::rt {

/// One rank's memory and processor. Offsets count bytes from the start of the arena.
class Device {
public:
  virtual ~Device() = default;

  /// Called once, before the others. The contents may be anything.
  virtual Status allocateArena(int64_t bytes) = 0;
  /// The arena, if the host can address it. Shards are then read into it with no staging copy.
  virtual char *hostArena() { return nullptr; }
  /// Both are complete on return. `bytes` is never 0.
  virtual Status upload(int64_t offset, const void *source, int64_t bytes) = 0;
  virtual Status download(int64_t offset, void *destination, int64_t bytes) = 0;
  /// Writes zeros, in turn with the other calls.
  virtual Status clear(int64_t offset, int64_t bytes) {
    return upload(offset, std::vector<char>(bytes).data(), bytes);
  }

  /// Called once after the uploads and not timed: the place to warm up, and to wait for the others.
  virtual Status beginSteps() { return {}; }
  /// Runs the instructions of `entry` to their end. The words of the index checks are already zero.
  virtual Status runStep() = 0;
  /// A device that can does not come back to the host between them.
  virtual Status runSteps(int64_t count) {
    for (; count > 0; --count)
      KERF_TRY(runStep());
    return {};
  }
  /// The same, and adds a span for each instruction that it has finished, also if it then fails.
  virtual Status runTimedStep(std::vector<Span> &spans) {
    return Error{"this device cannot time its instructions"};
  }
  /// Returns once every rank has called it, or with an error if one has failed. It orders the
  /// hosts' work between steps, such as writing a checkpoint, and is not counted in `bytesSent`.
  virtual Status barrier() = 0;
  /// A barrier that gives every rank the largest `value` that any has brought.
  virtual Result<uint8_t> largestOverRanks(uint8_t value) = 0;

  /// Over all steps so far.
  virtual double bytesSent() const = 0;
  virtual int64_t peakBytes() const = 0;
  /// What a profile says that it measured.
  virtual std::string name() const { return "a CPU"; }

  size_t entry = 0; ///< As in `Program::entry`. Only the program's own step can be timed.
};

class Training;
class Generation;

class Run {
public:
  /// Opens the weights and the inputs, checks them against the bindings, and creates the output
  /// file, which in training holds the gradients. `program` must outlive the result.
  static Result<Run> prepare(const Program &program, const RunRequest &request);

  /// Loads `rank`'s shards, runs the steps and writes its share of the outputs. A rank may fail
  /// alone, for instance on an index check; the caller must then stop the others.
  Result<Measured> execute(int64_t rank, Device &device) const;

  /// Gives the output file its name. Without this call it is discarded.
  Status commit(Peers *peers = nullptr) { return outputs ? outputs->commit(peers) : Status(); }
  /// Finishes the profiles. An error in `outcome` is returned as it is.
  Result<Measured> conclude(Result<Measured> outcome) const;

private:
  explicit Run(const Program &program) : program(&program) {}
  bool isFromFile(const Binding &binding) const;
  Status openSources(const RunRequest &request);
  Status load(int64_t rank, Device &device) const;
  Status save(int64_t rank, Device &device) const;
  Result<Measured> runForward(int64_t rank, Device &device) const;

  const Program *program;
  std::shared_ptr<const Training> training;     ///< Null for a forward pass.
  std::shared_ptr<const Generation> generation; ///< Null unless the program decodes.
  std::optional<OutputFile> outputs;
  int64_t repeat = 1;
  Monitor monitor;
  bool isRemote = false;
  std::vector<std::shared_ptr<MappedFile>> mappings;
  std::vector<StoredTensor> sources; ///< One for each binding; used if it `isFromFile`.
};

/// The largest of each figure, step by step for the times.
Measured largestOf(std::span<const Measured> ranks);

} // namespace kerf::rt

#endif // KERF_RUNTIME_DEVICE_H
