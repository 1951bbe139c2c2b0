# These sources are copied into every emitted CUDA project: standard C++, POSIX and nlohmann only.
kerf_add_library(KerfRuntime NO_MLIR
  SOURCES
    AttentionCalls.cpp
    AttentionChoice.cpp
    Buffers.h
    Compare.cpp
    Formula.cpp
    HostMemory.cpp
    HostMemory.h
    InputChanges.h
    KeySplit.h
    Launched.cpp
    Monitor.cpp
    OutputFile.cpp
    Peers.cpp
    Program.cpp
    ProgramFormat.cpp
    ProgramVerifier.cpp
    Relocate.h
    Run.cpp
    RunFiles.cpp
    RunOptions.cpp
    SequenceInputs.cpp
    Sources.cpp
    Sources.h
    Statistics.cpp
    Statistics.h
    StopSignals.cpp
    Training.h
    Transfer.cpp
    Transfer.h
    Unroll.cpp
    Profiling/CombinedProfiler.cpp
    Profiling/KernelProfiler.cpp
    Profiling/KernelSummary.cpp
    Profiling/KernelSummary.h
    Profiling/MemoryProfiler.cpp
    Profiling/TraceProfiler.cpp
    Profiling/TraceProfiler.h
    Watchdog.cpp
    Generate/Generation.cpp
    Generate/Generation.h
    Generate/Prompts.cpp
    Instance/CallerTraining.h
    Instance/Handle.cpp
    Instance/Instance.cpp
    Instance/Interface.cpp
    Instance/Lockstep.cpp
    Instance/Lockstep.h
    Instance/Tensors.cpp
  LINK KerfFormats Threads::Threads)

add_subdirectory(Train)
# Only the linker sees this edge back, to what Training.h declares.
target_link_libraries(KerfRuntime INTERFACE $<LINK_ONLY:KerfTraining>)

add_subdirectory(CPU)
