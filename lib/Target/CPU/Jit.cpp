#include "Jit.h"

#include "../BuildCache.h"
#include "KernelEmitter.h"
#include "ObjectCache.h"
#include "kerf/Target/CPU.h"
#include "kerf/Target/Program.h"

#include "llvm-c/Core.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"

namespace kerf {
namespace {

namespace orc = llvm::orc;

/// The emitter has already vectorised and hoisted, so only tidying is left. LLVM's standard
/// pipelines would mostly add to the time before the first step.
constexpr const char *tidyingPasses =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";

Error jitError(const std::string &cause) {
  return {"cannot compile the kernels for this processor: " + cause};
}
Error jitError(llvm::Error cause) { return jitError(llvm::toString(std::move(cause))); }

/// The prefix keeps a kernel named "exp" apart from the C library's function.
std::string symbolOf(exec::KernelOp kernel) { return "kerf." + nameOf(kernel); }

Result<orc::JITTargetMachineBuilder> describeHost() {
  static const bool isMissing =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
  if (isMissing)
    return jitError("LLVM was built without its back end");
  llvm::Expected<orc::JITTargetMachineBuilder> host = orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return jitError(host.takeError());
  return std::move(*host);
}

Result<std::unique_ptr<llvm::TargetMachine>> machineFor(orc::JITTargetMachineBuilder &host) {
  llvm::Expected<std::unique_ptr<llvm::TargetMachine>> machine = host.createTargetMachine();
  if (!machine)
    return jitError(machine.takeError());
  return std::move(*machine);
}

/// Fills `code`. The kernels that are returned have no functions yet.
Result<std::vector<rt::CpuKernel>> translate(ModuleOp module, const llvm::TargetMachine &machine,
                                             llvm::Module &code) {
  code.setDataLayout(machine.createDataLayout());
  code.setTargetTriple(machine.getTargetTriple());
  std::vector<rt::CpuKernel> kernels;
  for (exec::KernelOp kernel : kernelsOf(module)) {
    KERF_LET(numTasks, cpu::emitKernel(kernel, symbolOf(kernel), code));
    kernels.push_back({nullptr, numTasks, llvm::product_of(kernel.getSpace())});
  }
  return kernels;
}

Status tidy(llvm::Module &code, llvm::TargetMachine &machine) {
  std::string complaint;
  if (llvm::raw_string_ostream stream(complaint); llvm::verifyModule(code, &stream))
    return jitError(complaint);

  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  llvm::Error outcome = llvm::unwrap(LLVMRunPasses(
      llvm::wrap(&code), tidyingPasses, reinterpret_cast<LLVMTargetMachineRef>(&machine), options));
  LLVMDisposePassBuilderOptions(options);
  if (outcome)
    return jitError(std::move(outcome));
  return {};
}

std::string textOf(const llvm::Module &code) {
  std::string text;
  llvm::raw_string_ostream(text) << code;
  return text;
}

/// The IR stands for both the kernels and the emitter, and costs little beside compiling it.
std::string objectName(const llvm::Module &code, const llvm::TargetMachine &machine) {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return contentName({textOf(code), tidyingPasses, machine.getTargetCPU(),
                      machine.getTargetFeatureString(),
                      llvm::formatv("{0}.{1}.{2}", major, minor, patch).str()});
}

Result<std::unique_ptr<llvm::MemoryBuffer>>
objectOf(llvm::Module &code, llvm::TargetMachine &machine, orc::LLJIT &jit) {
  const std::string name = objectName(code, machine);
  if (std::unique_ptr<llvm::MemoryBuffer> cached = cpu::findObject(name))
    return cached;
  KERF_TRY(tidy(code, machine));
  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>> object =
      jit.getIRCompileLayer().getCompiler()(code);
  if (!object)
    return jitError(object.takeError());
  cpu::keepObject(name, (*object)->getBuffer());
  return std::move(*object);
}

} // namespace

Result<std::string> printCpuKernels(ModuleOp module) {
  KERF_LET(host, describeHost());
  KERF_LET(machine, machineFor(host));
  llvm::LLVMContext context;
  llvm::Module code("kernels", context);
  KERF_TRY(translate(module, *machine, code));
  KERF_TRY(tidy(code, *machine));
  return textOf(code);
}

Result<cpu::CompiledKernels> cpu::compileKernels(ModuleOp module) {
  KERF_LET(host, describeHost());
  KERF_LET(machine, machineFor(host));
  llvm::LLVMContext context;
  llvm::Module code("kernels", context);
  KERF_LET(kernels, translate(module, *machine, code));
  if (kernels.empty())
    return CompiledKernels{};

  llvm::Expected<std::unique_ptr<orc::LLJIT>> jit =
      orc::LLJITBuilder()
          .setJITTargetMachineBuilder(std::move(host))
          .setPlatformSetUp(orc::setUpInactivePlatform)
          .create();
  if (!jit)
    return jitError(jit.takeError());
  KERF_LET(object, objectOf(code, *machine, **jit));
  if (llvm::Error error = (*jit)->addObjectFile(std::move(object)))
    return jitError(std::move(error));
  for (auto [op, kernel] : llvm::zip(kernelsOf(module), kernels)) {
    llvm::Expected<orc::ExecutorAddr> address = (*jit)->lookup(symbolOf(op));
    if (!address)
      return jitError(address.takeError());
    kernel.run = address->toPtr<decltype(kernel.run)>();
  }
  return CompiledKernels{std::move(kernels), std::move(*jit)};
}

} // namespace kerf
