kerf_add_library(KerfTokens NO_MLIR
  SOURCES
    DocumentIndex.cpp
    Megatron.h
    TokenFormats.cpp
  LINK KerfTensors)
