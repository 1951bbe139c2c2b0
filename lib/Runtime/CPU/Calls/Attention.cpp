// Attention by tiles: a task takes a few tiles of queries past every tile of keys that they can
// see, and keeps a running softmax, so that only one tile of scores ever exists.

#include "FewQueries.h"
#include "LibraryCalls.h"
#include "QueryTile.h"

namespace kerf::rt {

static Status attend(const Head &head, Positions queries, Scratch &scratch) {
  const Attention &op = head.op;
  struct {
    float *scores, *keys, *values, *queries, *sums;
  } memory = {};
  const int64_t tiles = ceilDiv(queries.size(), queryTile);
  KERF_TRY(carve(scratch, {{memory.scores, keyTile * queryTile},
                           {memory.keys, keyTile * padded(op.headSize)},
                           {memory.values, keyTile * padded(op.valueSize)},
                           {memory.queries, tiles * queryTile * op.headSize},
                           {memory.sums, tiles * queryTile * padded(op.valueSize)}}));

  struct Running {
    OnlineSoftmax softmax;
    Positions queries;
    Panel scaledQueries, sum;
  };
  std::vector<Running> running(tiles);
  const Panel sums = Panel::zeros(memory.sums, queries.size(), op.valueSize);
  for (int64_t row = 0; Running &own : running) {
    own.queries = queries.within({queries.begin + row, queries.begin + row + queryTile});
    own.scaledQueries = Panel::load(head.rowsOf(op.query, own.queries, op.headSize), memory.keys)
                            .transposed(op.scale, memory.queries + row * op.headSize);
    own.softmax = head.startSoftmax(own.queries);
    own.sum = sums.someRows(row, own.queries.size());
    row += queryTile;
  }

  const Positions visible = head.visibleKeys(queries);
  for (auto [index, end] = head.keyTiles(queries); index < end; ++index) {
    const Positions loaded = head.keysOfTile(index).within(visible);
    const Panel keys = Panel::load(head.rowsOf(op.key, loaded, op.headSize), memory.keys);
    const Panel values = Panel::load(head.rowsOf(op.value, loaded, op.valueSize), memory.values);
    for (Running &own : running) {
      const QueryTile tile(head, own.queries.begin, loaded);
      if (tile.keys.size() == 0)
        continue;
      const Panel weights = tile.score(keys, own.scaledQueries, memory.scores);
      own.sum.scaleRows(own.softmax.absorb(weights).data());
      tile.drop(weights);
      addWeighted(weights.matrix().transposed(), tile.seen(values), tile.hidesSome(), own.sum);
    }
  }

  for (const Running &own : running) {
    own.sum.scaleRows(own.softmax.inverseTotals().data());
    own.sum.store(head.rowsOf(op.out, own.queries, op.valueSize));
    head.storeLogSumExp(own.queries, own.softmax);
  }
  return {};
}

template <>
Status runCall(const Attention &op, char *arena, Workers &workers) {
  if (hasFewQueries(op))
    return attendWithFewQueries(op, arena, workers);
  const int64_t entries = numBatchEntries(op);
  const int64_t width =
      workers.worthwhile(2.0 * entries * op.queries * op.keys * (op.headSize + op.valueSize));
  const int64_t size = queriesPerTask(op, width), blocks = ceilDiv(op.queries, size);
  return workers.forEach(entries * blocks, width, [&](int64_t task, Scratch &scratch) {
    // Later queries see more keys. Taking them first leaves the short tasks to even out the end.
    const int64_t first = (blocks - 1 - task % blocks) * size;
    return attend({op, arena, task / blocks}, {first, std::min(first + size, op.queries)}, scratch);
  });
}

} // namespace kerf::rt
