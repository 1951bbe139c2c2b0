kerf_add_passes(KerfReshardTrain
  SOURCES AddOptimizer.cpp BalanceExperts.cpp Differentiate.cpp SavedValues.cpp Shedding.cpp
  USES KerfAnalysis KerfPassSupport)
