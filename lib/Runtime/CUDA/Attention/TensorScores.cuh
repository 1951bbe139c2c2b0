// What the three attention kernels on tensor cores share: which tile a block takes, and how its
// products become scores and weights.

#ifndef KERF_RUNTIME_CUDA_ATTENTION_TENSORSCORES_CUH
#define KERF_RUNTIME_CUDA_ATTENTION_TENSORSCORES_CUH

#include "KeyRanges.cuh"
#include "TensorTile.cuh"

namespace kerf::cuda::attention {

constexpr float log2OfE = 1.4426950408889634F;

/// The blocks of a launch: one for each tile of each entry.
///
/// Under a causal mask tiles differ in work, and the longest must start first. But blocks that run
/// together should also walk matrices that fit in the L2 cache together. So the entries go in
/// bands, and a band goes tile by tile.
struct TileGrid {
  unsigned tiles, entries, band;

  struct Place {
    unsigned entry, turn;
  };
  __device__ Place place() const {
    const unsigned first = blockIdx.x / (band * tiles) * band, rest = blockIdx.x - first * tiles;
    const unsigned width = minimum(band, entries - first);
    return {first + rest % width, rest / width};
  }
};

/// What each kernel is compiled for, besides its tiles.
template <typename T, bool Drops>
struct Variant {
  using Element = T;
  static constexpr bool drops = Drops;
};

template <typename Launch>
cudaError_t withVariant(const AttentionProblem &p, Launch launch) {
  if (p.dtype == CUDA_R_16F)
    return p.rowState.data ? launch(Variant<__half, true>()) : launch(Variant<__half, false>());
  return p.rowState.data ? launch(Variant<__nv_bfloat16, true>())
                         : launch(Variant<__nv_bfloat16, false>());
}

/// The kernels' one argument.
template <typename Problem>
struct TensorLaunch {
  Problem problem;
  TileGrid grid;
  /// The mask as `spreadMask` leaves it. A column's stride is that of a whole tile of columns.
  AttentionOperand bias;
};

template <typename T>
__device__ inline Region<T> regionOf(const AttentionProblem &p, const AttentionOperand &operand,
                                     unsigned entry, int64_t rows, int columns) {
  return {static_cast<T *>(operand.data) + rowOffset(p, operand, entry, 0), operand.rowStride,
          int(rows), columns, operand.wide};
}

/// Which rows of the other matrix an own row meets: those at a distance from it between two bounds.
struct Band {
  int behind, ahead, rows;

  __device__ static int bounded(int64_t distance) {
    return maximum<int64_t>(-mostTensorRows, minimum<int64_t>(distance, mostTensorRows));
  }
  __device__ static Band ofQueries(const AttentionProblem &p) {
    const int64_t first = p.firstPosition ? load(p.firstPosition) : 0;
    return {bounded(p.window ? first - p.window + 1 : INT64_MIN),
            bounded(p.causal ? first + 1 : INT64_MAX), int(p.keys)};
  }
  __device__ static Band ofKeys(const AttentionProblem &p) {
    return {bounded(p.causal ? 0 : INT64_MIN), bounded(p.window ? p.window : INT64_MAX),
            int(p.queries)};
  }

  /// What any of `count` own rows meets, and what all of them meet.
  __device__ Span any(int row, int count) const {
    return {maximum(0, row + behind), minimum(rows, row + count - 1 + ahead)};
  }
  __device__ Span all(int row, int count) const {
    return {row + count - 1 + behind, minimum(rows, row + ahead)};
  }
};

/// Scores are kept in units of this, which spares most of them a multiplication.
__device__ inline float scoreUnit(const AttentionProblem &p) {
  return p.mask.data || !(p.scale > 0) ? 1.0f : p.scale;
}

/// Turns the products of a block's rows into scores, which are -inf where a key is hidden.
template <typename Tile>
class Scorer {
  using T = typename Tile::Element;
  static constexpr int perRow = Tile::otherRows / lanesPerRow;
  static_assert(biasTileColumns % Tile::otherRows == 0 && perRow <= biasRunColumns);

public:
  __device__ Scorer(const Band &band, int firstRow)
      : band(band), firstRow(firstRow), groupRow(firstRow + Tile::groupIndex() * groupRows) {}

  /// What the block walks of the rows that the key ranges leave. It starts where a tile does.
  __device__ Span walk(Span left) const {
    const Span span = overlapOf(band.any(firstRow, Tile::ownRows), left);
    return {span.begin < span.end ? span.begin / Tile::otherRows * Tile::otherRows : span.end,
            span.end};
  }

  /// Whether this warpgroup has work in the tile that starts at `first`.
  __device__ bool meets(int first) const {
    const Span span = band.any(groupRow, groupRows);
    return Tile::ownRows == groupRows || (first < span.end && first + Tile::otherRows > span.begin);
  }

