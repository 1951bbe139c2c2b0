kerf_add_library(KerfTokens NO_MLIR
  SOURCES
    TokenFormats.cpp
  LINK KerfTensors)
