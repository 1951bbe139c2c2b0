// The dist dialect: meshes, layouts and collectives.

#ifndef KERF_DIALECT_DIST_H
#define KERF_DIALECT_DIST_H

#include "kerf/Dialect/Kerf.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

namespace kerf::dist {
/// What a constraint writes to. That keeps it from being dead code, and orders it with no memory.
struct LayoutChoices : SideEffects::Resource::Base<LayoutChoices> {
  StringRef getName() final { return "layout choices"; }
};
} // namespace kerf::dist

#include "kerf/Dialect/DistEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "kerf/Dialect/DistAttrs.h.inc"
#include "kerf/Dialect/DistDialect.h.inc"
#define GET_OP_CLASSES
#include "kerf/Dialect/DistOps.h.inc"

/// A name for each attribute in DistBase.td.
namespace kerf::attr {
KERF_DIST_ATTRIBUTE_NAMES
} // namespace kerf::attr

namespace kerf::dist {
/// For each member of a permute, the member that it receives from. Empty for the usual order. This
/// is no property of the op, since stored bytecode lists an op's properties by position.
ArrayRef<int64_t> sourcesOf(Operation *permute);
LogicalResult verifySources(Operation *permute, int64_t members);
} // namespace kerf::dist

namespace kerf {
/// Whether `op` is a collective, or one end of a message.
inline bool isCommunication(Operation *op) {
  return isa<CollectiveOpInterface, dist::SendOp, dist::ReceiveOp>(op);
}

constexpr StringLiteral microbatchAxis = "microbatch";
/// The remedy of every error which says that a model mixes the examples of its batch.
constexpr StringLiteral useOneMicrobatch = "use --microbatches 1";
} // namespace kerf

#endif // KERF_DIALECT_DIST_H
