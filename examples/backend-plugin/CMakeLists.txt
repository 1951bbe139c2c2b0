cmake_minimum_required(VERSION 3.25)
project(TwoPhaseBackend LANGUAGES C CXX)

find_package(Kerf 0.1 REQUIRED)

add_library(two-phase MODULE TwoPhase.cpp)
target_link_libraries(two-phase PRIVATE Kerf::Kerf)
add_library(lion MODULE Lion.cpp)
target_link_libraries(lion PRIVATE Kerf::Kerf)
set_target_properties(two-phase lion PROPERTIES PREFIX "")
