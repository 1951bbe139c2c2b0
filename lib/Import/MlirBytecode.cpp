#include "MlirBytecode.h"

#include "kerf/Import/Limits.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kerf {

constexpr rlim_t maxSeconds = 8, maxBytes = rlim_t(3) << 30;

/// What the child writes last. Any other end is a fault of the file.
enum class Verdict : char { Damaged, Readable, TooDeep };

std::unique_ptr<llvm::MemoryBuffer> copyForParser(StringRef contents, StringRef path) {
  auto copy =
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(contents.size(), path, llvm::Align(4096));
  llvm::copy(contents, copy->getBufferStart());
  return copy;
}

static void limitThisProcess() {
  // The parent's handlers would print a stack trace, or remove its files.
  for (int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGXCPU, SIGALRM})
    std::signal(fault, SIG_DFL);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t mapped = pages * llvm::sys::Process::getPageSizeEstimate();
  for (auto [resource, most] :
       {std::pair(RLIMIT_CORE, rlim_t(0)), std::pair(RLIMIT_CPU, maxSeconds),
        std::pair(RLIMIT_AS, mapped + maxBytes)}) {
    const rlimit limit{most, most};
    setrlimit(resource, &limit);
  }
  // Another thread may have held a lock at the fork.
  alarm(8 * maxSeconds);
}

static bool hasDeepRegions(Operation *op, int64_t depth = 0) {
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      if (depth == limits::nesting || hasDeepRegions(&inner, depth + 1))
        return true;
  return false;
}

/// Does all that would follow the file's references: reading, verifying and printing.
static Verdict tryReading(const std::string &path, StringRef bytes, MLIRContext &context) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(copyForParser(bytes, path), SMLoc());
  const ScopedDiagnosticHandler handler(&context, [](Diagnostic &diagnostic) {
    llvm::nulls() << diagnostic.getLocation() << diagnostic;
    return success();
  });
  const OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, ParserConfig(&context));
  if (module && hasDeepRegions(*module))
    return Verdict::TooDeep;
  if (module)
    module.get()->print(llvm::nulls(), OpPrintingFlags()
                                           .enableDebugInfo()
                                           .assumeVerified()
                                           .elideLargeElementsAttrs()
                                           .elideLargeResourceString());
  return Verdict::Readable;
}

Status checkBytecode(const std::string &path, StringRef bytes, MLIRContext &context) {
  // A pipe works also where the caller ignores or reaps its children.
  int ends[2] = {-1, -1};
  const pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  Verdict verdict = Verdict::Damaged;
  if (child == 0) {
    limitThisProcess();
    // The caller's threads are not in this process.
    MLIRContext own(context.getDialectRegistry(), MLIRContext::Threading::DISABLED);
    own.allowUnregisteredDialects(context.allowsUnregisteredDialects());
    own.getOrLoadDialect("kerf");
    verdict = tryReading(path, bytes, own);
    _exit(write(ends[1], &verdict, 1) == 1 ? 0 : 1);
  }
  const int reason = errno;
  close(ends[1]);
  if (child > 0) {
    llvm::sys::RetryAfterSignal(-1, read, ends[0], &verdict, 1);
    llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  }
  close(ends[0]);
  if (child < 0)
    return Error{path + ": cannot start a process to read the bytecode: " + std::strerror(reason),
                 "print the module as text"};
  if (verdict == Verdict::TooDeep)
    return Error{
        llvm::formatv("{0}: regions are nested more than {1} deep", path, limits::nesting)};
  if (verdict == Verdict::Damaged)
    return Error{path + ": the bytecode is damaged, or too large to read",
                 "write it again, or print the module as text"};
  return {};
}

} // namespace kerf
