kerf_add_passes(KerfReshardDecode
  SOURCES AttachSampler.cpp Cache.cpp DeriveDecoding.cpp Positions.cpp Sampling.cpp
  USES KerfAnalysis KerfPassSupport)
