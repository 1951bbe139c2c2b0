kerf_add_unit_test(ForeignTests SOURCES RealDialectTest.cpp LINK KerfPasses)
