// What a model computes from positions alone, at the positions that a step is given.
//
// Rotary angles and learned positions are tensors along the whole sequence. Each is traced back to
// where it begins, and computed again from there. An iota becomes the positions themselves, and
// anything else is looked up.
//
//   cos(iota [S] * rates)   =>   cos(positions [B * C] * rates)
//   slice %table [S, d]     =>   gather (slice %table)[positions]
//
// Each row has its own positions. So a tensor that has no batch dimension takes all the rows' along
// its sequence, and parts them where it is broadcast over the batch.

#ifndef KERF_PASSES_RESHARD_DECODE_POSITIONS_H
#define KERF_PASSES_RESHARD_DECODE_POSITIONS_H

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {

/// The dimensions of a tensor that count the tokens. A batch of one row has none.
struct TokenDims {
  unsigned sequence;
  std::optional<unsigned> batch = {};

  /// Those of tensor `to` of an op, given those of tensor `from`. Nothing if it has no sequence.
  std::optional<TokenDims> through(const ShardingRule &rule, unsigned from, unsigned to) const;
  bool operator==(const TokenDims &) const = default;
};

class Positions {
public:
  /// `given` is [rows, chunk], or [chunk] for one row. It is -1 where a row has no token.
  Positions(TensorBuilder &b, Value given);

  /// Builds `value` at the given positions, before `user`.
  Value at(Value value, TokenDims dims, Operation *user);
  /// For an operand of an op with `letters`, whose sequence is 's'. It gains the letter `batch`.
  Value at(Value value, std::string &letters, char batch, Operation *user);

  /// Their letters, in a spec that has these for the batch and the sequence.
  std::string lettersFor(char batch, char sequence) const {
    return rows > 1 ? std::string{batch, sequence} : std::string{sequence};
  }

  const Value given, clamped; ///< The second has 0 in place of -1.
  const int64_t rows, chunk;

private:
  bool isMerged(TokenDims dims) const { return rows > 1 && !dims.batch; }
  SmallVector<int64_t> shapeAt(Value value, TokenDims dims) const;
  Value indicesFor(TensorBuilder &b, TokenDims dims) const;
  Value part(TensorBuilder &b, Value merged, unsigned dim) const;
  Value recompute(TensorBuilder &b, Value value, TokenDims dims, Operation *user);
  Value lookUp(TensorBuilder &b, Value table, TokenDims dims) const;

  DenseMap<std::tuple<Value, unsigned, int>, Value> known;
  int depth = 0;
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_DECODE_POSITIONS_H
