kerf_add_library(KerfExport NO_MLIR
  SOURCES
    Adapter.cpp
    Adapter.h
    Export.cpp
  LINK KerfCheckpoint KerfHuggingFace)
