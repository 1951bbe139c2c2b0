kerf_add_passes(KerfReshardStatistics
  SOURCES AddStatistics.cpp TensorStatistics.cpp
  USES KerfAnalysis KerfPassSupport)
