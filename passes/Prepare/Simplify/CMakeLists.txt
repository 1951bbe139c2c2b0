kerf_add_passes(KerfPrepareSimplify
  SOURCES AttachConstraints.cpp DropTrainingOps.cpp FactorDims.cpp IndexAnalysis.cpp MarkTies.cpp
    Narrowing.cpp PinCasts.cpp RaiseAttention.cpp RaiseNorms.cpp Sensitivity.cpp SetPrecision.cpp Simplify.cpp
    SimplifyMasks.cpp SplitFused.cpp
  USES KerfAnalysis KerfPassSupport KerfUpstream)
