kerf_add_passes(KerfReshardTrain
  SOURCES AddOptimizer.cpp BalanceExperts.cpp Differentiate.cpp SavedValues.cpp Shedding.cpp StepResults.cpp
    Optimizers/AdamW.cpp Optimizers/Muon.cpp Optimizers/Optimizer.cpp Optimizers/Registry.cpp
    Optimizers/Sgd.cpp
  USES KerfAnalysis KerfPassSupport)
