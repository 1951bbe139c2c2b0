// Hands a device's weights and optimizer state to a checkpoint's writer, directly or from a copy.

#ifndef KERF_RUNTIME_TRAIN_SAVINGDEVICE_H
#define KERF_RUNTIME_TRAIN_SAVINGDEVICE_H

#include "kerf/Formats/Checkpoint/CheckpointWriter.h"
#include "kerf/Runtime/Device.h"

#include <memory>
#include <set>

namespace kerf::rt {

Result<ShardTable> shardTableOf(const Program &program, const FrozenWeights &frozen);

class SavingDevice : public SavingRank {
public:
  SavingDevice(const Program &program, const FrozenWeights &frozen, Device &device, int64_t rank);

  /// Claims host memory for a copy, if `spareBytes` suffice for each of `ranksOnHost` to do so.
  /// Returns whether it has that memory, which it then keeps.
  bool reserveCopy(double spareBytes, int64_t ranksOnHost);
  /// Fills it. Until `useDevice`, `pieceOf` reads only the copy, and so may run on any thread.
  Status copyAside();
  void useDevice() { readsCopy = false; }

  /// A trained weight or a state that is not finite is an error.
  Result<const char *> pieceOf(size_t index) override;

private:
  int64_t bytesOf(size_t index) const { return starts[index + 1] - starts[index]; }
  Status readPiece(size_t index, char *piece) const;

  Device &device;
  int64_t rank, numRanks;
  std::vector<Binding> stored; ///< The program's own for each binding of the table.
  std::set<std::string> trained;
  std::vector<int64_t> starts = {0}; ///< Of each piece in the copy, and then its end.
  std::unique_ptr<char[]> copy, lastPiece;
  bool readsCopy = false;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_SAVINGDEVICE_H
