kerf_add_library(KerfExport NO_MLIR
  SOURCES
    Export.cpp
  LINK KerfCheckpoint KerfHuggingFace)
