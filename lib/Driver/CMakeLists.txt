kerf_add_library(KerfDriver
  SOURCES Check.cpp CommandLine.cpp Commands.cpp CommandTable.cpp Config.cpp ConfigFit.cpp
    FirstDifference.cpp Generate.cpp
    Job.cpp Options.cpp Outputs.cpp PackedDocuments.cpp Profile.cpp
    RandomTensors.cpp Recipe.cpp ReferenceComparison.cpp UnreadWeights.cpp
  LINK KerfBackend KerfEmbed KerfImport KerfPlan KerfTargetCPU KerfTargetCUDA)
set_property(SOURCE CommandLine.cpp PROPERTY COMPILE_DEFINITIONS KERF_VERSION="${PROJECT_VERSION}")
