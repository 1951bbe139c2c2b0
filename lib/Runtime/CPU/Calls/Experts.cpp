// The steps of ExpertSteps.h, in f32. Blocks have fixed sizes and every sum has one owner, so the
// result does not depend on the number of threads.

#include "Exponential.h"
#include "LibraryCalls.h"
#include "StreamedProduct.h"

#include "kerf/Runtime/ExpertSteps.h"

#include <numeric>

namespace kerf::rt {
namespace {

using namespace experts;

constexpr int64_t blockRows = 512, blockColumns = 512, rowsPerTask = 32;
/// Of a block of a few rows, whose weights are [out, in]. Small blocks spread one token's few
/// experts over many threads.
constexpr int64_t streamedColumns = 128;

/// A part of the result of a `RowProduct`.
struct Block {
  int64_t expert, row, rows, column, columns;
};

/// The sigmoid of `gate.exponent`, for whole vectors.
void findSigmoids(const Gate &gate, const float *gates, float *sigmoids, int64_t count) {
  withVectors([=]<int lanes>() KERF_INLINE {
    for (int64_t at = 0; at < count; ++at)
      sigmoids[at] = gate.exponent(gates[at]);
    for (int64_t at = 0; at < count; at += lanes) {
      const Floats<lanes> x = vectorAt<lanes>(sigmoids + at);
      Floats<lanes> small = x > 0 ? -x : x;
      exponentiate<lanes>(small);
      vectorAt<lanes>(sigmoids + at) = (x > 0 ? Floats<lanes>{} + 1 : small) / (1 + small);
    }
  });
}

class Steps {
public:
  Steps(const Round &round, Workers &workers) : round(round), workers(workers) {}

  Status take(const Sort &step) const {
    const int64_t entries = int64_t{round.tokens} * round.choices;
    std::fill_n(round.starts, round.experts + 1, 0);
    for (int64_t entry = 0; entry < entries; ++entry)
      if (isOwn(entry))
        ++round.starts[round.chosen[entry] + 1];
    std::partial_sum(round.starts, round.starts + round.experts + 1, round.starts);
    std::vector<int32_t> next(round.starts, round.starts + round.experts);
    for (int32_t entry = 0; entry < entries; ++entry)
      if (isOwn(entry)) {
        const int32_t place = round.rowOf[entry] = next[round.chosen[entry]]++;
        round.entryOf[place] = entry;
        round.tokenOf[place] = entry / round.choices;
      }
    if (step.sharesGrad)
      std::fill_n(step.sharesGrad, entries * byteWidth(round.dtype), 0);
    return {};
  }

  Status take(const RowProduct &step) const {
    std::vector<Block> blocks;
    const int64_t width = step.out.width;
    double weights = 0;
    for (int64_t expert = 0; expert < round.experts; ++expert)
      for (int64_t row = start(expert), end = start(expert + 1); row < end; row += blockRows) {
        const int64_t count = std::min(blockRows, end - row);
        const int64_t columns =
            count <= mostStreamedRows && !step.isInFirst ? streamedColumns : blockColumns;
        for (int64_t column = 0; column < width; column += columns)
          blocks.push_back({expert, row, count, column, std::min(columns, width - column)});
        weights += double(step.in.width) * width;
      }
    const int64_t threads = std::max(workers.worthwhile(2.0 * rows() * step.in.width * width),
                                     workers.worthwhileToRead(weights * byteWidth(round.dtype)));
    return workers.forEach(std::ssize(blocks), threads, [&](int64_t task, Scratch &scratch) {
      return multiply(step, blocks[task], scratch);
    });
  }

  Status take(const WeightProduct &step) const {
    const int64_t height = step.left.width, width = step.right.width;
    const int64_t down = ceilDiv(height, blockColumns), across = ceilDiv(width, blockColumns);
    constexpr int64_t panelFloats = blockColumns * (blockColumns + panelGap);
    const int64_t threads = workers.worthwhile(2.0 * (rows() + round.experts) * height * width);
    return workers.forEach(
        round.experts * down * across, threads, [&](int64_t task, Scratch &scratch) -> Status {
          const int64_t expert = task / across / down, end = start(expert + 1);
          const int64_t m = task / across % down * blockColumns, n = task % across * blockColumns;
          bool adds = round.first > 0;
          if (adds && start(expert) == end)
            return {};
          KERF_LET(memory, scratch.floats(3 * panelFloats));
          const Matrix out =
              matrixOf(step.out + expert * height * width * byteWidth(round.dtype), height, width)
                  .block(m, n, blockColumns, blockColumns);
          const bool isDirect = isWide() && start(expert) < end;
          const Matrix sum = isDirect ? out : Matrix::dense(memory, out.rows, out.columns);
          if (adds && !isDirect)
            copyMatrix(out, sum);
          else if (start(expert) == end)
            std::fill_n(memory, out.rows * out.columns, 0);
          for (int64_t row = start(expert); row < end; row += blockRows) {
            const int64_t count = std::min(blockRows, end - row);
            KERF_TRY(gemm(1, read(step.left, row, count, m, memory + panelFloats).transposed(),
                          read(step.right, row, count, n, memory + 2 * panelFloats),
                          std::exchange(adds, true) ? 1 : 0, sum));
          }
          if (!isDirect)
            copyMatrix(sum, out);
          return {};
        });
  }

