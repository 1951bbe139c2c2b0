kerf_add_passes(KerfLowerSchedule
  SOURCES BucketCollectives.cpp CutStages.cpp OrderMicrobatches.cpp Placement.cpp
  USES KerfAnalysis KerfPassSupport)
