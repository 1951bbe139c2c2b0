kerf_add_unit_test(PlanTests
  SOURCES CostsTest.cpp PredictorTest.cpp SearchTest.cpp UnknownOpTest.cpp
  LINK KerfImport KerfPlan)
target_include_directories(PlanTests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Plan)
target_compile_definitions(PlanTests PRIVATE KERF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
