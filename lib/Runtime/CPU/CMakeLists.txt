find_path(KERF_DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.h REQUIRED)
find_library(KERF_DNNL_LIBRARY dnnl REQUIRED)

file(GLOB calls CONFIGURE_DEPENDS Calls/*.cpp)
kerf_add_library(KerfRuntimeCPU NO_MLIR
  SOURCES
    ${calls}
    Bell.cpp
    Blas.cpp
    Communicator.cpp
    CpuDevice.cpp
    CpuRanks.cpp
    DirectConvolution.cpp
    DnnlConvolution.cpp
    FewQueries.cpp
    HostTensor.cpp
    MpiTransport.cpp
    Panel.cpp
    QueryTile.cpp
    Reduce.cpp
    Resident.cpp
    Resources.cpp
    Softmax.cpp
    StreamedProduct.cpp
    ThinMatmul.cpp
    Workers.cpp
  LINK KerfInstallation KerfRuntime Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(KerfRuntimeCPU PRIVATE .)

# oneDNN is not linked: Blas.cpp loads it on first use.
target_include_directories(KerfRuntimeCPU SYSTEM PRIVATE ${KERF_DNNL_INCLUDE_DIR})
target_compile_definitions(KerfRuntimeCPU PRIVATE KERF_DNNL_LIBRARY="${KERF_DNNL_LIBRARY}")

# MPI is not linked either: MpiTransport.cpp loads this plugin under mpirun.
find_package(MPI 3 COMPONENTS C)
if(MPI_C_FOUND)
  add_library(kerf-mpi MODULE MpiPlugin.cpp)
  target_link_libraries(kerf-mpi PRIVATE KerfHeaders MPI::MPI_C)
  target_compile_definitions(kerf-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  kerf_companion(kerf-mpi)
  add_dependencies(KerfRuntimeCPU kerf-mpi)
else()
  message(STATUS "Not building the MPI plugin: the CPU target will not run under mpirun")
endif()
