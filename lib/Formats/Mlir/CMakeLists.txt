kerf_add_library(KerfMlirFile NO_MLIR
  SOURCES
    Bytecode.cpp
    Scanners.h
    Source.cpp
    Text.cpp
  LINK KerfTensors)
