kerf_add_unit_test(RuntimeTests NO_MLIR
  SOURCES
    ArgsortTest.cpp
    AttentionGradTest.cpp
    AttentionTest.cpp
    CollectiveTest.cpp
    ConvolutionTest.cpp
    DTypeTest.cpp
    ExpertsTest.cpp
    FormulaTest.cpp
    LaunchedTest.cpp
    MatmulTest.cpp
    OptionTest.cpp
    PanelTest.cpp
    ProgramTest.cpp
    RunOnWorkers.cpp
    RunTest.cpp
    ScatterAddTest.cpp
    ScatterTest.cpp
    ShardTest.cpp
    SupportTest.cpp
    TensorFileTest.cpp
    TrainingProgramTest.cpp
    WatchdogTest.cpp
    WorkersTest.cpp
  LINK KerfRuntimeCPU)
target_include_directories(RuntimeTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime/CPU)
target_compile_definitions(RuntimeTests PRIVATE KERF_FORMATS_DIR="${PROJECT_SOURCE_DIR}/test/Formats")

kerf_add_unit_test(JitTests
  SOURCES JitArithmeticTest.cpp JitCacheTest.cpp JitLoopTest.cpp
  LINK KerfTargetCPU)
target_include_directories(JitTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Target/CPU)

# test/ManyHosts starts this under mpirun.
if(TARGET kerf-mpi)
  add_executable(mpi-collectives MpiCollectives.cpp)
  target_link_libraries(mpi-collectives PRIVATE KerfRuntimeCPU)
  target_include_directories(mpi-collectives PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime/CPU)
endif()

kerf_add_unit_test(TrainingTests NO_MLIR
  SOURCES
    CheckpointTest.cpp
    ExamplesTest.cpp
    FakeTraining.cpp
    NanotronLoadTest.cpp
    NanotronSaveTest.cpp
    SaverTest.cpp
    StoppingTest.cpp
    TrainingLoopTest.cpp
  LINK KerfRuntime)
target_include_directories(TrainingTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)

kerf_add_unit_test(FewFormatsTests NO_MLIR SOURCES FakeTraining.cpp FewFormatsTest.cpp LINK KerfRuntime)