  Status take(const RowSum &step) const {
    const int64_t width = step.in.width;
    return forEachOf(round.experts, 1, width, 2, [&](int64_t expert, float *sum) {
      std::fill_n(sum, width, 0);
      if (round.first > 0)
        add(step.out, expert, width, 1, sum);
      for (int64_t row = start(expert); row < start(expert + 1); ++row)
        add(step.in.data, indexOf(step.in, row), width,
            step.shares ? shareOf(step.shares, entryOf(row)) : 1, sum);
      store(sum, step.out, expert, width);
    });
  }

  Status take(const Activate &step) const {
    const int64_t size = step.hidden.width,
                  stride = padded(std::max(step.hidden.width, step.outGrad.width));
    return forEachOf(rows(), rowsPerTask, stride, 5, [&](int64_t row, float *gate) {
      float *up = gate + stride, *hidden = up + stride, *sigmoid = hidden + stride,
            *terms = sigmoid + stride;
      const float share = shareOf(step.shares, entryOf(row));
      load(step.inner[0], row, size, gate);
      std::fill(gate + size, gate + padded(size), 0);
      step.inner[1] ? load(step.inner[1], row, size, up) : void(std::fill_n(up, size, 0));
      step.sharesGrad ? load(step.hidden.data, row, size, hidden)
                      : void(std::fill_n(hidden, size, 0));
      auto apply = [=, function = step.gate]<bool UsesSigmoid>() KERF_INLINE {
        for (int64_t at = 0; at < size; ++at) {
          const Gated gated = function.apply<UsesSigmoid>(gate[at], up[at], sigmoid[at]);
          const float incoming = hidden[at];
          terms[at] = incoming * gated.value;
          gate[at] = incoming * share * gated.byGate;
          up[at] = incoming * share * gated.byUp;
          hidden[at] = share * gated.value;
        }
      };
      if (step.gate.usesSigmoid()) {
        findSigmoids(step.gate, gate, sigmoid, padded(size));
        withVectors([&]<int lanes>() KERF_INLINE { apply.template operator()<true>(); });
      } else {
        apply.template operator()<false>();
      }
      store(hidden, step.hidden.data, row, size);
      if (!step.sharesGrad)
        return;
      store(gate, step.innerGrads[0], row, size);
      if (step.innerGrads[1])
        store(up, step.innerGrads[1], row, size);
      float total = std::reduce(terms, terms + size);
      if (const int64_t width = step.outGrad.width; step.downBias) {
        load(step.outGrad.data, indexOf(step.outGrad, row), width, gate);
        load(step.downBias, round.chosen[entryOf(row)], width, up);
        total += std::transform_reduce(gate, gate + width, up, 0.0F);
      }
      store(&total, step.sharesGrad, entryOf(row), 1);
    });
  }

  Status take(const Combine &step) const {
    const int64_t width = step.in.width;
    return forEachOf(round.tokens, rowsPerTask, width, 2, [&](int64_t token, float *sum) {
      bool isBegun = false;
      auto begin = [&] {
        if (!std::exchange(isBegun, true))
          round.first > 0 ? load(step.out, token, width, sum) : void(std::fill_n(sum, width, 0));
      };
      if (round.first == 0)
        begin();
      for (int64_t entry = token * round.choices; entry < (token + 1) * round.choices; ++entry) {
        const int64_t row = isOwn(entry) ? round.rowOf[entry] - round.first : -1;
        if (row < 0 || row >= round.rows)
          continue;
        begin();
        add(step.in.data, row, width, 1, sum);
        if (step.bias)
          add(step.bias, round.chosen[entry], width, shareOf(step.shares, entry), sum);
      }
      if (isBegun)
        store(sum, step.out, token, width);
    });
  }