  /// A row past the last of `rows` reads the last one's biases.
  __device__ void aim(const AttentionProblem &p, const AttentionOperand &bias, unsigned entry,
                      int rows) {
    if (!bias.data)
      return;
    hasSecondRow = firstRow + ownRow(1) < rows;
    biases = static_cast<const T *>(bias.data) +
             rowOffset(p, bias, entry, minimum(firstRow + ownRow(0), rows - 1)) +
             (bias.columnStride == 0 ? 0 : threadIdx.x % lanesPerRow * perRow);
  }

  __device__ void score(typename Tile::Products &x, const AttentionProblem &p,
                        const AttentionOperand &bias, int first) const {
    if (bias.data) {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        const Run<T, perRow> run =
            loadRun<perRow>(biases + (r == 1 && hasSecondRow ? 8 * bias.rowStride : 0) +
                            first / Tile::otherRows * bias.columnStride);
#pragma unroll
        for (int c = 0; c < perRow; ++c)
          x[c / 2][2 * r + c % 2] = x[c / 2][2 * r + c % 2] * p.scale + widen(run[c]);
      }
    } else if (!(p.scale > 0)) {
#pragma unroll
      for (int c = 0; c < 2 * perRow; ++c)
        x[c / 4][c % 4] *= p.scale;
    }

    if (covers(band.all(groupRow, groupRows), first, Tile::otherRows))
      return;
#pragma unroll
    for (int r = 0; r < 2; ++r)
      keepOnly(x, r, band.any(firstRow + ownRow(r), 1), first);
  }

  /// Applies the key ranges, if the own rows are queries, all of which see the keys `common`.
  __device__ void limitKeys(typename Tile::Products &x, const AttentionProblem &p, unsigned entry,
                            Span common, int first) const {
    if (covers(common, first, Tile::otherRows))
      return;
#pragma unroll
    for (int r = 0; r < 2; ++r)
      keepOnly(x, r, rangeOf(p, entry, firstRow + ownRow(r)), first);
  }

  /// The same if they are keys.
  __device__ void limitQueries(typename Tile::Products &x, const AttentionGradProblem &g,
                               unsigned entry, int first) const {
    static_assert(rangeTileQueries % Tile::otherRows == 0, "one sight covers the tile");
    if (!g.sights ||
        covers(load(sightAt(g, entry, first / rangeTileQueries)).all, firstRow, Tile::ownRows))
      return;
#pragma unroll
    for (int c = 0; c < perRow; ++c) {
      const Span range = rangeOf(g.forward, entry, first + c / 2 * 8 + laneColumn() + c % 2);
#pragma unroll
      for (int r = 0; r < 2; ++r)
        if (!covers(range, firstRow + ownRow(r), 1))
          x[c / 2][2 * r + c % 2] = -INFINITY;
    }
  }

private:
  __device__ static void keepOnly(typename Tile::Products &x, int r, Span seen, int first) {
    const int begin = seen.begin - first - laneColumn(), end = seen.end - first - laneColumn();
#pragma unroll
    for (int c = 0; c < perRow; ++c)
      if (const int column = c / 2 * 8 + c % 2; column < begin || column >= end)
        x[c / 2][2 * r + c % 2] = -INFINITY;
  }

  Band band;
  int firstRow, groupRow;
  const T *biases = nullptr;
  bool hasSecondRow = false;
};

/// Reads the rows of `walk` of one entry's operand, a tile at a time.
template <typename Tile>
__device__ inline typename Tile::OtherTile::Reader
readerOf(const AttentionProblem &p, const AttentionOperand &operand, unsigned entry, Span walk,
         int columns) {
  return typename Tile::OtherTile::Reader(
      regionOf<typename Tile::Element>(p, operand, entry, walk.end, columns).below(walk.begin));
}

/// The softmax of a thread's two queries, whose scores arrive a tile at a time.
struct PairSoftmax {
  float peaks[2] = {-INFINITY, -INFINITY}; ///< The largest scores so far.
  float shares[2] = {}; ///< This thread's parts of the sums of exp(score - peak).

  /// A query that has seen no key yet must not compute -inf - -inf.
  __device__ float base(int r) const { return peaks[r] == -INFINITY ? 0.0f : peaks[r]; }
  __device__ float total(int r) const { return reduceLanes<Sum, lanesPerRow>(shares[r]); }

  /// Starts from a total whose logarithm is known: that of a sink, or of all the keys.
  __device__ void assume(int r, float logarithm) {
    peaks[r] = logarithm;
    shares[r] = logarithm == -INFINITY ? 0.0f : 1.0f / lanesPerRow;
  }

