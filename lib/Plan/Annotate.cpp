// Writes the plan's estimates and the buffers' owners onto the exec program, for profilers.

#include "Estimate/BufferCategories.h"
#include "Estimate/Simulate.h"

#include "kerf/Plan/Planning.h"
#include "kerf/Support/Table.h"

namespace kerf {

Status annotateProgram(ModuleOp module, const Cluster &cluster) {
  const Costs costs(cluster);
  KERF_LET(simulation, simulate(module, costs, /*keepsKernels=*/true));
  Builder builder(module.getContext());
  auto real = [&](StringRef key, double value) {
    return NamedAttribute(key, builder.getF64FloatAttr(value));
  };
  auto text = [&](StringRef key, StringRef value) {
    return NamedAttribute(key, builder.getStringAttr(value));
  };
  auto note = [&](Operation *op, ArrayRef<NamedAttribute> fields) {
    op->setDiscardableAttr(attr::notes, builder.getDictionaryAttr(fields));
  };

  for (auto [program, times] : llvm::zip(module.getOps<exec::ProgramOp>(), simulation.ranks)) {
    note(program, {text("cluster", cluster.name), real("seconds", simulation.timeline.length),
                   real("exposed", times.time.exposedCommunication + times.time.idle)});
    for (const auto &[buffer, purpose] : findPurposes(program))
      note(buffer,
           {text("owner", formatModule(purpose.name)), text("holding", nameOf(purpose.category))});
    for (const auto &[op, work] : times.kernels)
      note(op, {real("bytes", work.bytes), real("seconds", work.seconds)});
    // An exchange has an entry for each send.
    DenseMap<Operation *, RankTimes::Traffic> sums;
    for (const auto &[key, traffic] : times.traffic) {
      sums[key.first].seconds += traffic.seconds;
      sums[key.first].exposedSeconds += traffic.exposedSeconds;
    }
    for (const auto &[op, sum] : sums)
      note(op, {real("seconds", sum.seconds), real("exposed", sum.exposedSeconds)});
  }
  return {};
}

} // namespace kerf
