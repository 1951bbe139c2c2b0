# test/Package also builds this folder alone, as a project that knows only C.
cmake_minimum_required(VERSION 3.25)
project(KerfFromC LANGUAGES C)

find_package(Kerf REQUIRED)

add_executable(kerf-from-c FromC.c)
target_link_libraries(kerf-from-c PRIVATE Kerf::CAPI)
set_target_properties(kerf-from-c PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)

add_executable(kerf-instance Instance.c)
target_link_libraries(kerf-instance PRIVATE Kerf::CAPI)

if(TARGET kerf-emulated)
  add_executable(kerf-instance-on-gpus InstanceOnGpus.c)
  target_include_directories(kerf-instance-on-gpus SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} ${KERF_NCCL_INCLUDE_DIR})
  target_link_libraries(kerf-instance-on-gpus PRIVATE Kerf::CAPI kerf-emulated Threads::Threads)
endif()
if(TARGET kerf-mpi)
  find_package(MPI 3 REQUIRED COMPONENTS C)
  add_executable(kerf-instance-under-mpi InstanceUnderMpi.c)
  target_link_libraries(kerf-instance-under-mpi PRIVATE Kerf::CAPI MPI::MPI_C)
endif()
