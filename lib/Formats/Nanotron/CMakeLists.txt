kerf_add_library(KerfNanotron NO_MLIR
  SOURCES
    Layout.cpp
    Llama.cpp
    Llama.h
    Paths.cpp
    Paths.h
    Slices.cpp
    Slices.h
    Step.cpp
    Step.h
    StepFolder.cpp
    StepFolder.h
    WeightFiles.cpp
    WeightFiles.h
    Weights.cpp
    Weights.h
  LINK KerfCheckpoint)
