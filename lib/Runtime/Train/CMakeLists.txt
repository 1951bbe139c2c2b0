kerf_add_library(KerfTraining NO_MLIR
  SOURCES
    Data.cpp
    DataSet.cpp
    DataSet.h
    Progress.cpp
    Progress.h
    Random.cpp
    Random.h
    Resume.cpp
    Resume.h
    SavingDevice.cpp
    SavingDevice.h
    Hyperparameters.cpp
    Hyperparameters.h
    Step.cpp
    Step.h
    TokenFile.cpp
    TokenFile.h
    Trainer.cpp
    Trainer.h
    TrainingLoop.cpp
  LINK KerfRuntime)
