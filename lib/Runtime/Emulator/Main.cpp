// kerf-emulator LIBRARY [options] runs an emitted program that was compiled for the host as a
// shared library. The options are those of the program's own executable.

#include "CUDA/Launch/Launcher.h"
#include "Machine.h"

#include <dlfcn.h>
#include <iostream>

using namespace kerf;

static Result<const KerfProgram *> load(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  void *entry = library ? dlsym(library, "kerfProgram") : nullptr;
  if (!entry)
    return Error{std::string("cannot load the program: ") + dlerror()};
  const KerfProgram *compiled = reinterpret_cast<decltype(&kerfProgram)>(entry)();
  KERF_LET(program, cuda::readProgram(*compiled));
  KERF_TRY(emulator::installGpus(program.numRanks()));
  return compiled;
}

int main(int argc, char **argv) {
  if (argc < 2 || argv[1][0] == '-') {
    std::cerr << Error{"kerf-emulator needs a compiled program",
                       "kerf starts it for you: use 'kerf run --target cuda --emulate'"}
                     .str();
    return 2;
  }
  const Result<const KerfProgram *> compiled = load(argv[1]);
  if (!compiled.ok()) {
    std::cerr << compiled.error().str();
    return 1;
  }
  return cuda::runCommandLine(**compiled, argc - 1, argv + 1);
}
