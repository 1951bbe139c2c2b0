kerf_add_passes(KerfPrepareSimplify
  SOURCES AttachConstraints.cpp Cse.cpp DropTrainingOps.cpp FactorDims.cpp IndexAnalysis.cpp InferScopes.cpp
    MarkTies.cpp Narrowing.cpp PinCasts.cpp RaiseAttention.cpp RaiseNorms.cpp RepeatedLayers.cpp
    Sensitivity.cpp SetPrecision.cpp Simplify.cpp SimplifyMasks.cpp SplitFused.cpp WeightReads.cpp
  USES KerfAnalysis KerfPassSupport KerfUpstream)
