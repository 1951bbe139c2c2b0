kerf_add_library(KerfTensors NO_MLIR
  SOURCES
    Binding.cpp
    DType.cpp
    JsonFields.cpp
    Matching.cpp
    ModelWeights.cpp
    Safetensors.cpp
    Shard.cpp
    Signatures.cpp
    TensorFile.cpp
    TensorSource.cpp
    WholeTensors.cpp
  LINK KerfSupport)
