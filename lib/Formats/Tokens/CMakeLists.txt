kerf_add_library(KerfTokens NO_MLIR
  SOURCES
    DocumentIndex.cpp
    TokenFormats.cpp
  LINK KerfTensors)
