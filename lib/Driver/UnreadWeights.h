// The graph of an export reads a tied group under one name, and an archive from the meta device
// does not record the others. So a weight that nothing reads is either a spare or such a name. The
// importer finds the ties that the graph's modules show, and this settles the rest.

#ifndef KERF_DRIVER_UNREADWEIGHTS_H
#define KERF_DRIVER_UNREADWEIGHTS_H

#include "Options.h"
#include "kerf/Dialect/Kerf.h"
#include "kerf/Runtime/Program.h"

namespace kerf::driver {

/// Ties each unread weight of such an archive that the run's weights, or else the names, show to be
/// another. With `mustSettle`, one that stays in doubt and is not frozen is an
/// `ErrorCode::UnsettledTie`, since it would be saved untrained.
Status tieUnreadWeights(func::FuncOp model, const Options &options, bool mustSettle);

/// A program with only a binding of each weight, under all the names of its tied group, and of each
/// buffer. Each binds a whole tensor.
rt::Program listParameters(func::FuncOp model);

} // namespace kerf::driver

#endif // KERF_DRIVER_UNREADWEIGHTS_H
