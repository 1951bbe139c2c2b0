#include "Panel.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kerf::rt {
namespace {

/// out += lhs . rhs, or out = lhs . rhs. Each element sums its terms in order, in one lane.
template <int lanes>
struct Product {
  const float *lhs;
  int64_t rowStride, termStride;
  Panel rhs, out;
  bool accumulates;

  /// Keeps `rows` by `vectors` of the sums in registers.
  template <int rows, int vectors>
  KERF_INLINE void block(int64_t row, int64_t column) const {
    const int64_t stride = out.stride;
    float *corner = out.row(row) + column, *right = rhs.data + column;
    const float *left = lhs + row * rowStride;
    Floats<lanes> sums[rows][vectors];
#pragma GCC unroll 16
    for (int64_t i = 0; i < int64_t{rows} * vectors; ++i)
      sums[i / vectors][i % vectors] =
          accumulates ? vectorAt<lanes>(corner + i / vectors * stride + i % vectors * lanes)
                      : Floats<lanes>{};
    for (int64_t term = 0; term < rhs.rows; ++term, left += termStride, right += rhs.stride) {
#pragma GCC unroll 16
      for (int64_t i = 0; i < int64_t{rows} * vectors; ++i)
        sums[i / vectors][i % vectors] +=
            left[i / vectors * rowStride] * vectorAt<lanes>(right + i % vectors * lanes);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < int64_t{rows} * vectors; ++i)
      vectorAt<lanes>(corner + i / vectors * stride + i % vectors * lanes) =
          sums[i / vectors][i % vectors];
  }

  template <int rows, int vectors>
  KERF_INLINE void strip(int64_t row, int64_t column) const {
    for (; row + rows <= out.rows; row += rows)
      block<rows, vectors>(row, column);
    if constexpr (rows > 1)
      strip<std::bit_floor(rows - 1U), vectors>(row, column);
  }

  KERF_INLINE void run() const {
    // AVX-512 has 32 registers, and the others 16.
    constexpr int rows = lanes == 16 ? 8 : 6;
    int64_t column = 0;
    for (; column + lanes < out.columns; column += int64_t{2} * lanes)
      strip<rows, 2>(0, column);
    if (column < out.columns)
      strip<8, 1>(0, column);
  }
};

void multiplyInto(const Matrix &lhs, const Panel &rhs, bool accumulates, const Panel &out) {
  withVectors([&]<int lanes>() KERF_INLINE {
    Product<lanes>{reinterpret_cast<const float *>(lhs.data),
                   lhs.rowStride,
                   lhs.columnStride,
                   rhs,
                   out,
                   accumulates}
        .run();
  });
}

/// Interleaving the two halves of the rows, once for each bit of a row's number, transposes them.
template <int... lane>
KERF_INLINE inline void transposeSquare(Floats<sizeof...(lane)> *rows,
                                        std::integer_sequence<int, lane...> /*lanes*/) {
  constexpr int lanes = sizeof...(lane), half = lanes / 2;
#pragma GCC unroll 4
  for (int bit = 1; bit < lanes; bit *= 2) {
    Floats<lanes> mixed[lanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < half; ++i) {
      mixed[2 * i] =
          __builtin_shufflevector(rows[i], rows[i + half], lane / 2 + lane % 2 * lanes...);
      mixed[2 * i + 1] =
          __builtin_shufflevector(rows[i], rows[i + half], half + lane / 2 + lane % 2 * lanes...);
    }
    std::memcpy(rows, mixed, sizeof mixed);
  }
}

/// Without a call for each row, the cache misses of several rows overlap.
void copyRows(const Matrix &from, const Matrix &to) {
  if (from.dtype != to.dtype || from.columns % maxLanes != 0 || from.columnStride != 1)
    return copyMatrix(from, to);
  withVectors([=]<int lanes>() KERF_INLINE {
    constexpr int64_t size = sizeof(float), step = maxLanes * size, ahead = 8;
    for (int64_t row = 0; row < from.rows; ++row)
      for (int64_t at = 0; at < from.columns * size; at += step) {
        const char *source = from.data + row * from.rowStride * size + at;
        char *target = to.data + row * to.rowStride * size + at;
        // Rows may be a page apart, where the processor's own prefetching stops.
        if (row + ahead < from.rows) {
          __builtin_prefetch(source + ahead * from.rowStride * size, 0, 2);
          __builtin_prefetch(target + ahead * to.rowStride * size, 0, 2);
        }
        std::memcpy(target, source, step);
      }
  });
}

int widestVectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw"))
    return 16;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return 8;
#endif
  return 4;
}

} // namespace

int &vectorLanes() {
  static int lanes = widestVectors();
  return lanes;
}

