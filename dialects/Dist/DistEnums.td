#ifndef DIST_ENUMS_TD
#define DIST_ENUMS_TD

include "Kerf/KerfEnum.td"

def Dist_Traffic : Kerf_Enum<"Traffic", "what the collectives of a bucket are for",
    ["forward_weights", "backward_weights", "gradients"]>;

#endif // DIST_ENUMS_TD
