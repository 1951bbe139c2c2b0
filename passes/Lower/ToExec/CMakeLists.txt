kerf_add_passes(KerfLowerToExec
  SOURCES Epilogues.cpp Fusion.cpp InPlace.cpp JoinMatmuls.cpp KernelBuilder.cpp KernelLibrary.cpp
    LowerSchedule.cpp Operands.cpp Order.cpp ProgramBuilder.cpp SplitRows.cpp
    ToExec.cpp Views.cpp
  USES KerfAnalysis KerfPassSupport)
