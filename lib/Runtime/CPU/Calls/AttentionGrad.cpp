// Attention's gradients by tiles. With P the softmax of the scores, and O the output:
//
//   dS = scale * P * (drop(dO . V^T) - rowsum(dO * O))
//   dQ = dS . K        dK = dS^T . Q        dV = drop(P)^T . dO
//
// A group is the batch entries that sum into one dK and dV. With enough groups, a task takes a
// whole one, at five products for each pair of tiles. Otherwise some tasks sum dQ for a few tiles
// of queries, and others dK and dV for a tile of keys. Both kinds compute dS, which makes seven
// products. Either way a sum has one owner, and the same terms in the same order, so the result
// does not depend on the number of threads.

#include "LibraryCalls.h"
#include "QueryTile.h"

#include <cmath>
#include <cstring>
#include <span>

namespace kerf::rt {
namespace {

/// The floats of dQ that a task may hold for a whole group.
constexpr int64_t mostQuerySums = 1 << 21;

/// Rounding a larger logSumExp loses too much of the total. It loses all of it in a row whose
/// additive mask is the lowest float throughout.
constexpr float largestTrustedLog = 128;

/// Each query's largest score and total lie in the instruction's scratch, tile by tile.
char *savedSoftmax(const AttentionGrad &grad, const Head &head, Positions queries) {
  return head.arena + grad.scratch +
         (head.entry * head.op.queries + queries.begin) * 2 * sizeof(float);
}

/// The forward pass's softmax, if that kept it well enough.
std::optional<OnlineSoftmax> keptSoftmax(const Head &head, Positions queries) {
  if (!head.op.logSumExp)
    return std::nullopt;
  const Matrix logs = head.rowsOf(*head.op.logSumExp, DType::F32, queries, 1);
  OnlineSoftmax softmax;
  softmax.total.fill(1);
  for (int64_t query = 0; query < logs.rows; ++query) {
    float &log = softmax.largest[query];
    std::memcpy(&log, logs.data + query * logs.rowStride * sizeof log, sizeof log);
    if (log != hiddenScore && std::abs(log) > largestTrustedLog)
      return std::nullopt;
  }
  return softmax;
}

Result<OnlineSoftmax> findSoftmax(const Head &head, Positions queries, Scratch &scratch) {
  if (std::optional<OnlineSoftmax> kept = keptSoftmax(head, queries))
    return *kept;
  const Attention &op = head.op;
  float *scores = nullptr, *keys = nullptr, *scaled = nullptr;
  KERF_TRY(carve(scratch, {{scores, keyTile * queryTile},
                           {keys, keyTile * padded(op.headSize)},
                           {scaled, queryTile * op.headSize}}));
  const Panel scaledQueries =
      Panel::load(head.rowsOf(op.query, queries, op.headSize), keys).transposed(op.scale, scaled);
  OnlineSoftmax softmax = head.startSoftmax(queries);
  for (auto [index, end] = head.keyTiles(queries); index < end; ++index) {
    const Positions loaded = head.keysOfTile(index).within(head.visibleKeys(queries));
    const Panel allKeys = Panel::load(head.rowsOf(op.key, loaded, op.headSize), keys);
    softmax.absorb(QueryTile(head, queries.begin, loaded).score(allKeys, scaledQueries, scores));
  }
  return softmax;
}

/// A sink's value is zero, so its gradient is -P * rowsum(dO * O).
Status differentiateSinks(const AttentionGrad &grad, const Head &head, Positions queries,
                          const OnlineSoftmax &softmax, Scratch &scratch) {
  const Attention &op = head.op;
  float *outs = nullptr, *outGrads = nullptr;
  KERF_TRY(carve(scratch, {{outs, queryTile * padded(op.valueSize)},
                           {outGrads, queryTile * padded(op.valueSize)}}));
  PerQuery results = {};
  Panel::load(head.rowsOf(grad.outGrad, queries, op.valueSize), outGrads)
      .dotRows(Panel::load(head.rowsOf(op.out, queries, op.valueSize), outs), results.data());
  const PerQuery sinks = head.startSoftmax(queries).largest, inverses = softmax.inverseTotals();
  for (int64_t query = 0; query < queries.size(); ++query)
    results[query] *= sinks[query] == hiddenScore
                          ? 0
                          : -std::exp(sinks[query] - softmax.largest[query]) * inverses[query];
  copyMatrix(Matrix::dense(results.data(), queries.size(), 1),
             head.rowsOf(*grad.sinksGrad, DType::F32, queries, 1));
  return {};
}

/// The batch entries of each group.
std::vector<std::vector<int64_t>> groupsOf(const AttentionGrad &grad) {
  const std::vector<int64_t> &batch = grad.forward.batch;
  std::vector<std::vector<int64_t>> groups;
  for (int64_t entry = 0, entries = numBatchEntries(grad.forward); entry < entries; ++entry) {
    int64_t group = 0, count = 1, rest = entry;
    for (size_t d = batch.size(); d-- > 0; rest /= batch[d])
      if (grad.keyGrad.strides[d] != 0) {
        group += rest % batch[d] * count;
        count *= batch[d];
      }
    groups.resize(count);
    groups[group].push_back(entry);
  }
  return groups;
}

/// Takes some queries of some entries of one group past some tiles of keys.
class GradientTask {
public:
  enum Sums { OfQueries = 1, OfKeys = 2, OfBoth = 3 };

