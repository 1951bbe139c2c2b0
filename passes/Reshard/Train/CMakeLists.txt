kerf_add_passes(KerfReshardTrain
  SOURCES AddOptimizer.cpp Differentiate.cpp SavedValues.cpp
  USES KerfAnalysis KerfPassSupport)
