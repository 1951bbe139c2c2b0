kerf_add_library(KerfTargetCPU
  SOURCES
    Accumulator.cpp
    Arithmetic.cpp
    Jit.cpp
    KernelEmitter.cpp
    LaneBuilder.cpp
    LoopNest.cpp
    ObjectCache.cpp
    RunOnCpu.cpp
    VectorMath.cpp
  LINK KerfDialects KerfTarget KerfRuntimeCPU)
