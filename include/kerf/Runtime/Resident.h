// CPU ranks that keep their parameters from call to call, and share them among programs.
//
// Each rank has one range of addresses, of which only what is touched takes memory. Every program
// has its arena at the bottom. Parameters are at the top, and a program is relocated to read them
// there, so it does not matter which of them it reads, or where it planned to have them.

#ifndef KERF_RUNTIME_RESIDENT_H
#define KERF_RUNTIME_RESIDENT_H

#include "kerf/Runtime/CPU.h"
#include "kerf/Runtime/HostTensor.h"

#include <functional>

namespace kerf::rt {

/// Not for several threads at once. An error leaves it as it was.
class ResidentRanks {
public:
  /// `threads` is per rank; 0 shares the cores out.
  explicit ResidentRanks(int64_t threads) : threads(threads) {}

  /// The name of a parameter that `program` wants in another form or place than it has, if any.
  std::optional<std::string> findConflict(const Program &program) const;
  /// Whether a product of `program` reads parameters as one matrix that lie otherwise here.
  bool wantsOtherNeighbours(const Program &program) const;

  /// Loads the parameters of `program` that the ranks lack, and points it at them all. The program
  /// is a forward pass, unrolled, has no conflict and wants no other neighbours. `openWeights` is
  /// called only if one is lacking.
  Status adopt(Program &program, const std::function<Result<TensorFile>()> &openWeights);

  /// One for each rank, for the instances of the programs that were adopted.
  std::vector<char *> arenas() const;

  /// Under any of its names. Empty if no program has read it.
  std::vector<ParameterBuffer> buffersOf(const std::string &parameter) const;
  /// Over all ranks and all calls.
  int64_t bytesLoaded() const { return loaded; }

private:
  /// The buffer in `placed` that has the bytes which `wanted` describes, or null.
  static const Binding *findPlaced(const std::multimap<std::string, Binding> &placed,
                                   const Binding &wanted, int64_t ranks);
  Status reserve(const Program &program);
  Status load(const Program &program, std::span<const Binding> lacking, const TensorFile &weights);
  void relocate(Program &program) const;

  int64_t threads;
  std::vector<std::pair<std::string, int64_t>> mesh;
  std::vector<std::shared_ptr<char>> ranges;
  int64_t rangeBytes = 0;
  std::multimap<std::string, Binding> parameters; ///< By first name, with their offsets here.
  std::vector<int64_t> lowest; ///< For each part of the programs: where its parameters begin.
  int64_t largestArena = 0, largestWorkspace = 0, loaded = 0;
};

/// `views` in the place of a file named `name`.
TensorFile asTensorFile(const TensorViews &views, const std::string &name);

} // namespace kerf::rt

#endif // KERF_RUNTIME_RESIDENT_H