Panel Panel::zeros(float *memory, int64_t rows, int64_t columns) {
  std::fill_n(memory, rows * padded(columns), 0);
  return {memory, rows, columns};
}

Panel Panel::load(const Matrix &from, float *memory) {
  const Panel panel = from.columns % maxLanes == 0 ? Panel{memory, from.rows, from.columns}
                                                   : zeros(memory, from.rows, from.columns);
  copyRows(from, panel.matrix());
  return panel;
}

void Panel::store(const Matrix &to) const { copyRows(matrix(), to); }

Panel Panel::transposed(float factor, float *memory) const {
  const Panel from = *this, to = {memory, columns, rows};
  withVectors([=]<int lanes>() KERF_INLINE {
    for (int64_t top = 0; top < to.stride; top += lanes)
      for (int64_t left = 0; left < from.columns; left += lanes) {
        Floats<lanes> square[lanes];
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i)
          square[i] = top + i < from.rows ? vectorAt<lanes>(from.row(top + i) + left) * factor
                                          : Floats<lanes>{};
        transposeSquare(square, std::make_integer_sequence<int, lanes>());
#pragma GCC unroll 16
        for (int i = 0; i < lanes; ++i)
          if (left + i < to.rows)
            vectorAt<lanes>(to.row(left + i) + top) = square[i];
      }
  });
  return to;
}

void Panel::scaleRows(const float *factors) const {
  withVectors([panel = *this, factors]<int lanes>() KERF_INLINE {
    for (int64_t i = 0; i < panel.rows; ++i)
      for (int64_t column = 0; column < panel.columns; column += lanes)
        vectorAt<lanes>(panel.row(i) + column) *= factors[i];
  });
}

bool Panel::isFinite() const {
  return withVectors([panel = *this]<int lanes>() KERF_INLINE {
    // x - x is 0 or a NaN.
    Bits<lanes> found = {};
    for (int64_t row = 0; row < panel.rows; ++row)
      for (float *at = panel.row(row), *end = at + panel.columns; at < end; at += lanes) {
        const Floats<lanes> same = vectorAt<lanes>(at);
        found |= reinterpret_cast<Bits<lanes>>(vectorAt<lanes>(at) - same);
      }
    uint32_t any = 0;
    for (int lane = 0; lane < lanes; ++lane)
      any |= found[lane];
    return any == 0;
  });
}

void Panel::add(const Panel &other) const {
  withVectors([panel = *this, other]<int lanes>() KERF_INLINE {
    for (int64_t i = 0; i < panel.rows; ++i)
      for (int64_t column = 0; column < panel.columns; column += lanes)
        vectorAt<lanes>(panel.row(i) + column) += vectorAt<lanes>(other.row(i) + column);
  });
}

void Panel::dotRows(const Panel &other, float *dots) const {
  withVectors([&]<int lanes>() KERF_INLINE {
    for (int64_t top = 0; top < rows; top += lanes) {
      Floats<lanes> square[lanes] = {};
      for (int64_t i = 0; i < std::min<int64_t>(lanes, rows - top); ++i)
        for (int64_t column = 0; column < columns; column += lanes)
          square[i] +=
              vectorAt<lanes>(row(top + i) + column) * vectorAt<lanes>(other.row(top + i) + column);
      transposeSquare(square, std::make_integer_sequence<int, lanes>());
      for (int i = 1; i < lanes; ++i)
        square[0] += square[i];
      std::memcpy(dots + top, square, std::min<int64_t>(lanes, rows - top) * sizeof(float));
    }
  });
}

Status carve(Scratch &scratch, std::initializer_list<std::pair<float *&, int64_t>> parts) {
  int64_t floats = 0;
  for (const auto &[part, size] : parts)
    floats += size;
  KERF_LET(memory, scratch.floats(floats));
  for (const auto &[part, size] : parts)
    part = memory + (floats -= size);
  return {};
}

Panel multiply(const Panel &lhs, const Panel &rhs, float *memory) {
  const Panel out = {memory, lhs.rows, rhs.columns};
  multiplyInto(lhs.matrix(), rhs, false, out);
  return out;
}

void addWeighted(const Matrix &weights, const Panel &values, bool hidesSome, const Panel &sum) {
  if (!hidesSome || values.isFinite())
    return multiplyInto(weights, values, true, sum);
  for (int64_t row = 0; row < weights.rows; ++row)
    for (int64_t term = 0; term < weights.columns; ++term)
      if (float weight = *reinterpret_cast<float *>(weights.at(row, term)); weight != 0)
        for (int64_t i = 0; i < values.columns; ++i)
          sum.row(row)[i] += weight * values.row(term)[i];
}

} // namespace kerf::rt
