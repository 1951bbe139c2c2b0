#include "SavingDevice.h"

#include "../Transfer.h"
#include "Frozen.h"
#include "Step.h"

#include <algorithm>
#include <new>

namespace kerf::rt {

Result<ShardTable> shardTableOf(const Program &program, const FrozenWeights &frozen) {
  return ShardTable::of(program.mesh, program.checkpointLayout, storedBindings(program, frozen));
}

SavingDevice::SavingDevice(const Program &program, const FrozenWeights &frozen, Device &device,
                           int64_t rank)
    : device(device), rank(rank), numRanks(program.numRanks()),
      stored(storedBindings(program, frozen)) {
  for (const Binding &binding : program.bindings)
    if (binding.role == Role::Gradient)
      trained.insert(binding.name);
  for (const Binding &binding : stored) {
    const auto shape = pieceShape(binding, rank);
    starts.push_back(starts.back() + (shape ? *denseBytes(binding.dtype, *shape) : 0));
  }
}

bool SavingDevice::reserveCopy(double spareBytes, int64_t ranksOnHost) {
  double all = 0;
  for (const Binding &binding : stored)
    all += static_cast<double>(numBound(binding) * byteWidth(binding.dtype));
  const double each = std::max<double>(starts.back(), all / numRanks);
  // The system would grant more than it has, and kill the process once that was used.
  constexpr double margin = 1.25;
  if (!copy && margin * std::min(all, each * ranksOnHost) <= spareBytes)
    copy.reset(new (std::nothrow) char[starts.back()]);
  return copy != nullptr;
}

/// Copies this rank's share without its padding.
Status SavingDevice::readPiece(size_t index, char *piece) const {
  const Binding &binding = stored[index];
  if (bytesOf(index) == 0)
    return {};
  if (bytesOf(index) == bufferBytes(binding))
    return device.download(binding.offset, piece, bytesOf(index));
  const int64_t width = byteWidth(binding.dtype);
  return readBuffer(device, binding, [&](const char *buffer) {
    return forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
      piece = std::copy_n(buffer + run.inBuffer * width, run.count * width, piece);
      return Status();
    });
  });
}

Status SavingDevice::copyAside() {
  readsCopy = true;
  for (size_t index = 0; index < stored.size(); ++index)
    KERF_TRY(readPiece(index, copy.get() + starts[index]));
  return {};
}

Result<const char *> SavingDevice::pieceOf(size_t index) {
  const Binding &binding = stored[index];
  lastPiece.reset();
  if (!readsCopy) {
    KERF_LET(staging, allocateStaging(binding, bytesOf(index)));
    lastPiece = std::move(staging);
    KERF_TRY(readPiece(index, lastPiece.get()));
  }
  const char *piece = readsCopy ? copy.get() + starts[index] : lastPiece.get();
  // The loss comes before the update, and so does not show what the last update did.
  if ((binding.role == Role::State || trained.contains(binding.name)) &&
      !areFinite(binding.dtype, piece, bytesOf(index) / byteWidth(binding.dtype)))
    return Error{"the " + describe(binding) + " is no longer finite", "lower --lr"};
  return piece;
}

} // namespace kerf::rt
