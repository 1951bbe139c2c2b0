// Prints program.cu: the kernels, a table of them, and the program's description. The description
// is data, so more layers cost nvcc only a longer string.

#include "BatchPrinter.h"
#include "KernelPrinter.h"
#include "Project.h"

#include "kerf/Target/CUDA.h"
#include "kerf/Target/Program.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf {

using cuda::CodeWriter;

/// The number keeps apart names that differ only in punctuation, and clear of C++'s own.
static std::string functionName(size_t number, StringRef symbol) {
  std::string name = llvm::formatv("k{0}_", number);
  for (char letter : symbol)
    if (llvm::isAlnum(letter) || name.back() != '_')
      name += llvm::isAlnum(letter) ? letter : '_';
  return name;
}

template <typename FloatType>
static bool mentions(ModuleOp module) {
  auto isWanted = [](Type type) { return isa<FloatType>(getElementTypeOrSelf(type)); };
  return llvm::any_of(kernelsOf(module), [&](exec::KernelOp kernel) {
    return llvm::any_of(kernel.getBody()->getArgumentTypes(), isWanted) ||
           llvm::any_of(*kernel.getBody(),
                        [&](Operation &op) { return llvm::any_of(op.getResultTypes(), isWanted); });
  });
}

static void printPreamble(ModuleOp module, CodeWriter &out) {
  out.line(
      "// Written by kerf: the kernels of one model on one mesh, and the step that runs them.");
  out.line("");
  out.line(R"(#include "Kernels/Batch.cuh")");
  out.line(R"(#include "Kernels/RowTeam.cuh")");
  if (mentions<BFloat16Type>(module))
    out.line("#include <cuda_bf16.h>");
  if (mentions<Float16Type>(module))
    out.line("#include <cuda_fp16.h>");
  out.line("");
  out.line("namespace kerf::cuda {{");
  out.line("");
}

static std::string rawString(const std::string &text) {
  std::string delimiter = "json";
  for (size_t attempt = 0; StringRef(text).contains(")" + delimiter + "\""); ++attempt)
    delimiter = "json" + std::to_string(attempt);
  return "R\"" + delimiter + "(" + text + ")" + delimiter + "\"";
}

Result<std::string> printCuda(ModuleOp module) {
  KERF_LET(program, buildProgram(module));
  return cuda::printProgram(module, program);
}

Result<std::string> cuda::printProgram(ModuleOp module, const rt::Program &program) {
  CodeWriter out;
  printPreamble(module, out);

  SmallVector<cuda::NamedKernel> kernels;
  for (exec::KernelOp kernel : kernelsOf(module))
    kernels.push_back({kernel, functionName(kernels.size(), nameOf(kernel))});
  cuda::BatchPrinter batches(module, kernels, out);

  SmallVector<std::string> table;
  for (auto &[kernel, function] : kernels) {
    KERF_LET(body, batches.printBodies(table.size()));
    KERF_LET(mapping, cuda::printKernel(kernel, function, body, out));
    out.line("");
    table.push_back(llvm::formatv(R"("{0}", {1}, launch<{0}, {2}, {3}, {4}>)", function,
                                  kernel.getBody()->getNumArguments(), mapping.blocks,
                                  mapping.threads(), mapping.sharedBytes));
  }
  if (!table.empty()) {
    out.line("// Name, number of buffers, and launch<kernel, blocks, threads, shared bytes>.");
    out.open("static const KerfKernel kernels[] =");
    for (const std::string &entry : table)
      out.verbatim("{" + entry + "},");
    out.close(";");
    out.line("");
  }
  batches.printBatches();

  out.line("static const char description[] = {0};", rawString(rt::serialize(program)));
  out.line("");
  out.line("} // namespace kerf::cuda");
  out.line("");
  auto array = [](size_t size, const char *name) {
    return std::to_string(size) + ", " + (size == 0 ? "nullptr" : name);
  };
  out.open("const KerfProgram *kerfProgram()");
  out.line("using namespace kerf::cuda;");
  out.verbatim("static const KerfProgram program = {KERF_PROGRAM_ABI_VERSION, description, " +
               array(table.size(), "kernels") + ", " + array(batches.numBatches(), "batches") +
               "};");
  out.line("return &program;");
  out.close();
  return out.str();
}

} // namespace kerf
