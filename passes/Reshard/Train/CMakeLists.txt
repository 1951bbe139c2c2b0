kerf_add_passes(KerfReshardTrain
  SOURCES AddOptimizer.cpp BalanceExperts.cpp Differentiate.cpp SavedValues.cpp
  USES KerfAnalysis KerfPassSupport)
