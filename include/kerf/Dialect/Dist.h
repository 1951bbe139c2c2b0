// The dist dialect: meshes, layouts and collectives.

#ifndef KERF_DIALECT_DIST_H
#define KERF_DIALECT_DIST_H

#include "kerf/Dialect/Kerf.h"

#include "mlir/Interfaces/InferTypeOpInterface.h"

#include "kerf/Dialect/DistDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "kerf/Dialect/DistAttrs.h.inc"
#define GET_OP_CLASSES
#include "kerf/Dialect/DistOps.h.inc"

/// See the dialect's description.
namespace kerf::attr {
constexpr StringLiteral mesh = "dist.mesh";
constexpr StringLiteral layout = "dist.layout";
constexpr StringLiteral seed = "dist.seed";
constexpr StringLiteral fixed = "dist.fixed";
constexpr StringLiteral confine = "dist.confine";
constexpr StringLiteral local = "dist.local";
constexpr StringLiteral shape = "dist.shape";
constexpr StringLiteral carry = "dist.carry";
constexpr StringLiteral bucket = "dist.bucket";
constexpr StringLiteral pieces = "dist.pieces";
constexpr StringLiteral checkpointLayout = "dist.checkpoint_layout";
constexpr StringLiteral schedule = "dist.schedule";
constexpr StringLiteral keepsWeights = "dist.keeps_weights";
constexpr StringLiteral splitPoints = "dist.split_points";
constexpr StringLiteral stage = "dist.stage";
constexpr StringLiteral copy = "dist.copy";
constexpr StringLiteral rank = "dist.rank";
} // namespace kerf::attr

namespace kerf {
/// Whether `op` is a collective, or one end of a message.
inline bool isCommunication(Operation *op) {
  return isa<CollectiveOpInterface, dist::SendOp, dist::ReceiveOp>(op);
}

constexpr StringLiteral microbatchAxis = "microbatch", pipelineAxis = "pp";
/// The remedy of every error which says that a model mixes the examples of its batch.
constexpr StringLiteral useOneMicrobatch = "use --microbatches 1";
} // namespace kerf

#endif // KERF_DIALECT_DIST_H
