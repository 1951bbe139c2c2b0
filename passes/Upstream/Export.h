// One rank's program in upstream dialects.

#ifndef KERF_PASSES_UPSTREAM_EXPORT_H
#define KERF_PASSES_UPSTREAM_EXPORT_H

#include "kerf/Dialect/ExportBuilder.h"
#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

/// Loads the dialects that the functions below write.
void insertExportDialects(DialectRegistry &registry);

/// Replaces the kerf ops that no upstream op resembles with simpler kerf ops.
void decomposeForExport(func::FuncOp model);

/// The result of a simple kerf op, or null if it has no upstream form. An operand that is still a
/// kerf.splat or a kerf.broadcast may be read through.
Value lowerToLinalg(ScalarBuilder &b, Operation *op);

/// `input` in another shape.
Value reshapeUpstream(ScalarBuilder &b, Value input, ArrayRef<int64_t> shape);
/// A linalg.generic whose elements are those of `input`, changed by `body`. The body also gets the
/// element's index along `dim`, as an i64.
Value mapWithIndex(ScalarBuilder &b, Value input, int64_t dim,
                   function_ref<Value(ScalarBuilder &, Value element, Value index)> body);
/// See ExportBuilder::loopNest.
Value loopNestUpstream(ScalarBuilder &b, Operation *op, ExportBuilder::LoopBody body);
/// See ExportBuilder::scatterLoop.
Value scatterUpstream(ScalarBuilder &b, Combiner combiner, Value updates, Value indices,
                      Value table);
Value castUpstream(ScalarBuilder &b, Value input, Type element);

/// Loads the dialects that `rewriteShardAsMpi` writes.
void insertMpiDialects(DialectRegistry &registry);
/// Replaces the `shard` ops with messages of the MPI library `library`, and with simple kerf ops.
LogicalResult rewriteShardAsMpi(func::FuncOp model, StringRef library);

/// Writes `dist` ops as `shard` ops, and declares the grids that those need.
class ShardWriter {
public:
  explicit ShardWriter(func::FuncOp model);

  /// Null if the op has no upstream form.
  Value lower(ScalarBuilder &b, Operation *op);

private:
  struct Group {
    StringRef grid;
    SmallVector<int16_t> axes;
  };
  struct Piece {
    Value first, count;
  };

  StringRef gridOf(ArrayRef<int64_t> shape);
  Group groupOf(dist::AxesAttr axes);
  Value coordinate(ScalarBuilder &b, Axis axis);
  Piece pieceOf(ScalarBuilder &b, int64_t size, dist::AxesAttr axes);
  Value slice(ScalarBuilder &b, dist::SliceOp op);
  Value permute(ScalarBuilder &b, dist::PermuteOp op);

  func::FuncOp model;
  LayoutTable layouts;
  SymbolTable symbols;
  std::map<SmallVector<int64_t>, StringRef> grids;
  StringRef meshGrid;
};

} // namespace kerf

#endif // KERF_PASSES_UPSTREAM_EXPORT_H
