// The tiny dialect, as a plugin for kerf, kerf-opt and mlir-opt.

#include "kerf/Dialect/TensorBuilder.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"

#include "TinyDialect.h.inc"
#define GET_OP_CLASSES
#include "TinyOps.h.inc"

#include "TinyDialect.cpp.inc"
#define GET_OP_CLASSES
#include "TinyOps.cpp.inc"

using namespace kerf;
using namespace tiny;

void TinyDialect::initialize() { addOperations<DistanceOp>(); }

LogicalResult DistanceOp::verify() {
  ArrayRef<int64_t> points = shapeOf(getPoints()), centres = shapeOf(getCentres());
  if (points.size() != 2 || centres.size() != 2 || points[1] != centres[1] ||
      !shapeOf(getResult()).equals({points[0], centres[0]}))
    return emitOpError("must have the shapes (n, d), (m, d) -> (n, m)");
  return success();
}

// kerf asks for this only after it has partitioned the op, so the shapes are one rank's.
Value DistanceOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const int64_t shape[] = {shapeOf(getResult())[0], shapeOf(getResult())[1],
                           shapeOf(getPoints())[1]};
  Value difference = b.apply(Function::Sub, {b.rearrange(getPoints(), "nd", "nmd", shape),
                                             b.rearrange(getCentres(), "md", "nmd", shape)});
  return b.reduce(Reduction::Sum, b.apply(Function::Mul, {difference, difference}), {2});
}

// All that the partitioner knows of the op. Where d does not divide, kerf pads both operands with
// zeros, which add nothing to the sum.
struct DistanceRule : ShardingOpInterface::ExternalModel<DistanceRule, DistanceOp> {
  ShardingRule getShardingRule(Operation *op) const {
    ArrayRef<int64_t> points = shapeOf(op->getOperand(0)), centres = shapeOf(op->getOperand(1));
    ShardingRule rule{.numOperands = 2};
    const unsigned n = rule.addFactor({points[0]}), m = rule.addFactor({centres[0]});
    const unsigned d = rule.addFactor({points[1], FactorKind::Sum});
    rule.tensors = {{n, d}, {m, d}, {n, m}};
    return rule;
  }
};

DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "tiny", "1", [](DialectRegistry *registry) {
            registry->insert<TinyDialect>();
            registry->addExtension(+[](MLIRContext *context, TinyDialect *) {
              DistanceOp::attachInterface<DistanceRule>(*context);
            });
          }};
}