  GradientTask(const AttentionGrad &grad, char *arena, Sums sums)
      : grad(grad), op(grad.forward), arena(arena), sums(sums) {}

  Status run(std::span<const int64_t> entries, Positions queries, Positions keyTiles,
             Scratch &scratch) {
    const int64_t rows = sums & OfQueries ? queries.size() : 0;
    KERF_TRY(allocate(rows * entries.size(), scratch));
    const Panel queryGrads = Panel::zeros(memory.queryGrad, rows * entries.size(), op.headSize);
    const Head first = {op, arena, entries.front()};

    for (int64_t index = keyTiles.begin; index < keyTiles.end; ++index) {
      const Positions loaded = first.keysOfTile(index);
      loadKeys(first, loaded);
      for (int64_t member = 0; member < std::ssize(entries); ++member) {
        const Head head = {op, arena, entries[member]};
        for (int64_t row = 0; row < queries.size(); row += queryTile) {
          const QueryTile tile(head, queries.begin + row, loaded);
          if (tile.keys.size() == 0)
            continue;
          const Panel scoreGrads = differentiate(tile);
          if (sums & OfQueries)
            addWeighted(scoreGrads.matrix().transposed(), tile.seen(keys), tile.hidesSome(),
                        queryGrads.someRows(member * rows + row, tile.queries.size()));
        }
      }
      if (sums & OfKeys) {
        keyGrads.store(first.rowsOf(grad.keyGrad, loaded, op.headSize));
        valueGrads.store(first.rowsOf(grad.valueGrad, loaded, op.valueSize));
      }
    }

    for (int64_t member = 0; member < std::ssize(entries); ++member)
      queryGrads.someRows(member * rows, rows)
          .store(Head{op, arena, entries[member]}.rowsOf(grad.queryGrad, queries, op.headSize));
    return {};
  }

private:
  Status allocate(int64_t querySums, Scratch &scratch) {
    const int64_t d = padded(op.headSize), e = padded(op.valueSize);
    return carve(scratch, {{memory.weights, keyTile * queryTile},
                           {memory.scoreGrads, keyTile * queryTile},
                           {memory.slopes, keyTile * queryTile},
                           {memory.query, queryTile * d},
                           {memory.outGrad, queryTile * e},
                           {memory.passing, queryTile * std::max(d, e)},
                           {memory.key, keyTile * d},
                           {memory.value, keyTile * e},
                           {memory.keyGrad, keyTile * d},
                           {memory.valueGrad, keyTile * e},
                           {memory.queryGrad, querySums * d}});
  }

  void loadKeys(const Head &head, Positions rows) {
    keys = Panel::load(head.rowsOf(op.key, rows, op.headSize), memory.key);
    values = Panel::load(head.rowsOf(op.value, rows, op.valueSize), memory.value);
    if (sums & OfKeys) {
      keyGrads = Panel::zeros(memory.keyGrad, rows.size(), op.headSize);
      valueGrads = Panel::zeros(memory.valueGrad, rows.size(), op.valueSize);
    }
  }

