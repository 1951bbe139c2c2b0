kerf_add_library(KerfBackend
  SOURCES Backend.cpp Compile.cpp Nanotron.cpp Pipeline.cpp Registry.cpp
  LINK KerfFormats KerfPasses ${CMAKE_DL_LIBS})
