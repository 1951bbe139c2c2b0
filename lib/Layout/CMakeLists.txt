find_library(KERF_RE2 re2 REQUIRED)

kerf_add_library(KerfLayout
  SOURCES
    AxisRoles.cpp LayoutPatterns.cpp OptionFields.cpp
    Layout.cpp LayoutMap.cpp Mesh.cpp NamedSchedules.cpp ReshardPlanner.cpp ReshardSearch.cpp
    Schedule.cpp ScheduleFormat.cpp
  LINK KerfSupport ${KERF_RE2})
