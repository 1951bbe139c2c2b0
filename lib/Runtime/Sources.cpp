#include "Sources.h"

#include "Transfer.h"
#include "kerf/Formats/Shard.h"

namespace kerf::rt {

Status loadShard(const Binding &binding, int64_t rank, const StoredTensor &tensor, Device &device) {
  if (!holds(binding, rank))
    return {};
  return writeBuffer(device, binding,
                     [&](char *buffer) { return readShard(binding, rank, tensor, buffer); });
}

Status loadConstants(const Program &program, int64_t rank, Device &device) {
  const Program &part = program.partOf(rank);
  for (const Literal &literal : part.literals)
    if (!literal.bytes.empty())
      KERF_TRY(device.upload(literal.offset, literal.bytes.data(), literal.bytes.size()));
  for (int64_t microbatch = 0; part.rankOffset && microbatch < part.microbatches; ++microbatch) {
    const int64_t number = rank + microbatch * part.numRanks();
    KERF_TRY(device.upload(*part.rankOffset + microbatch * arenaAlignment, &number, sizeof number));
  }
  return {};
}

} // namespace kerf::rt
