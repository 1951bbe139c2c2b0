kerf_add_library(KerfPt2 NO_MLIR
  SOURCES
    Pt2Archive.cpp
    Source.cpp
    Zip.cpp
    Zip.h
  LINK KerfTensors)
