#include "Project.h"

#include "kerf/Installation.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CudaLibrary.h"
#include "kerf/Target/Program.h"

#include <filesystem>

#include <dlfcn.h>

namespace kerf {

template <typename Function>
static Result<Function *> findIn(const std::string &path, const char *name, int flags = 0) {
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
  if (void *function = library ? dlsym(library, name) : nullptr)
    return reinterpret_cast<Function *>(function);
  return Error{"cannot load " + quote(path) + ": " + dlerror(),
               "install kerf again, or delete its cache"};
}

static Result<CudaLibrary> open(const std::string &path, int flags = 0) {
  KERF_LET(program, findIn<decltype(kerfProgram)>(path, "kerfProgram", flags));
  KERF_LET(create, findIn<decltype(kerfInstanceCreate)>(path, "kerfInstanceCreate"));
  return CudaLibrary{program(), create};
}

static Result<CudaLibrary> loadEmulated(ModuleOp module, const rt::Program &program) {
  KERF_TRY(cuda::checkHasEmulator());
  const char *chosen = std::getenv("KERF_EMULATOR");
  std::error_code ignored;
  const std::string runtime =
      std::filesystem::absolute(chosen && *chosen ? chosen : companionPath("kerf-emulator"),
                                ignored)
          .replace_filename("kerf-emulated.so");
  KERF_LET(emulateGpus, findIn<const KerfError *(int)>(runtime, "kerfEmulateGpus"));
  KERF_TRY(rt::statusOf(emulateGpus(int(std::min<int64_t>(program.numRanks(), INT32_MAX)))));
  KERF_LET(path, cuda::buildForEmulator(module, program, runtime));
  // The kernels must not reach a real CUDA that the process has loaded. A sanitizer refuses this
  // flag, so it is given only then.
  KERF_LET(own, findIn<void()>(runtime, "cudaFuncSetAttribute"));
  const void *first = dlsym(RTLD_DEFAULT, "cudaFuncSetAttribute");
  return open(path, first && first != reinterpret_cast<void *>(own) ? RTLD_DEEPBIND : 0);
}

Result<CudaLibrary> CudaLibrary::load(ModuleOp module, bool isEmulated, bool isOneRank) {
  KERF_LET(program, buildProgram(module));
  if (isEmulated)
    return loadEmulated(module, program);
  rt::RunRequest request;
  if (isOneRank)
    request.launched.emplace();
  if (const Status fits = checkGpus(program, request); !fits.ok())
    return Error{
        fits.error().message,
        "use another mesh or machine, or the emulator, which runs the program on the host"};
  KERF_LET(folder, cuda::buildForGpus(module, program));
  return open(folder + "/libprogram.so");
}

Result<rt::InstanceHandle> CudaLibrary::create(const KerfPlacement &placement) const {
  KerfInstance *instance = nullptr;
  KERF_TRY(rt::statusOf(createInstance(program, &placement, &instance)));
  return rt::InstanceHandle(instance);
}

} // namespace kerf
