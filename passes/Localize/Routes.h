// Moves the parts of a tensor between the ranks that hold them.

#ifndef KERF_PASSES_LOCALIZE_ROUTES_H
#define KERF_PASSES_LOCALIZE_ROUTES_H

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// On member `p` of `group`, the `value` of member `sources[p]`.
Value receiveFrom(TensorBuilder &b, Value value, dist::AxesAttr group, ArrayRef<int64_t> sources,
                  StringAttr why);

/// One rank's result of `route`, whose input has one rank's type. `axesOf` gives the axes that
/// split each dimension.
Value localizeRoute(TensorBuilder &b, dist::RouteOp route, ArrayRef<Axes> axesOf,
                    const LayoutTable &layouts);

} // namespace kerf

#endif // KERF_PASSES_LOCALIZE_ROUTES_H
