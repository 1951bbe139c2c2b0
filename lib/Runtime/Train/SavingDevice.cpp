#include "SavingDevice.h"

#include "../Transfer.h"
#include "Step.h"

#include <algorithm>

namespace kerf::rt {

Result<ShardTable> shardTableOf(const Program &program) {
  return ShardTable::of(program.mesh, program.checkpointLayout, program.bindings);
}

SavingDevice::SavingDevice(const Program &program, Device &device, int64_t rank)
    : device(device), rank(rank) {
  for (const Binding &binding : program.bindings)
    if (isCheckpointed(binding) && !binding.isCopy)
      stored.push_back(&binding);
    else if (binding.role == Role::Gradient)
      trained.insert(binding.name);
}

/// Copies `rank`'s share without its padding.
static Status readPiece(Device &device, const Binding &binding, int64_t rank, char *piece) {
  const int64_t width = byteWidth(binding.dtype);
  return readBuffer(device, binding, [&](const char *buffer) {
    return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
      piece = std::copy_n(buffer + run.inBuffer * width, run.count * width, piece);
      return Status();
    });
  });
}

Result<std::unique_ptr<char[]>> SavingDevice::pieceOf(size_t index) {
  const Binding &binding = *stored[index];
  const int64_t bytes = *denseBytes(binding.dtype, *pieceShape(binding, rank));
  KERF_LET(piece, allocateStaging(binding, bytes));
  KERF_TRY(readPiece(device, binding, rank, piece.get()));
  // The loss comes before the update, and so does not show what the last update did.
  if ((binding.role == Role::State || trained.contains(binding.name)) &&
      !areFinite(binding.dtype, piece.get(), bytes / byteWidth(binding.dtype)))
    return Error{"the " + describe(binding) + " is no longer finite", "lower --lr"};
  return std::move(piece);
}

} // namespace kerf::rt
