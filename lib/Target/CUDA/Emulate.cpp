// Compiles program.cu for the host and hands it to kerf-emulator, which was built with kerf and
// holds the rest of an emitted project: the runtime, and stand-ins for NVIDIA's libraries.

#include "../BuildCache.h"
#include "Project.h"
#include "Subprocess.h"

#include "kerf/Installation.h"
#include "kerf/Support/File.h"
#include "kerf/Support/Formatting.h"
#include "kerf/Target/CUDA.h"

#include "ProjectFiles.h"
#include "kerf/Target/Program.h"
#include "llvm/Support/FileSystem.h"

namespace kerf {

using namespace cuda;

/// Empty if kerf was built without the emulator.
constexpr llvm::StringLiteral toolkitHeaders = KERF_CUDA_INCLUDE_DIR;

static std::string environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

static Result<std::string> findEmulator() {
  std::string path = environment("KERF_EMULATOR");
  if (path.empty())
    path = companionPath("kerf-emulator");
  if (!llvm::sys::fs::can_execute(path))
    return Error{"the emulator " + quote(path) + " is missing",
                 "install kerf again, or set KERF_EMULATOR to its path"};
  return path;
}

/// The command that compiles for the host, less its files.
static Result<std::vector<std::string>> hostCompiler() {
  const std::string chosen = environment("KERF_CXX");
  const std::optional<std::string> compiler =
      chosen.empty() ? findProgram({KERF_HOST_COMPILER, "c++", "clang++", "g++"})
                     : findProgram({chosen});
  if (!compiler)
    return Error{"--emulate needs a C++ compiler, and " +
                     (chosen.empty() ? "there is none on PATH" : quote(chosen) + " is not one"),
                 "install g++ or clang++, or set KERF_CXX to a compiler"};

  for (const std::string &headers : {toolkitHeaders.str(), environment("CUDA_HOME") + "/include"})
    if (llvm::sys::fs::exists(headers + "/cuda_runtime.h"))
      return std::vector<std::string>{
          *compiler, "-std=c++17",           "-O1",      "-w",   "-fPIC",
          "-shared", "-fno-strict-aliasing", "-isystem", headers};
  return Error{"--emulate needs the CUDA toolkit's headers, which are no longer in " +
                   quote(toolkitHeaders),
               "set CUDA_HOME to the toolkit's folder"};
}

Status cuda::checkHasEmulator() {
  if (!toolkitHeaders.empty())
    return {};
  return Error{"this kerf was built without the CUDA emulator",
               "install the CUDA toolkit, NCCL and Boost.Context, and build kerf again with "
               "-DKERF_USE_CUDA=ON; or use --target cpu"};
}

Result<std::string> cuda::buildForEmulator(ModuleOp module, const rt::Program &described,
                                           const std::string &runtime) {
  KERF_LET(program, printProgram(module, described));
  KERF_LET(command, hostCompiler());
  KERF_LET(cache, cacheFolder("emulated"));
  std::string library =
      cache + "/" +
      contentName({nameOfFiles(emulatorHeaders()), llvm::join(command, " ") + runtime, program}) +
      ".so";
  if (llvm::sys::fs::exists(library))
    return library;

  KERF_LET(scratch, ScratchFolder::create(cache));
  const std::string &folder = scratch.path();
  KERF_TRY(writeSources(folder, emulatorHeaders(), program));
  // Not -include: compilers paste its path between quotes, so the path could not hold one.
  KERF_TRY(writeFile(folder + "/host.cpp", "#include \"Prelude.h\"\n#include \"program.cu\"\n"));
  command.insert(command.end(), {"-I", folder, folder + "/host.cpp", "-o", folder + "/program.so"});
  if (!runtime.empty())
    command.insert(command.end(), {runtime, "-Wl,-Bsymbolic"});
  KERF_TRY(runTool(command, "compiling the kernels for the host"));
  KERF_TRY(publish(folder + "/program.so", library));
  return library;
}

Result<rt::Measured> emulateCuda(ModuleOp module, const rt::RunRequest &request) {
  KERF_TRY(checkHasEmulator());
  KERF_LET(emulator, findEmulator());
  KERF_LET(described, buildProgram(module));
  KERF_LET(layout, findPluginLayout(described));
  if (layout && !(request.train.save.empty() && request.train.resume.empty()))
    return Error{"the emulator was built with kerf, and so lacks a plugin's checkpoint layout " +
                     quote(layout->name()),
                 "leave out --save and --resume, or use --target cpu"};
  KERF_LET(library, buildForEmulator(module, described, /*runtime=*/""));
  return runEmitted({emulator, library}, request);
}

} // namespace kerf
