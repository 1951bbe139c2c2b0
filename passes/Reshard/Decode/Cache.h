// Attention over a cache. The step writes its keys and values at their positions, and each query
// then sees a range of the cache that ends at its own.
//
//   attention %q, %k, %v causal   =>   %keys = scatter replace %k[%slots] into %cached_keys
//                                      attention %q, %keys, %values key_range %begin, %end
//
// A window's cache is a ring. It has room for the window and one chunk, so that the last token of a
// chunk overwrites nothing that the first still sees.

#ifndef KERF_PASSES_RESHARD_DECODE_CACHE_H
#define KERF_PASSES_RESHARD_DECODE_CACHE_H

#include "Positions.h"
#include "Signature.h"

#include "kerf/Dialect/LayoutTable.h"

namespace kerf {

class Caches {
public:
  /// `length` is the model's. `longestChunk` is the same for all steps that share the caches.
  Caches(func::FuncOp model, SignatureExtender &signature, Positions &positions, int64_t length,
         int64_t longestChunk)
      : layouts(model), signature(signature), positions(positions), length(length),
        longestChunk(longestChunk) {}

  /// The query, the key and the value of `op` are those of the step's tokens already. `batch` is
  /// its letter for the rows.
  void attach(AttentionOp op, char batch, std::optional<int64_t> stage);

private:
  /// Where a step writes and reads, under one window.
  struct Places {
    int64_t size;
    Value slots, begin, end;
    Value visible = {}; ///< For a ring: the positions' dimensions, and then the slots.
  };

  Places findPlaces(TensorBuilder &b, int64_t window, bool mayWrap) const;
  Value write(TensorBuilder &b, AttentionOp op, unsigned operand, std::string &letters, char batch,
              const Places &places, std::optional<int64_t> stage);

  LayoutTable layouts;
  SignatureExtender &signature;
  Positions &positions;
  int64_t length, longestChunk, count = 0;
  std::map<std::pair<int64_t, bool>, Places> known;
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_DECODE_CACHE_H
