if(NOT TARGET KerfEmulator)
  return()
endif()

kerf_add_unit_test(CudaRuntimeTests NO_MLIR
  SOURCES
    ../Runtime/ArgsortTest.cpp
    ../Runtime/AttentionGradTest.cpp
    ../Runtime/ConvolutionTest.cpp
    ../Runtime/ExpertsTest.cpp
    ../Runtime/ScatterAddTest.cpp
    ../Runtime/ScatterTest.cpp
    AlgorithmChoiceTest.cpp
    AttentionLayerTest.cpp
    AttentionTest.cpp
    BatchTest.cpp
    CollectiveTest.cpp
    CommandLineTest.cpp
    InstanceTest.cpp
    LostRankTest.cpp
    MatmulTest.cpp
    RunOnEmulator.cpp
    SplitAttentionTest.cpp
    StrictBlasTest.cpp
    StrictKernelTest.cpp
    StrictStreamTest.cpp
    TensorAttentionTest.cpp
    TensorCoreTest.cpp
  LINK KerfEmulator)
set_property(SOURCE ../Runtime/ArgsortTest.cpp ../Runtime/AttentionGradTest.cpp
  PROPERTY COMPILE_DEFINITIONS KERF_TEST_ON_EMULATOR)
set_property(SOURCE AlgorithmChoiceTest.cpp PROPERTY COMPILE_DEFINITIONS
  KERF_FORMAT_SAMPLES="${PROJECT_SOURCE_DIR}/test/Formats/Inputs")
# These tests hold kernels and reference loops, which would be slow to run unoptimised.
target_compile_options(CudaRuntimeTests PRIVATE -O1 -Wno-unknown-pragmas)
kerf_add_precompiled(KerfPrecompiledKernelTest <gmock/gmock.h> ${KERF_STANDARD_HEADERS})
kerf_compile_like_library(KerfPrecompiledKernelTest)
target_link_libraries(KerfPrecompiledKernelTest PRIVATE GTest::gmock)
target_compile_options(KerfPrecompiledKernelTest PRIVATE -O1)
target_precompile_headers(CudaRuntimeTests REUSE_FROM KerfPrecompiledKernelTest)

kerf_add_unit_test(CudaKernelTests SOURCES KernelTest.cpp LINK KerfTargetCUDA KerfTargetCPU)
add_dependencies(CudaKernelTests kerf-emulator)
target_compile_definitions(CudaKernelTests PRIVATE KERF_EMULATOR_PATH="$<TARGET_FILE:kerf-emulator>")

if(NOT KERF_HAS_CUDNN)
  return()
endif()
target_sources(CudaRuntimeTests PRIVATE CudnnAttentionTest.cpp CudnnConvolutionTest.cpp)

find_library(KERF_CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
if(KERF_CUDNN_LIBRARY)
  # Apart from the programs, so that none of them takes it for NVIDIA's.
  add_library(KerfIdleDriver SHARED IdleDriver.cpp)
  set_target_properties(KerfIdleDriver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/driver)
  set(planner Attention/CudnnGraph.cpp Attention/CudnnPlan.cpp
    Convolution/CudnnConvolutionGraph.cpp CudnnDescriptors.cpp)
  list(TRANSFORM planner PREPEND ${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA/)
  kerf_add_unit_test(RealCudnnTests NO_MLIR
    SOURCES RealCudnnTest.cpp ${planner} LINK KerfRuntime ${KERF_CUDNN_LIBRARY} ${CMAKE_DL_LIBS})
  add_dependencies(RealCudnnTests KerfIdleDriver)
  target_include_directories(RealCudnnTests PRIVATE
    ${PROJECT_SOURCE_DIR}/lib/Runtime ${PROJECT_SOURCE_DIR}/lib/Runtime/CUDA)
  target_include_directories(RealCudnnTests SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} ${KERF_NCCL_INCLUDE_DIR} ${KERF_CUDNN_INCLUDE_DIR})
  target_compile_definitions(RealCudnnTests PRIVATE KERF_TEST_DRIVER="$<TARGET_FILE:KerfIdleDriver>")
endif()
