kerf_add_passes(KerfLocalize
  SOURCES Localize.cpp
  USES KerfAnalysis KerfPassSupport)
