#include "Search/Workers.h"

#include "kerf/Plan/Planning.h"
#include "kerf/Runtime/CPU.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/ThreadPool.h"

namespace kerf {

/// A generous figure for a training step's compile, for each op of the forward pass.
constexpr double bytesForOp = 64 << 10;

PortableModel::PortableModel(ModuleOp module) : module(module) {
  module.walk([&](Operation *) { ++ops; });
  llvm::raw_string_ostream stream(bytecode);
  MLIRContext trial(MLIRContext::Threading::DISABLED);
  if (failed(writeBytecodeToFile(module, stream)) || !readInto(trial))
    bytecode.clear();
}

OwningOpRef<ModuleOp> PortableModel::readInto(MLIRContext &context) const {
  context.appendDialectRegistry(module->getContext()->getDialectRegistry());
  context.printOpOnDiagnostic(false);
  const ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  return parseSourceString<ModuleOp>(bytecode, ParserConfig(&context, /*verifyAfterParse=*/false));
}

Compiled PortableModel::compile(CompileOptions plan, const Cluster &cluster,
                                function_ref<void(ModuleOp, const Report &)> inspect,
                                std::optional<int64_t> maxMemory) const {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> copy =
      bytecode.empty() ? OwningOpRef(cast<ModuleOp>(module->clone())) : readInto(context);
  Compiled compiled;
  compiled.status =
      planModel(copy, plan, compiled.report,
                {.warn = [&](const Error &warning) { compiled.warnings.push_back(warning); },
                 .verifies = false},
                cluster, maxMemory);
  if (compiled.status.ok() && inspect)
    inspect(*copy, compiled.report);
  return compiled;
}

unsigned PortableModel::mostAtOnce() const {
  const double each = bytesForOp * ops + 2.0 * bytecode.size();
  return bytecode.empty() ? 1 : std::clamp<double>(rt::usableMemory() / 2 / each, 1, UINT_MAX);
}

void runJobs(size_t count, unsigned threads, const PortableModel &largest,
             function_ref<void(size_t)> job) {
  llvm::DefaultThreadPool pool(llvm::hardware_concurrency(
      std::min(llvm::hardware_concurrency(threads).compute_thread_count(), largest.mostAtOnce())));
  for (size_t index : llvm::seq(count))
    pool.async(job, index);
  pool.wait();
}

} // namespace kerf
