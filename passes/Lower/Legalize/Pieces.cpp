#include "Pieces.h"

namespace kerf {

SmallVector<Chunk> cut(int64_t members, int64_t share, int64_t count) {
  SmallVector<Chunk> pieces;
  count = std::min(count, share);
  for (int64_t at = 0; at < count; ++at)
    pieces.push_back(
        {members, share, share * at / count, share * (at + 1) / count - share * at / count});
  return pieces;
}

/// `value` with the members' shares of `dim` as a dimension of their own.
static Value unfold(TensorBuilder &b, Value value, int64_t dim, int64_t members) {
  SmallVector<int64_t> shape(shapeOf(value));
  shape[dim] /= members;
  shape.insert(shape.begin() + dim, members);
  return b.reshape(value, shape);
}

static Value fold(TensorBuilder &b, Value value, int64_t dim) {
  SmallVector<int64_t> shape(shapeOf(value));
  shape[dim + 1] *= shape[dim];
  shape.erase(shape.begin() + dim);
  return b.reshape(value, shape);
}

Value take(TensorBuilder &b, Value value, int64_t dim, Chunk piece) {
  value = b.resize(value, dim, piece.members * piece.share);
  return fold(b, b.slice(unfold(b, value, dim, piece.members), dim + 1, piece.first, piece.size),
              dim);
}

Value join(TensorBuilder &b, ArrayRef<Value> parts, int64_t dim, int64_t members) {
  auto unfolded =
      llvm::map_to_vector(parts, [&](Value part) { return unfold(b, part, dim, members); });
  return fold(b, b.concat(unfolded, dim + 1), dim);
}

Value resized(TensorBuilder &b, Operation *op, ValueRange operands, int64_t dim, int64_t size) {
  Operation *copy = b.builder.clone(*op);
  SmallVector<int64_t> shape(shapeOf(op->getResult(0)));
  shape[dim] = size;
  copy->setOperands(operands);
  copy->getResult(0).setType(typeOf(op->getResult(0)).clone(shape));
  return copy->getResult(0);
}

} // namespace kerf
