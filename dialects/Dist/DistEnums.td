#ifndef DIST_ENUMS_TD
#define DIST_ENUMS_TD

include "Kerf/KerfEnum.td"

def Dist_Traffic : Kerf_Enum<"Traffic", "what the collectives of a bucket are for",
    ["forward_weights", "backward_weights", "gradients"]>;

def Dist_SeedKind : Kerf_Enum<"SeedKind", "what chose a layout",
    ["layout_map", "constraint", "axis", "data_parallelism", "tp_solver", "backend",
     "earlier_compile", "other", "sharding", "heads", "stripes"]>;

#endif // DIST_ENUMS_TD
