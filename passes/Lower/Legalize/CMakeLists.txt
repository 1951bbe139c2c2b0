kerf_add_passes(KerfLowerLegalize
  SOURCES Legalize.cpp SplitCollectives.cpp
  USES KerfAnalysis KerfPassSupport KerfUpstream)
