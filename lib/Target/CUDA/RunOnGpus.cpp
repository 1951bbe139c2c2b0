// Builds an emitted project in the cache and runs it. All programs share one build folder there, so
// the runtime is compiled once.

#include "../BuildCache.h"
#include "Project.h"
#include "Subprocess.h"

#include "kerf/Support/Formatting.h"
#include "kerf/Target/CUDA.h"
#include "kerf/Target/Program.h"

#include "ProjectFiles.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>
#include <thread>

namespace kerf {

using namespace cuda;

constexpr const char *emulateRemedy = "add --emulate to run the CUDA program on the host";

/// In bytes, or 0 if the driver does not say.
static int64_t largestMemory(void *driver, int gpus) {
  auto *getDevice = reinterpret_cast<int (*)(int *, int)>(dlsym(driver, "cuDeviceGet"));
  auto *getMemory = reinterpret_cast<int (*)(size_t *, int)>(dlsym(driver, "cuDeviceTotalMem_v2"));
  size_t largest = 0, bytes = 0;
  for (int gpu = 0, device = 0; gpu < gpus; ++gpu)
    if (getDevice && getMemory && getDevice(&device, gpu) == 0 && getMemory(&bytes, device) == 0)
      largest = std::max(largest, bytes);
  return static_cast<int64_t>(largest);
}

/// Asks the driver itself, so that a refusal comes before the build and not after it.
Status checkGpus(const rt::Program &program, const rt::RunRequest &request) {
  const int64_t ranks = request.launched ? 1 : program.numRanks();
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver)
    return Error{"there is no GPU: NVIDIA's driver is not installed", emulateRemedy};
  auto *initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  auto *countDevices = reinterpret_cast<int (*)(int *)>(dlsym(driver, "cuDeviceGetCount"));
  int gpus = 0;
  if (!initialize || !countDevices || initialize(0) != 0 || countDevices(&gpus) != 0 || gpus == 0)
    return Error{"there is no GPU: NVIDIA's driver finds none that it can use", emulateRemedy};
  if (gpus < ranks)
    return Error{"the mesh has " + std::to_string(ranks) + " ranks, but this machine has " +
                     std::to_string(gpus) + (gpus == 1 ? " GPU" : " GPUs"),
                 std::string("use a smaller --mesh, or ") + emulateRemedy};
  if (const int64_t largest = largestMemory(driver, gpus);
      largest > 0 && program.arenaBytes > largest)
    return Error{"the run needs " + formatBytes(program.arenaBytes) +
                     " of memory on each GPU, but the largest here has " + formatBytes(largest),
                 "spread the model over more ranks with --mesh, or use a smaller batch"};
  return {};
}

static Result<std::string> findNvcc() {
  const char *chosen = std::getenv("CUDACXX");
  if (auto nvcc = findProgram({chosen ? chosen : "", "nvcc", "/usr/local/cuda/bin/nvcc"}))
    return *nvcc;
  return Error{"there is no CUDA toolkit: nvcc is not on PATH or in /usr/local/cuda/bin",
               "install it, or set CUDACXX to nvcc's path"};
}

/// Covers all that CMake reads only once, when it configures a folder. The Python on PATH decides
/// which pip wheels it sees.
static std::string nameOfConfiguration(const ProjectFiles &runtime, const std::string &nvcc) {
  const std::string files = nameOfFiles(runtime.carried);
  const std::string python = findProgram({"python3", "python"}).value_or("");
  std::vector<StringRef> parts = {files, nvcc, python};
  for (const char *variable : {"CMAKE_PREFIX_PATH", "CUBLASLT_ROOT", "CUDAARCHS", "CUDNN_ROOT",
                               "NCCL_ROOT", "NVTX_ROOT", "PYTHONPATH"})
    parts.emplace_back(std::getenv(variable));
  return contentName(parts);
}

Result<std::string> cuda::buildForGpus(ModuleOp module, const rt::Program &described) {
  KERF_LET(program, printProgram(module, described));
  KERF_LET(runtime, ProjectFiles::all(described));
  KERF_LET(nvcc, findNvcc());
  KERF_LET(cache, cacheFolder("cuda/" + nameOfConfiguration(runtime, nvcc)));
  std::string products = cache + "/" + contentName({program});
  if (llvm::sys::fs::exists(products + "/program"))
    return products;
  const std::optional<std::string> cmake = findProgram({"cmake"});
  if (!cmake)
    return Error{"cmake is not on PATH", "install CMake 3.25 or later"};

  std::error_code problem;
  llvm::raw_fd_ostream lockFile(cache + "/lock", problem);
  if (problem)
    return Error{"cannot write in " + quote(cache) + ": " + problem.message()};
  llvm::Expected<llvm::sys::fs::FileLocker> lock = lockFile.lock();
  if (!lock)
    return Error{"cannot lock " + quote(cache) + ": " + toString(lock.takeError())};

  const std::string project = cache + "/project", folder = cache + "/build";
  KERF_TRY(writeSources(project, runtime.carried, program));
  KERF_TRY(runTool({*cmake, "-S", project, "-B", folder, "-DCMAKE_CUDA_COMPILER=" + nvcc},
                   "configuring the CUDA project"));
  KERF_TRY(runTool({*cmake, "--build", folder, "--parallel",
                    std::to_string(std::max(1U, std::thread::hardware_concurrency()))},
                   "building the CUDA project"));
  problem = llvm::sys::fs::create_directory(products);
  if (problem)
    return Error{"cannot write in " + quote(cache) + ": " + problem.message()};
  // The executable is last, since it shows that both are there.
  for (const char *name : {"/libprogram.so", "/program"})
    KERF_TRY(publish(folder + name, products + name));
  return products;
}

Result<rt::Measured> runOnCuda(ModuleOp module, const rt::RunRequest &request) {
  KERF_LET(described, buildProgram(module));
  KERF_TRY(checkGpus(described, request));
  KERF_LET(folder, buildForGpus(module, described));
  return runEmitted({folder + "/program"}, request);
}

} // namespace kerf
