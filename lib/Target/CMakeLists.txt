kerf_add_library(KerfTarget SOURCES BuildCache.cpp ProfileMetadata.cpp Program.cpp LINK KerfDialects KerfRuntime)

add_subdirectory(CPU)
add_subdirectory(CUDA)
