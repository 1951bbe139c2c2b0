// Hands a device's weights and optimizer state to a checkpoint's writer.

#ifndef KERF_RUNTIME_TRAIN_SAVINGDEVICE_H
#define KERF_RUNTIME_TRAIN_SAVINGDEVICE_H

#include "kerf/Formats/Checkpoint/CheckpointWriter.h"
#include "kerf/Runtime/Device.h"

#include <set>

namespace kerf::rt {

Result<ShardTable> shardTableOf(const Program &program);

class SavingDevice : public SavingRank {
public:
  SavingDevice(const Program &program, Device &device, int64_t rank);

  Status barrier() override { return device.barrier(); }
  /// A trained weight or a state that is not finite is an error.
  Result<std::unique_ptr<char[]>> pieceOf(size_t index) override;

private:
  Device &device;
  int64_t rank;
  std::vector<const Binding *> stored; ///< The program's own for each binding of the table.
  std::set<std::string> trained;
};

} // namespace kerf::rt

#endif // KERF_RUNTIME_TRAIN_SAVINGDEVICE_H
