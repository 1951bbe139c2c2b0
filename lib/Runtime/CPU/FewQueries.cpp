// The queries of all heads that share keys form a bundle, whose rows meet each key and value once,
// in a streamed product. Scores have a row for each query, so the keys fill the lanes.
//
// If there are few bundles, the keys that a bundle sees are split into parts, each with a softmax
// of its own. Whichever task is the last of its bundle merges them, in their order.

#include "FewQueries.h"

#include "QueryTile.h"
#include "StreamedProduct.h"

namespace kerf::rt {
namespace {

constexpr int64_t mostQueries = 8;
/// Keys are split until there are this many tasks, however many workers there are.
constexpr int64_t enoughTasks = 64;

struct Row {
  Head head;
  Positions query; ///< Just one.
  Positions keys;  ///< Those that causality, the window and its range leave to it.
};

struct Bundle {
  std::span<const Row> rows;
  Positions keys; ///< From the first that any row sees to the last.
  int64_t keysPerPart, firstPart, parts;
};

/// What some keys contribute to a bundle.
struct Partial {
  OnlineSoftmax softmax;
  Panel sum;
};

/// Every query, ordered so that those which share keys and values are adjacent, in runs of `run`.
std::vector<Row> rowsOf(const Attention &op, char *arena, int64_t &run) {
  std::vector<int64_t> entries = {0};
  run = op.queries;
  for (const bool shared : {true, false})
    for (int64_t d = std::ssize(op.batch) - 1, step = 1; d >= 0; step *= op.batch[d--]) {
      if ((op.key.strides[d] == 0 && op.value.strides[d] == 0) != shared)
        continue;
      const int64_t inner = std::ssize(entries);
      entries.resize(inner * op.batch[d]);
      for (int64_t i = inner; i < std::ssize(entries); ++i)
        entries[i] = entries[i - inner] + step;
      run *= shared ? op.batch[d] : 1;
    }
  std::vector<Row> rows;
  rows.reserve(entries.size() * op.queries);
  for (int64_t entry : entries)
    for (int64_t query = 0; query < op.queries; ++query) {
      const Head head = {op, arena, entry};
      rows.push_back({head, {query, query + 1}, head.visibleKeys({query, query + 1})});
    }
  return rows;
}

std::vector<Bundle> bundlesOf(std::span<const Row> rows, int64_t run) {
  const int64_t count = std::ssize(rows) / run * ceilDiv(run, queryTile);
  const int64_t mostParts = std::max<int64_t>(enoughTasks / count, 1);
  std::vector<Bundle> bundles;
  for (int64_t first = 0, firstPart = 0; first < std::ssize(rows);) {
    const auto own = rows.subspan(first, std::min(queryTile, run - first % run));
    Positions keys = {0, 0};
    for (const Row &row : own)
      keys = keys.hull(row.keys);
    const int64_t tiles = std::max<int64_t>(ceilDiv(keys.size(), keyTile), 1);
    const int64_t tilesPerPart = ceilDiv(tiles, mostParts), parts = ceilDiv(tiles, tilesPerPart);
    bundles.push_back({own, keys, tilesPerPart * keyTile, firstPart, parts});
    first += std::ssize(own);
    firstPart += parts;
  }
  return bundles;
}

/// Caps one row's scores of `keys`, and hides what it must not see. Returns whether it might have.
bool restrictScores(const Row &row, Positions keys, float *scores) {
  const Attention &op = row.head.op;
  if (op.softCap > 0)
    for (float &score : std::span(scores, keys.size()))
      score = float(op.softCap) * row.head.squashed(score);
  if (op.mask) {
    alignas(PerQuery) float biases[keyTile];
    row.head.loadBiases(row.query, keys, biases);
    for (int64_t key = 0; key < keys.size(); ++key)
      scores[key] = biases[key] == hiddenScore ? hiddenScore : scores[key] + biases[key];
  }
  const Positions seen = row.keys.within(keys);
  const int64_t begin = seen.size() > 0 ? seen.begin - keys.begin : 0;
  std::fill_n(scores, begin, hiddenScore);
  std::fill(scores + begin + seen.size(), scores + padded(keys.size()), hiddenScore);
  return op.mask || seen.size() < keys.size();
}

Status absorbKeys(const Bundle &bundle, Positions keys, Partial &partial, Scratch &scratch) {
  const Head &head = bundle.rows.front().head;
  const Attention &op = head.op;
  const int64_t count = std::ssize(bundle.rows), sumFloats = count * padded(op.valueSize);
  struct {
    float *queries, *scores, *before, *values;
  } memory = {};
  KERF_TRY(carve(scratch, {{memory.queries, count * padded(op.headSize)},
                           {memory.scores, count * keyTile},
                           {memory.before, sumFloats},
                           {memory.values, keyTile * padded(op.valueSize)}}));
  const Panel queries = {memory.queries, count, op.headSize};
  for (int64_t at = 0; const Row &row : bundle.rows)
    Panel::load(row.head.rowsOf(op.query, row.query, op.headSize), queries.row(at++));
  PerQuery scales;
  scales.fill(float(op.scale));
  queries.scaleRows(scales.data());

  for (int64_t first = keys.begin; first < keys.end; first += keyTile) {
    const Positions tile = keys.within({first, first + keyTile});
    const Panel scores = Panel::zeros(memory.scores, count, tile.size());
    addStreamed(queries, head.rowsOf(op.key, tile, op.headSize).transposed(), scores);
    bool hidesSome = false;
    for (int64_t at = 0; const Row &row : bundle.rows)
      hidesSome |= restrictScores(row, tile, scores.row(at++));
    partial.sum.scaleRows(partial.softmax.absorbRows(scores).data());

    const Matrix values = head.rowsOf(op.value, tile, op.valueSize);
    if (hidesSome)
      std::copy_n(partial.sum.data, sumFloats, memory.before);
    addStreamed(scores, values, partial.sum);
    // A weight of 0 must hide even a NaN, which takes the slow way.
    if (hidesSome && !partial.sum.isFinite()) {
      std::copy_n(memory.before, sumFloats, partial.sum.data);
      addWeighted(scores.matrix(), Panel::load(values, memory.values), hidesSome, partial.sum);
    }
  }
  return {};
}

void finish(const Bundle &bundle, std::span<Partial> partials) {
  Partial &whole = partials.front();
  for (const Partial &next : partials.subspan(1)) {
    const auto [own, other] = whole.softmax.merge(next.softmax, whole.sum.rows);
    whole.sum.scaleRows(own.data());
    next.sum.scaleRows(other.data());
    whole.sum.add(next.sum);
  }
  whole.sum.scaleRows(whole.softmax.inverseTotals().data());
  for (int64_t at = 0; const auto &[head, query, keys] : bundle.rows) {
    whole.sum.someRows(at, 1).store(head.rowsOf(head.op.out, query, head.op.valueSize));
    head.storeLogSumExp(query, whole.softmax, at++);
  }
}

} // namespace

bool hasFewQueries(const Attention &op) { return op.queries <= mostQueries && !op.rowState; }

Status attendWithFewQueries(const Attention &op, char *arena, Workers &workers) {
  int64_t run = 0;
  const std::vector<Row> rows = rowsOf(op, arena, run);
  if (rows.empty())
    return {};
  const std::vector<Bundle> bundles = bundlesOf(rows, run);
  const int64_t tasks = bundles.back().firstPart + bundles.back().parts;
  const int64_t sumFloats = std::min(run, queryTile) * padded(op.valueSize);
  // Only the parts of a split bundle outlive their tasks, and then there are few.
  const bool splits = tasks > std::ssize(bundles);
  std::vector<Partial> partials(splits ? tasks : 0);
  std::vector<std::atomic<int64_t>> finished(bundles.size());
  KERF_LET(sums, workers.shared().floats(std::ssize(partials) * sumFloats));

  double elements = 0;
  for (const Bundle &bundle : bundles)
    elements += double(bundle.keys.size()) * (op.headSize + op.valueSize);
  const int64_t width = workers.worthwhileToRead(elements * (byteWidth(op.dtype) + run));
  return workers.forEach(tasks, width, [&](int64_t task, Scratch &scratch) -> Status {
    const int64_t index =
        std::ranges::upper_bound(bundles, task, {}, &Bundle::firstPart) - bundles.begin() - 1;
    const Bundle &bundle = bundles[index];
    alignas(PerQuery) float ownSums[queryTile * maxAttentionHeadSize];
    Partial partial = {{}, Panel::zeros(ownSums, std::ssize(bundle.rows), op.valueSize)};
    if (task == bundle.firstPart)
      for (int64_t at = 0; const Row &row : bundle.rows)
        row.head.addSinks(row.query, partial.softmax, at++);
    const int64_t first = bundle.keys.begin + (task - bundle.firstPart) * bundle.keysPerPart;
    KERF_TRY(absorbKeys(bundle, bundle.keys.within({first, first + bundle.keysPerPart}), partial,
                        scratch));
    if (bundle.parts == 1) {
      finish(bundle, {&partial, 1});
      return {};
    }
    partials[task] = {partial.softmax, Panel::load(partial.sum.matrix(), sums + task * sumFloats)};
    if (++finished[index] == bundle.parts)
      finish(bundle, std::span(partials).subspan(bundle.firstPart, bundle.parts));
    return {};
  });
}

} // namespace kerf::rt
