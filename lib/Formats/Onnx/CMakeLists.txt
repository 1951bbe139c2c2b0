kerf_add_library(KerfOnnx NO_MLIR
  SOURCES
    OnnxFile.cpp
    Source.cpp
  LINK KerfTensors)
