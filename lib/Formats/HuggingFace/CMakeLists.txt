kerf_add_library(KerfHuggingFace NO_MLIR
  SOURCES
    CheckpointFolder.cpp
    Experts.cpp
  LINK KerfTensors)
