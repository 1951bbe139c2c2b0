#include "QueryTile.h"

#include "kerf/Support/DropoutHash.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <span>

namespace kerf::rt {

int64_t numBatchEntries(const Attention &op) {
  int64_t entries = 1;
  for (int64_t size : op.batch)
    entries *= size;
  return entries;
}

int64_t queriesPerTask(const Attention &op, int64_t width) {
  constexpr int64_t mostTiles = 8, tasksPerWorker = 4;
  const int64_t tiles = ceilDiv(op.queries, queryTile);
  const int64_t share = numBatchEntries(op) * tiles / (tasksPerWorker * width);
  return std::clamp<int64_t>(std::min(share, tiles), 1, mostTiles) * queryTile;
}

Matrix Head::rowsOf(const Strided &view, DType dtype, Positions rows, int64_t columns) const {
  const size_t rank = op.batch.size();
  int64_t element = rows.begin * view.strides[rank], rest = entry;
  for (size_t d = rank; d-- > 0; rest /= op.batch[d])
    element += rest % op.batch[d] * view.strides[d];
  char *data = arena + view.offset + element * byteWidth(dtype);
  return {data, dtype, rows.size(), columns, view.strides[rank], view.strides[rank + 1]};
}

OnlineSoftmax Head::startSoftmax(Positions queries) const {
  OnlineSoftmax softmax;
  addSinks(queries, softmax);
  return softmax;
}

void Head::addSinks(Positions queries, OnlineSoftmax &softmax, int64_t first) const {
  if (!op.sinks)
    return;
  copyMatrix(rowsOf(*op.sinks, DType::F32, queries, 1),
             Matrix::dense(&softmax.largest[first], queries.size(), 1));
  for (int64_t at = first; at < first + queries.size(); ++at)
    softmax.total[at] = float(softmax.largest[at] != hiddenScore);
}

void Head::storeLogSumExp(Positions queries, const OnlineSoftmax &softmax, int64_t first) const {
  if (!op.logSumExp)
    return;
  const Matrix out = rowsOf(*op.logSumExp, DType::F32, queries, 1);
  for (int64_t query = 0; query < out.rows; ++query) {
    const float value = softmax.largest[first + query] + std::log(softmax.total[first + query]);
    std::memcpy(out.at(query, 0), &value, sizeof value);
  }
}

Panel Head::loadBiases(Positions queries, Positions keys, float *memory) const {
  const Matrix mask = rowsOf(*op.mask, op.maskType, queries, op.keys)
                          .block(0, keys.begin, queries.size(), keys.size());
  if (mask.dtype != DType::Bool)
    return Panel::load(mask, memory);
  const Panel biases = Panel::zeros(memory, mask.rows, mask.columns);
  for (int64_t query = 0; query < mask.rows; ++query) {
    const char *entries = mask.at(query, 0);
    for (int64_t key = 0; key < mask.columns; ++key)
      biases.row(query)[key] = entries[key * mask.columnStride] != 0 ? 0 : hiddenScore;
  }
  return biases;
}

int64_t Head::positionOf(int64_t query) const {
  int64_t first = 0;
  if (op.firstPosition)
    std::memcpy(&first, arena + *op.firstPosition, sizeof first);
  return first + query;
}

/// The same under the key ranges alone.
static Head::Sight sightByRanges(const Head &head, Positions queries) {
  const Attention &op = head.op;
  Head::Sight sight = {{op.keyBegins ? op.keys : 0, op.keyBegins ? 0 : op.keys}, {0, op.keys}};
  if (!op.keyBegins)
    return sight;
  const Matrix begins = head.rowsOf(*op.keyBegins, DType::I32, queries, 1),
               ends = head.rowsOf(*op.keyEnds, DType::I32, queries, 1);
  const auto *begin = reinterpret_cast<const int32_t *>(begins.data),
             *end = reinterpret_cast<const int32_t *>(ends.data);
  for (int64_t row = 0; row < begins.rows; ++row) {
    const Positions own = {begin[row * begins.rowStride], end[row * ends.rowStride]};
    sight.all = sight.all.within(own);
    sight.any = sight.any.hull(own);
  }
  return {sight.any.within({0, op.keys}), sight.all};
}

Head::Sight Head::sightOf(Positions queries) const {
  const Sight sight = sightByRanges(*this, queries);
  if (!op.causal)
    return sight;
  const int64_t first = positionOf(queries.begin), end = positionOf(queries.end);
  auto oldest = [&](int64_t position) {
    return op.window == 0 ? 0 : std::max<int64_t>(position, 0) - op.window + 1;
  };
  return {sight.any.within({oldest(first), end}), sight.all.within({oldest(end - 1), first + 1})};
}

Positions Head::keyTiles(Positions queries) const {
  const Positions keys = visibleKeys(queries);
  return {keys.begin / keyTile, keys.size() == 0 ? 0 : ceilDiv(keys.end, keyTile)};
}

QueryTile::QueryTile(const Head &head, int64_t firstQuery, Positions tileOfKeys)
    : head(head), queries{firstQuery, std::min(firstQuery + queryTile, head.op.queries)},
      sight(head.sightOf(queries)), keys(sight.any.within(tileOfKeys)),
      skippedKeys(keys.begin - tileOfKeys.begin) {}

Panel QueryTile::score(const Panel &allKeys, const Panel &scaledQueries, float *memory,
                       float *slopes) const {
  const Panel scores = multiply(seen(allKeys), scaledQueries, memory);
  if (const auto cap = float(head.op.softCap); cap > 0)
    for (int64_t key = 0; key < scores.rows; ++key)
      for (float &score : std::span(scores.row(key), scores.columns)) {
        const float squashed = head.squashed(score);
        score = cap * squashed;
        if (slopes)
          slopes[&score - memory] = 1 - squashed * squashed;
      }
  if (head.op.mask)
    applyMask(scores);
  if (crossesEdge())
    applyEdges(scores);
  return scores;
}

void QueryTile::applyMask(const Panel &scores) const {
  alignas(PerQuery) float memory[2][queryTile * keyTile];
  const Panel byQuery = head.loadBiases(queries, keys, memory[0]);
  withVectors([scores, biases = byQuery.transposed(1, memory[1])]<int lanes>() KERF_INLINE {
    for (int64_t key = 0; key < scores.rows; ++key)
      for (int64_t query = 0; query < scores.columns; query += lanes) {
        const Floats<lanes> bias = vectorAt<lanes>(biases.row(key) + query);
        Floats<lanes> &score = vectorAt<lanes>(scores.row(key) + query);
        score = bias == hiddenScore ? bias : score + bias;
      }
  });
}

void QueryTile::applyEdges(const Panel &scores) const {
  // The rows that each query sees. They are small enough to be exact as floats.
  PerQuery begins = {}, ends = {};
  for (int64_t query = queries.begin; query < queries.end; ++query) {
    const Positions visible = head.visibleKeys({query, query + 1}).within(keys);
    if (visible.size() > 0) {
      begins[query - queries.begin] = visible.begin - keys.begin;
      ends[query - queries.begin] = visible.end - keys.begin;
    }
  }
  withVectors([&, scores]<int lanes>() KERF_INLINE {
    const Floats<lanes> hidden = Floats<lanes>{} + hiddenScore;
    for (int64_t query = 0; query < scores.columns; query += lanes) {
      const Floats<lanes> begin = vectorAt<lanes>(&begins[query]);
      const Floats<lanes> end = vectorAt<lanes>(&ends[query]);
      for (int64_t key = 0; key < scores.rows; ++key) {
        const auto row = static_cast<float>(key);
        Floats<lanes> &score = vectorAt<lanes>(scores.row(key) + query);
        score = row >= begin && row < end ? score : hidden;
      }
    }
  });
}

void QueryTile::drop(const Panel &weights) const {
  if (!head.op.rowState)
    return;
  const Matrix stored = head.rowsOf(*head.op.rowState, DType::I64, queries, 1);
  std::array<uint64_t, queryTile> states = {};
  for (int64_t query = 0; query < stored.rows; ++query)
    std::memcpy(&states[query], stored.at(query, 0), sizeof(uint64_t));

  const DropoutHash hash = DropoutHash::forRate(head.op.dropout);
  withVectors([=, firstKey = keys.begin]<int lanes>() KERF_INLINE {
    for (int64_t key = 0; key < weights.rows; ++key) {
      float *row = weights.row(key);
      // A mask of bits, because a branch on a random number is mispredicted.
      for (int64_t query = 0; query < weights.columns; ++query)
        row[query] =
            std::bit_cast<float>(std::bit_cast<uint32_t>(row[query] * hash.scale) &
                                 -static_cast<uint32_t>(hash.keeps(states[query], firstKey + key)));
    }
  });
}

} // namespace kerf::rt
