kerf_add_passes(KerfLowerArena
  SOURCES BatchLaunches.cpp Headroom.cpp PlanArena.cpp
  USES KerfAnalysis KerfPassSupport)
