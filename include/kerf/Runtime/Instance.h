// A program that stays on its ranks from call to call: what kerf-c/Instance.h is an interface to.
// That header says what each call does.

#ifndef KERF_RUNTIME_INSTANCE_H
#define KERF_RUNTIME_INSTANCE_H

#include "kerf/Runtime/Ranks.h"

#include <deque>
#include <map>
#include <set>

namespace kerf::rt {

class CallerTraining;

class Instance {
public:
  /// `program` is unrolled, and is the one that `ranks` run.
  Instance(std::shared_ptr<const Program> program, std::unique_ptr<Ranks> ranks);
  Instance(const Instance &) = delete;
  ~Instance();

  /// Allocates the arenas, and connects the ranks.
  Status start();
  /// For arenas that already hold the weights, and in which other programs may have run.
  void takeOverArenas();

  std::span<const KerfEntry> list() const { return entries; }
  Status set(const std::string &key, const std::string &value);
  Status load(const std::string &weights);
  Status resume(const std::string &folder);
  Status save(const std::string &folder);
  int64_t countSteps() const;

  Status bind(const std::string &name, const KerfBuffer *buffer);
  Status run(const std::string &entry);
  Status read(const std::string &name, const KerfBuffer &buffer);
  Status write(const std::string &name, const KerfBuffer &buffer);

  const std::shared_ptr<const Program> program;
  const std::unique_ptr<Ranks> ranks;
  Monitor monitor;      ///< Of the main entry.
  int64_t mainRuns = 0; ///< What the monitor counts by.

private:
  /// A tensor of one entry.
  struct Tensor {
    std::vector<const Binding *> bindings;
    const Binding &front() const { return *bindings.front(); }
  };
  /// A buffer that has been checked against a tensor.
  struct Buffer {
    KerfBuffer memory;
    DType dtype;
  };
  using Transfers = std::vector<std::pair<const Tensor *, Buffer>>;

  void listTensors(const Program &entry);
  /// Among the entry's tensors, under any of its names.
  const Tensor *find(size_t entry, const std::string &name) const;
  Error noSuchTensor(const std::string &name, std::initializer_list<KerfRole> roles,
                     const std::string &kind) const;
  Result<Buffer> checkBuffer(const Tensor &tensor, const KerfBuffer &buffer) const;

  /// Runs `body` on every rank. It fails on all if it fails on any, or if any is not `ready`.
  Status together(const Status &ready, const Ranks::Body &body, bool *hasStepped = nullptr);
  Status copyFromDevice(const Transfers &inputs);
  Status copyFromHost(const Transfers &inputs, int64_t rank, Device &device) const;
  Status copyOut(const Transfers &outputs);

  /// Loads what `from` names, or with `isBlank` leaves every weight to be written.
  Status restart(const RunRequest &from, bool isBlank);
  Status checkIsLoaded() const;
  Result<Transfers> findBound(size_t entry, Role role) const;
  Status checkLabels(const Transfers &inputs);

  RunRequest request;
  std::vector<std::map<std::string, Tensor>> tensors; ///< By entry.
  std::vector<KerfEntry> entries;
  std::deque<std::vector<KerfTensor>> listed;
  /// The type is empty for the tensor's own.
  std::map<std::string, std::pair<KerfBuffer, std::string>> bound;

  std::unique_ptr<CallerTraining> training;
  bool hasStarted = false, hasCheckedLabels = false;
  std::set<std::string> unloaded, written; ///< Weights.
  std::optional<Error> spoilage;           ///< Why the weights must be loaded again.
  /// The entries whose constants and whose results are in the arena.
  std::optional<size_t> constantsOf, resultsOf;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_INSTANCE_H
