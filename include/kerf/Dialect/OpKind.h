// What an op costs, and what it fuses with. Each op states its kind once, in CostOpInterface, and
// fusion, rematerialization, stage balancing and mixed precision all decide from that.

#ifndef KERF_DIALECT_OPKIND_H
#define KERF_DIALECT_OPKIND_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/Operation.h"

namespace kerf {

/// How the elements of an op's result depend on those of its operands.
enum class OpKind {
  Generator,     ///< On none: splat, iota.
  Elementwise,   ///< Each on those at its own index.
  Broadcast,     ///< They repeat the operand along new dimensions.
  Movement,      ///< They are the operands' own, in other places: transpose, slice, concat.
  Lookup,        ///< They are those of operand 0, from the places that the other operands name.
  Scatter,       ///< They are sums of those of operand 0, in the places that the others name.
  Reduction,     ///< Each on a whole row.
  Scan,          ///< Each on the row so far.
  Normalization, ///< Each on the one at its own index, and on statistics of its row.
  Matmul,        ///< Arithmetic outweighs memory traffic: einsum, attention.
  Opaque,        ///< In some other way. No pass counts on such an op being cheap.
};

/// `Opaque` for an op without CostOpInterface, and for null.
OpKind kindOf(Operation *op);

inline bool isKind(Operation *op, std::initializer_list<OpKind> kinds) {
  return llvm::is_contained(kinds, kindOf(op));
}

/// Whether `op` becomes a part of some neighbour's work, and so makes no pass over memory.
bool fusesAway(Operation *op);

/// Whether the kernel of `reader` computes `op` in registers, however the two lie in memory.
bool fusesInto(Operation *op, Operation *reader);

/// The part of a value that one rank holds.
using LocalShapes = function_ref<SmallVector<int64_t>(Value)>;

/// The flops of the matmuls in `op` on one rank. Other arithmetic is bound by memory, and is 0.
double flopsOf(Operation *op, LocalShapes localShapeOf);

/// Two for each point of the rule's factors, if the rule is a dense layer's. Otherwise 0.
double flopsByRule(Operation *op, LocalShapes localShapeOf);

/// The flops of attention, from the elements of its query and its result. Masked scores count too.
double attentionFlops(double queryElements, double resultElements, double keys);
/// The same for the gradients of its query, key and value.
double attentionGradFlops(double queryElements, double resultElements, double keys);

} // namespace kerf

#endif // KERF_DIALECT_OPKIND_H
