kerf_add_passes(KerfPassSupport SHARES_HEADERS
  SOURCES Concatenate.cpp ModelPass.cpp ScalarBuilder.cpp Signature.cpp)
