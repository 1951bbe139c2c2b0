#include "BatchPrinter.h"

#include "KernelPrinter.h"
#include "ScalarExpression.h"

#include "mlir/IR/TypeUtilities.h"

#include <set>

namespace kerf::cuda {

using llvm::formatv;

BatchPrinter::BatchPrinter(ModuleOp module, ArrayRef<NamedKernel> kernels, CodeWriter &out)
    : kernels(kernels), out(out), mappings(kernels.size()) {
  DenseMap<Operation *, DenseMap<Attribute, size_t>> numbers; // By module.
  for (const NamedKernel &named : kernels) {
    exec::KernelOp kernel = named.op;
    numbers[kernel->getParentOp()][kernel.getSymNameAttr()] = ownMappings.size();
    ownMappings.emplace_back(kernel, exec::KernelAnalysis(kernel));
  }
  module.walk<WalkOrder::PreOrder>([&](exec::ProgramOp program) {
    collect(*program.getBody(), numbers[program->getParentOp()]);
    return WalkResult::skip();
  });
  for (const auto &[members, threads] : batches)
    for (size_t kernel : members)
      mappings[kernel].try_emplace(threads, ownMappings[kernel].inBlocksOf(threads));
}

void BatchPrinter::collect(Block &block, const DenseMap<Attribute, size_t> &numbers) {
  std::set<size_t> members;
  // Backwards, a batch ends with its one launch that is not alongside.
  for (Operation &op : llvm::reverse(block)) {
    if (auto task = dyn_cast<exec::TaskOp>(op))
      collect(*task.getBody(), numbers);
    auto launch = dyn_cast<exec::LaunchOp>(op);
    if (!launch || (members.empty() && !launch.getAlongside()))
      continue;
    members.insert(numbers.at(launch.getKernelAttr().getAttr()));
    if (launch.getAlongside())
      continue;
    const Members sorted = llvm::to_vector(std::exchange(members, {}));
    batches.try_emplace(sorted, chooseThreads(sorted));
  }
}

/// A block can be made to hold more teams, but not part of one. Without teams, any size will do.
int64_t BatchPrinter::chooseThreads(const Members &members) const {
  std::pair<bool, int64_t> largest;
  for (size_t kernel : members)
    largest = std::max(largest, {ownMappings[kernel].team != ThreadMapping::Team::None,
                                 ownMappings[kernel].threads()});
  return largest.second;
}

std::string BatchPrinter::bodyName(size_t kernel, int64_t threads) const {
  return formatv("body{0}_{1}", threads, kernels[kernel].function);
}

Result<std::string> BatchPrinter::printBodies(size_t kernel) {
  for (const auto &[threads, mapping] : mappings[kernel]) {
    KERF_TRY(printKernelBody(kernels[kernel].op, mapping, bodyName(kernel, threads), out));
    out.line("");
  }
  const int64_t own = ownMappings[kernel].threads();
  return mappings[kernel].contains(own) ? bodyName(kernel, own) : "";
}

std::string BatchPrinter::printBatch(const std::string &name, const Members &members,
                                     int64_t threads) {
  SmallVector<std::string> table;
  int64_t sharedBytes = 0;
  out.verbatim(qualifiers(threads, llvm::any_of(members, [&](size_t kernel) {
                            return ownMappings[kernel].isSparse();
                          })));
  out.open("{0}(const KerfBatchTable table, const char *__restrict__ inputs, char *__restrict__ "
           "outputs)",
           name);
  out.line("const BatchEntry entry(table);");
  out.open("switch (entry.member())");
  for (auto [member, kernel] : llvm::enumerate(members)) {
    exec::KernelOp op = kernels[kernel].op;
    std::string arguments = "entry.block()";
    for (BlockArgument buffer : op.getBody()->getArguments())
      arguments +=
          formatv(op.writes(buffer.getArgNumber()) ? ", entry.buffer<{0}>(outputs, {1})"
                                                   : ", entry.buffer<const {0}>(inputs, {1})",
                  typeName(getElementTypeOrSelf(buffer)), buffer.getArgNumber());
    out.line("case {0}:", member);
    out.line("  return {0}({1});", bodyName(kernel, threads), arguments);

    const ThreadMapping &mapping = mappings[kernel].at(threads);
    sharedBytes = std::max(sharedBytes, mapping.sharedBytes);
    table.push_back("{" + std::to_string(kernel) + ", " + std::to_string(mapping.blocks) + "}");
  }
  out.close();
  out.close();
  out.verbatim("static const KerfBatchMember " + name + "Members[] = {" + llvm::join(table, ", ") +
               "};");
  out.line("");
  return formatv(R"("{0}", {1}, {0}Members, launchBatch<{0}, {2}, {3}>)", name, members.size(),
                 threads, sharedBytes);
}

void BatchPrinter::printBatches() {
  if (batches.empty())
    return;
  SmallVector<std::string> table;
  for (const auto &[members, threads] : batches)
    table.push_back(printBatch("batch" + std::to_string(table.size()), members, threads));
  out.line(
      "// Name, each member's kernel and blocks, and launchBatch<kernel, threads, shared bytes>.");
  out.open("static const KerfBatch batches[] =");
  for (const std::string &entry : table)
    out.verbatim("{" + entry + "},");
  out.close(";");
  out.line("");
}

} // namespace kerf::cuda
