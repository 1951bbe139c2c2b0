// The exec ops that stand for a target's own routines.

#ifndef KERF_PASSES_LOWER_TOEXEC_LIBRARYCALLS_H
#define KERF_PASSES_LOWER_TOEXEC_LIBRARYCALLS_H

#include "Views.h"

namespace kerf {

/// The buffers of stored values. Reading may first have to wait for a collective.
struct BufferAccess {
  function_ref<Value(Value)> read, write;
};

class LibraryCalls {
public:
  LibraryCalls(func::FuncOp model, const Views &views);

  /// Emits the call for a legal einsum, scatter-add, attention or attention gradient.
  void emit(OpBuilder &builder, Operation *op, BufferAccess buffers);

  /// What an attention leaves for its gradient.
  struct Kept {
    Type out; ///< The view that it wrote its result through.
    Value logSumExp;
  };

private:
  const Views &views;
  DenseMap<Value, Kept> kept; ///< By the stored results that a gradient reads.
};

} // namespace kerf

#endif // KERF_PASSES_LOWER_TOEXEC_LIBRARYCALLS_H
