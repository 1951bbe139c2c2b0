kerf_add_library(KerfCheckpoint NO_MLIR
  SOURCES
    CheckpointLayout.cpp
    CheckpointReader.cpp
    CheckpointWriter.cpp
    Checksum.cpp
    Companions.cpp
    Extras.cpp
    FrozenWeights.cpp
    Manifest.cpp
    SavedWeights.cpp
    ShardTable.cpp
  LINK KerfTensors)
