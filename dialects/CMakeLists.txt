kerf_tablegen_pair(Kerf/KerfBase.td KerfDialect dialect -dialect=kerf)
kerf_tablegen_pair(Kerf/KerfBase.td KerfEnums enum)
kerf_tablegen_pair(Kerf/KerfBase.td KerfAttrs attrdef -attrdefs-dialect=kerf)
kerf_tablegen_pair(Kerf/KerfInterfaces.td KerfInterfaces op-interface)
kerf_tablegen_pair(Kerf/KerfOps.td KerfOps op)

kerf_tablegen_pair(Dist/DistBase.td DistDialect dialect -dialect=dist)
kerf_tablegen_pair(Dist/DistEnums.td DistEnums enum)
kerf_tablegen_pair(Dist/DistBase.td DistAttrs attrdef -attrdefs-dialect=dist)
kerf_tablegen_pair(Dist/DistOps.td DistOps op)

kerf_tablegen_pair(Exec/ExecBase.td ExecDialect dialect -dialect=exec)
kerf_tablegen_pair(Exec/ExecEnums.td ExecEnums enum)
kerf_tablegen_pair(Exec/ExecBase.td ExecTypes typedef -typedefs-dialect=exec)
kerf_tablegen_pair(Exec/ExecInterfaces.td ExecInterfaces op-interface)
kerf_tablegen_pair(Exec/ExecOps.td ExecOps op)

# A file for each op or family, so that a new op is its ODS and one new file.
file(GLOB op_sources CONFIGURE_DEPENDS Kerf/Ops/*.cpp Exec/Calls/*.cpp)

kerf_add_library(KerfDialects
  SOURCES
    ${op_sources}
    DiscardableAttrs.cpp Upgrade.cpp
    Kerf/CallEmitter.cpp Kerf/Diagnostics.cpp Kerf/Dropout.cpp Kerf/KerfDialect.cpp Kerf/KerfOps.cpp
    Kerf/ElementTypes.cpp Kerf/KernelEmitter.cpp Kerf/RuleAttribute.cpp Kerf/Scope.cpp
    Kerf/Model.cpp Kerf/OpKind.cpp Kerf/Rules.cpp Kerf/RuleVerifier.cpp Kerf/ScalarBuilder.cpp
    Kerf/ShardingRule.cpp Kerf/Strides.cpp Kerf/Subscripts.cpp Kerf/TensorBuilder.cpp Kerf/Verifiers.cpp
    Dist/Collectives.cpp Dist/ShardOps.cpp
    Dist/DistAttrs.cpp Dist/DistDialect.cpp Dist/DistOps.cpp Dist/LayoutTable.cpp
    Dist/LayoutOps.cpp Dist/PipelineOps.cpp Dist/Route.cpp Dist/Seeds.cpp Dist/Stages.cpp
    Exec/Batches.cpp Exec/Instructions.cpp
    Exec/ExecDialect.cpp Exec/KernelAnalysis.cpp Exec/KernelOps.cpp Exec/ProgramOps.cpp
    Exec/PipelineOps.cpp Exec/ProgramVerifier.cpp Exec/ScheduleVerifier.cpp
  LINK KerfLayout KerfRuntime)
target_include_directories(KerfDialects PRIVATE Kerf)