  int64_t rows() const { return start(round.experts); }

private:
  Status multiply(const RowProduct &step, const Block &block, Scratch &scratch) const {
    const auto [expert, row, count, column, columns] = block;
    const int64_t depth = step.in.width, width = step.out.width;
    constexpr int64_t panelFloats = (blockColumns + panelGap) * (blockColumns + panelGap);
    KERF_LET(memory, scratch.floats(3 * panelFloats));
    const Matrix out = matrixOf(step.out.data, rows(), width).block(row, column, count, columns);
    const bool streams = count <= mostStreamedRows, isDirect = isWide() && !streams;
    const Panel own =
        streams ? Panel::zeros(memory, count, columns) : Panel{memory, count, columns};
    const Matrix sum = isDirect ? out : own.matrix();
    bool adds = step.bias != nullptr;
    if (adds) {
      Matrix bias = matrixOf(step.bias, round.experts, width).block(expert, column, 1, columns);
      bias.rows = count;
      bias.rowStride = 0;
      copyMatrix(bias, sum);
    }
    // A streamed product takes longer runs of the weights, for which its few rows leave room.
    const int64_t terms = streams ? blockColumns * blockRows / mostStreamedRows : blockColumns;
    for (const bool isSecond : {false, true}) {
      const Rows in = isSecond ? Rows{step.secondIn, step.in.width} : step.in;
      if (!in.data)
        break;
      const char *stack = (isSecond ? step.secondWeight : step.weight) +
                          expert * depth * width * byteWidth(round.dtype);
      const Matrix weight = step.isInFirst ? matrixOf(stack, depth, width)
                                           : matrixOf(stack, width, depth).transposed();
      for (int64_t k = 0; k < depth; k += terms) {
        const Matrix part = weight.block(k, column, terms, columns);
        if (streams)
          addStreamed(gather(in, row, count, k, part.rows, memory + panelFloats), part, own);
        else
          KERF_TRY(gemm(1, read(in, row, count, k, memory + panelFloats),
                        isWide() ? part : copyToPanel(part, memory + 2 * panelFloats),
                        std::exchange(adds, true) ? 1 : 0, sum));
      }
    }
    if (!isDirect)
      copyMatrix(sum, out);
    return {};
  }

  bool isWide() const { return round.dtype == DType::F32; }
  bool isOwn(int64_t entry) const {
    return round.chosen[entry] >= 0 && round.chosen[entry] < round.experts;
  }
  int64_t start(int64_t expert) const { return round.within(round.starts[expert]); }
  int64_t entryOf(int64_t row) const { return round.entryOf[round.first + row]; }
  int64_t indexOf(const Rows &rows, int64_t row) const {
    return rows.byToken ? round.tokenOf[round.first + row] : row;
  }

  Matrix matrixOf(const char *data, int64_t rows, int64_t columns) const {
    return {const_cast<char *>(data), round.dtype, rows, columns, columns, 1};
  }
  void load(const char *data, int64_t row, int64_t width, float *to) const {
    copyMatrix(matrixOf(data, row + 1, width).block(row, 0, 1, width), Matrix::dense(to, 1, width));
  }
  void store(float *from, char *data, int64_t row, int64_t width) const {
    copyMatrix(Matrix::dense(from, 1, width),
               matrixOf(data, row + 1, width).block(row, 0, 1, width));
  }
  /// `sum` is followed by room for one more row.
  void add(const char *data, int64_t row, int64_t width, float factor, float *sum) const {
    const float *term =
        isWide() ? reinterpret_cast<const float *>(data) + row * width : sum + width;
    if (!isWide())
      load(data, row, width, sum + width);
    withVectors([=]<int lanes>() KERF_INLINE {
      for (int64_t at = 0; at < width; ++at)
        sum[at] += factor * term[at];
    });
  }
  float shareOf(const char *shares, int64_t entry) const {
    float share = 0;
    load(shares, entry, 1, &share);
    return share;
  }

  Matrix matrixOf(const Rows &rows) const {
    return matrixOf(rows.data, rows.byToken ? round.tokens : round.rows, rows.width);
  }
  /// A copy of `count` rows, from `column` on. The padding is 0.
  Panel gather(const Rows &rows, int64_t row, int64_t count, int64_t column, int64_t columns,
               float *memory) const {
    const Panel copy = {memory, count, columns, padded(columns) + panelGap};
    for (int64_t at = 0; at < count; ++at)
      Panel::load(matrixOf(rows).block(indexOf(rows, row + at), column, 1, columns), copy.row(at));
    return copy;
  }
  /// A block of `count` rows that `gemm` can read, from `column` on.
  Matrix read(const Rows &rows, int64_t row, int64_t count, int64_t column, float *panel) const {
    const int64_t columns = std::min(blockColumns, rows.width - column);
    return isWide() && !rows.byToken ? matrixOf(rows).block(row, column, count, columns)
                                     : gather(rows, row, count, column, columns, panel).matrix();
  }

  /// Gives `body` each index, and room for `vectors` times `width` floats.
  Status forEachOf(int64_t count, int64_t perTask, int64_t width, int64_t vectors,
                   const auto &body) const {
    const int64_t threads = workers.worthwhile(16.0 * rows() * width);
    return workers.forEach(ceilDiv(count, perTask), threads,
                           [&](int64_t task, Scratch &scratch) -> Status {
                             KERF_LET(memory, scratch.floats(vectors * width));
                             for (int64_t index = task * perTask;
                                  index < std::min(count, (task + 1) * perTask); ++index)
                               body(index, memory);
                             return {};
                           });
  }

  const Round &round;
  Workers &workers;
};

} // namespace

template <>
Status runCall(const Experts &op, char *arena, Workers &workers) {
  Status status;
  forEachStep(op, arena, [&](const Round &round, const auto &step) {
    const Steps steps(round, workers);
    if (round.first > 0 && steps.rows() == 0)
      return false;
    status = steps.take(step);
    return status.ok();
  });
  return status;
}

} // namespace kerf::rt
