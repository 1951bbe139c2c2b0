kerf_add_passes(KerfPrepareSimplify
  SOURCES AbsorbLatents.cpp AssumeUnpadded.cpp
    AttachConstraints.cpp Cse.cpp DropTrainingOps.cpp FactorDims.cpp Folding.cpp IndexAnalysis.cpp InferScopes.cpp
    MarkTies.cpp Narrowing.cpp PinCasts.cpp RepeatedLayers.cpp
    Sensitivity.cpp SetPrecision.cpp Simplify.cpp SimplifyMasks.cpp SplitFused.cpp StackedWeights.cpp
    WeightReads.cpp
    Raising/AttentionFrame.cpp Raising/Documents.cpp Raising/Entries.cpp Raising/Formula.cpp Raising/Labelled.cpp
    Raising/MaskAnalysis.cpp Raising/MatchAttention.cpp
    Raising/MatchAttentionGrad.cpp Raising/RaiseAttention.cpp Raising/RaiseCrossEntropy.cpp
    Raising/RaiseExperts.cpp Raising/RaiseNorms.cpp Raising/RaiseSoftmax.cpp Raising/ScoreMask.cpp
  USES KerfAnalysis KerfPassSupport KerfUpstream)
