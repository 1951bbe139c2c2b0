#include "Launcher.h"

int main(int argc, char **argv) { return kerf::cuda::runCommandLine(*kerfProgram(), argc, argv); }