  /// Turns scores into weights. `rate` takes a score to a power of two.
  template <int Count>
  __device__ void weigh(float (&x)[Count][4], float rate) const {
#pragma unroll
    for (int c = 0; c < Count * 4; ++c)
      x[c / 4][c % 4] = powerOfTwo((x[c / 4][c % 4] - base(c % 4 / 2)) * rate);
  }

  /// The same, after it has raised the peaks, and brought `sums` of earlier weights to them.
  template <int Count, int SumCount>
  __device__ void absorb(float (&x)[Count][4], float rate, float (&sums)[SumCount][4]) {
    float decays[2];
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const float before = peaks[r];
#pragma unroll
      for (int i = 0; i < Count; ++i)
        peaks[r] = fmaxf(peaks[r], fmaxf(x[i][2 * r], x[i][2 * r + 1]));
      peaks[r] = reduceLanes<Peak, lanesPerRow>(peaks[r]);
      decays[r] = powerOfTwo((before - base(r)) * rate);
      shares[r] *= decays[r];
    }
    weigh(x, rate);
#pragma unroll
    for (int c = 0; c < Count * 4; ++c)
      shares[c % 4 / 2] += x[c / 4][c % 4];
#pragma unroll
    for (int c = 0; c < SumCount * 4; ++c)
      sums[c / 4][c % 4] *= decays[c % 4 / 2];
  }

private:
  /// It may drop a NaN, whose weight is a NaN anyway.
  struct Peak {
    __device__ static float combine(float a, float b) { return fmaxf(a, b); }
  };
};

/// DropoutHash::keeps, in halves of 32 bits. It is most of the work of a kernel that drops, and
/// nvcc makes a third more instructions of the 64-bit form. The threshold is not 0.
__device__ inline bool isKept(const AttentionProblem &p, uint64_t state) {
  uint32_t low = state, high = state >> 32;
  auto mix = [&](int shift, uint64_t factor) {
    low ^= low >> shift | high << (32 - shift);
    high ^= high >> shift;
    const uint64_t product = uint64_t(low) * uint32_t(factor);
    high = multiplyAdd(low, factor >> 32, multiplyAdd(high, uint32_t(factor), product >> 32));
    low = product;
  };
  mix(DropoutHash::firstShift, DropoutHash::firstFactor);
  mix(DropoutHash::secondShift, DropoutHash::secondFactor);
  return high > (p.dropout.threshold << (32 - DropoutHash::uniformBits)) - 1;
}

/// The dropout of a thread's two queries.
struct PairDropout {
  uint64_t states[2] = {};

  __device__ void start(const AttentionProblem &p, unsigned entry, int firstQuery) {
    for (int r = 0; r < 2; ++r)
      states[r] = rowStateOf(p, entry, firstQuery + ownRow(r));
  }

  /// Clears what is dropped. The rest is not scaled.
  template <int Count>
  __device__ void apply(float (&x)[Count][4], const AttentionProblem &p, int firstKey) const {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      uint64_t state = states[r] + (firstKey + laneColumn()) * DropoutHash::increment;
#pragma unroll
      for (int c = 0; c < Count * 2; ++c) {
        x[c / 2][2 * r + c % 2] = isKept(p, state) ? x[c / 2][2 * r + c % 2] : 0.0f;
        state += (c % 2 == 0 ? 1 : 7) * DropoutHash::increment;
      }
    }
  }
};

/// Starts `kernel` with a block for each tile of own rows, times `parts`. The own rows are the
/// queries, or else the keys, of which `group` entries share each.
template <typename Tile, size_t SharedBytes, typename Problem>
cudaError_t launchOnTiles(void (*kernel)(TensorLaunch<Problem>), const Problem &problem,
                          const AttentionProblem &p, bool ownsKeys, unsigned group, unsigned parts,
                          cudaStream_t stream) {
  constexpr int64_t cachedBytes = 16 << 20;
  const int64_t own = ownsKeys ? p.keys : p.queries, other = ownsKeys ? p.queries : p.keys;
  const int64_t tiles = (own + Tile::ownRows - 1) / Tile::ownRows, entries = entriesOf(p) / group;
  const int64_t band = cachedBytes / (2 * other * (p.headSize + p.valueSize) + 1) + 1;
  TensorLaunch<Problem> launch = {
      problem, {unsigned(tiles), unsigned(entries), unsigned(band < entries ? band : entries)}, {}};
  if (p.mask.data && tiles * entries > 0)
    if (const cudaError_t status = spreadMask(p, ownsKeys, Tile::otherRows, launch.bias, stream);
        status != cudaSuccess)
      return status;
  return launchBlocks<SharedBytes>(kernel, launch, tiles * entries, parts, Tile::threads, stream);
}

} // namespace kerf::cuda::attention

#endif // KERF_RUNTIME_CUDA_ATTENTION_TENSORSCORES_CUH
