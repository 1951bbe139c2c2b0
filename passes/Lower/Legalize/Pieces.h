// Cuts the tensors of a collective, so that one piece can travel while another is worked on.

#ifndef KERF_PASSES_LOWER_LEGALIZE_PIECES_H
#define KERF_PASSES_LOWER_LEGALIZE_PIECES_H

#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// A dimension of `members` shares, and a range of each share.
struct Chunk {
  int64_t members, share, first, size;
};

SmallVector<Chunk> cut(int64_t members, int64_t share, int64_t count);

/// The piece of every member's share of `dim`.
Value take(TensorBuilder &b, Value value, int64_t dim, Chunk piece);
/// The reverse, from all the pieces.
Value join(TensorBuilder &b, ArrayRef<Value> parts, int64_t dim, int64_t members);

/// A copy of `op` on other operands, whose result has `size` in dimension `dim`.
Value resized(TensorBuilder &b, Operation *op, ValueRange operands, int64_t dim, int64_t size);

} // namespace kerf

#endif // KERF_PASSES_LOWER_LEGALIZE_PIECES_H
