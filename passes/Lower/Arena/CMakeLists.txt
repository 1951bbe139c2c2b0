kerf_add_passes(KerfLowerArena
  SOURCES Arena.cpp BatchLaunches.cpp Headroom.cpp PlanArena.cpp
  USES KerfAnalysis KerfPassSupport)
