#include "Headroom.h"

#include "Frames.h"

namespace kerf {

using exec::BufferOp;
using exec::BufferRole;

/// The peak may grow by one part in this many, so that small buffers never keep launches apart.
constexpr int64_t tolerance = 512;

Headroom::Headroom(exec::ProgramOp program) {
  SmallVector<Operation *> ops;
  program.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });

  // From `begin` to `end`, the ops run once for each microbatch.
  size_t begin = ops.size(), end = 0;
  llvm::MapVector<BufferOp, std::pair<size_t, size_t>> lives;
  for (auto [place, op] : llvm::enumerate(ops)) {
    if (isa<exec::RepeatOp, exec::EndRepeatOp, exec::TaskOp, exec::RunOp>(op))
      std::tie(begin, end) = std::pair(std::min(begin, place), place);
    for (BufferOp buffer : buffersUsedBy(*op))
      lives.try_emplace(buffer, place, place).first->second.second = place;
  }

  int64_t alive = 0;
  for (BufferOp buffer : program.getOps<BufferOp>()) {
    const auto *life = lives.find(buffer);
    if (life == lives.end() ||
        !llvm::is_contained({BufferRole::Scratch, BufferRole::Output, BufferRole::Gradient},
                            buffer.getRole())) {
      alive += alignedBytes(buffer);
      continue;
    }
    auto [first, last] = life->second;
    const bool outlivesTask =
        buffer.getPerMicrobatch() || ops[first]->getBlock() != ops[last]->getBlock();
    if (outlivesTask || (first < begin && begin <= last))
      std::tie(first, last) = std::pair(std::min(first, begin), std::max(last, end));
    liveness[ops[first]].born += alignedBytes(buffer);
    if (buffer.getRole() == BufferRole::Scratch)
      liveness[ops[last]].freed += alignedBytes(buffer);
  }

  int64_t peak = 0;
  for (Operation *op : ops) {
    Liveness &own = liveness[op];
    own.alive = alive + own.born;
    alive = own.alive - own.freed;
    peak = std::max(peak, own.alive);
  }
  limit = peak + peak / tolerance;
}

} // namespace kerf
