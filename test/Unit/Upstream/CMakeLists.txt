kerf_add_unit_test(UpstreamTests SOURCES OwnOpTest.cpp LINK KerfPasses)
kerf_add_unit_test(OwnInterfacesTests SOURCES OwnInterfacesTest.cpp LINK KerfEmbed)
