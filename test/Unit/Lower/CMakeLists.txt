kerf_add_unit_test(ArenaTests NO_MLIR
  SOURCES ArenaTest.cpp ${PROJECT_SOURCE_DIR}/passes/Lower/Arena/Arena.cpp)
target_include_directories(ArenaTests PRIVATE ${PROJECT_SOURCE_DIR}/passes/Lower/Arena)