  /// Returns dS^T, and adds to dK and dV if they are this task's.
  Panel differentiate(const QueryTile &tile) {
    auto load = [&](const Strided &view, int64_t columns, float *to) {
      return Panel::load(tile.head.rowsOf(view, tile.queries, columns), to);
    };
    const Panel queries = load(op.query, op.headSize, memory.query);
    const Panel outGrads = load(grad.outGrad, op.valueSize, memory.outGrad);
    PerQuery means = {};
    outGrads.dotRows(load(op.out, op.valueSize, memory.passing), means.data());

    OnlineSoftmax softmax;
    const char *saved = savedSoftmax(grad, tile.head, tile.queries);
    const size_t bytes = queries.rows * sizeof(float);
    std::memcpy(softmax.largest.data(), saved, bytes);
    std::memcpy(softmax.total.data(), saved + bytes, bytes);

    const Panel weights = tile.score(keys, queries.transposed(op.scale, memory.passing),
                                     memory.weights, memory.slopes);
    const Panel scoreGrads =
        multiply(tile.seen(values), outGrads.transposed(1, memory.passing), memory.scoreGrads);
    tile.drop(scoreGrads);
    softmax.differentiate(weights, scoreGrads, means, op.scale);
    for (int64_t key = 0; op.softCap > 0 && key < scoreGrads.rows; ++key)
      for (float &each : std::span(scoreGrads.row(key), scoreGrads.columns))
        each = each == 0 ? 0 : each * memory.slopes[&each - memory.scoreGrads];
    if (sums & OfKeys) {
      tile.drop(weights);
      addWeighted(weights.matrix(), outGrads, tile.hidesSome(), tile.seen(valueGrads));
      addWeighted(scoreGrads.matrix(), queries, tile.hidesSome(), tile.seen(keyGrads));
    }
    return scoreGrads;
  }

  const AttentionGrad &grad;
  const Attention &op;
  char *arena;
  Sums sums;

  struct {
    float *weights, *scoreGrads, *slopes, *query, *outGrad, *passing, *key, *value;
    float *keyGrad, *valueGrad, *queryGrad;
  } memory = {};
  Panel keys, values, keyGrads, valueGrads;
};

} // namespace

template <>
Status runCall(const AttentionGrad &grad, char *arena, Workers &workers) {
  const Attention &op = grad.forward;
  const int64_t entries = numBatchEntries(op);
  const int64_t width =
      workers.worthwhile(4.0 * entries * op.queries * op.keys * (op.headSize + op.valueSize));
  const Positions allQueries = {0, op.queries}, allTiles = {0, ceilDiv(op.keys, keyTile)};

  // Under a causal mask the last queries and the first keys have the most work, and go first.
  auto forQueries = [&](int64_t size, const auto &body) {
    const int64_t blocks = ceilDiv(op.queries, size);
    return workers.forEach(entries * blocks, width, [&](int64_t task, Scratch &scratch) {
      const int64_t first = (blocks - 1 - task % blocks) * size;
      return body(Head{op, arena, task / blocks}, allQueries.within({first, first + size}),
                  scratch);
    });
  };

  KERF_TRY(
      forQueries(queryTile, [&](const Head &head, Positions queries, Scratch &scratch) -> Status {
        KERF_LET(softmax, findSoftmax(head, queries, scratch));
        char *saved = savedSoftmax(grad, head, queries);
        const size_t bytes = queries.size() * sizeof(float);
        std::memcpy(saved, softmax.largest.data(), bytes);
        std::memcpy(saved + bytes, softmax.total.data(), bytes);
        return op.sinks ? differentiateSinks(grad, head, queries, softmax, scratch) : Status();
      }));

  const std::vector<std::vector<int64_t>> groups = groupsOf(grad);
  const int64_t count = std::ssize(groups);
  if (5 * ceilDiv(count, width) * width <= 7 * count &&
      entries * op.queries * padded(op.headSize) <= mostQuerySums * count)
    return workers.forEach(count, width, [&](int64_t group, Scratch &scratch) {
      return GradientTask(grad, arena, GradientTask::OfBoth)
          .run(groups[group], allQueries, allTiles, scratch);
    });

  KERF_TRY(forQueries(queriesPerTask(op, width),
                      [&](const Head &head, Positions queries, Scratch &scratch) {
                        return GradientTask(grad, arena, GradientTask::OfQueries)
                            .run({&head.entry, 1}, queries, head.keyTiles(queries), scratch);
                      }));
  return workers.forEach(count * allTiles.end, width, [&](int64_t task, Scratch &scratch) {
    const int64_t tile = task % allTiles.end;
    return GradientTask(grad, arena, GradientTask::OfKeys)
        .run(groups[task / allTiles.end], allQueries, {tile, tile + 1}, scratch);
  });
}

} // namespace kerf::rt
