find_package(rapidcheck REQUIRED)

# RapidCheck reports a failure by throwing.
kerf_add_unit_test(LayoutTests NO_MLIR
  SOURCES AxisRolesTest.cpp LayoutMapTest.cpp LayoutPatternsTest.cpp LayoutTest.cpp
    ReshardPlannerTest.cpp ScheduleTest.cpp
  LINK KerfLayout rapidcheck)
