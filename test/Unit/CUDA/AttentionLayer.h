// Attention and its gradient over a joined projection, as training emits them, with a reference.

#ifndef KERF_TEST_UNIT_CUDA_ATTENTIONLAYER_H
#define KERF_TEST_UNIT_CUDA_ATTENTIONLAYER_H

#include "EmulatedTest.h"
#include "HostArena.h"

#include "kerf/Support/DropoutHash.h"

#include <cmath>
#include <functional>
#include <map>
#include <ranges>

namespace kerf {

/// It hides every fifth element.
struct LayerMask {
  std::string dims; ///< Those that it has, outermost first: of `order`, s for queries, t for keys.
  bool adds = false;
  bool isFinite = false; ///< It hides by the lowest number, and hides all keys from query 4.
};

struct LayerShape {
  rt::DType dtype = rt::DType::F32;
  /// The batch dimensions: b for sequences, k for key heads, and g or h for the heads sharing one.
  std::string order = "bkg";
  int64_t sequences = 2, keyHeads = 2, group = 3, outerGroup = 1;
  int64_t queries = 9, keys = 9, headSize = 8, valueSize = 8;
  bool causal = true;
  int64_t window = 0;
  bool keepsLogSumExp = true;
  bool sumsGroups = true; ///< Otherwise each query head has key and value gradients of its own.
  int64_t skew = 0;       ///< How many elements into its buffer each operand starts.
  double dropout = 0;
  double sharpness = 2; ///< The scale, times the root of the head size.
  std::optional<LayerMask> mask;
  bool sinks = false;
  double softCap = 0;
  /// The keys that a query of a batch entry may see, from the first up to the second.
  std::function<std::pair<int64_t, int64_t>(int64_t entry, int64_t query)> keyRange;
};

class AttentionLayer {
public:
  explicit AttentionLayer(const LayerShape &shape) : shape(shape) {
    rt::Attention &op = grad.forward;
    op = {.dtype = shape.dtype,
          .batch = inOrder(shape.sequences, shape.keyHeads, shape.outerGroup, shape.group),
          .queries = shape.queries,
          .keys = shape.keys,
          .headSize = shape.headSize,
          .valueSize = shape.valueSize,
          .scale = shape.sharpness / std::sqrt(double(shape.headSize)),
          .causal = shape.causal,
          .window = shape.window};
    const int64_t d = shape.headSize, e = shape.valueSize;
    addJoined(true, {{&op.query, d}, {&op.key, d, true}, {&op.value, e, true}});
    addJoined(false, {{&op.out, e}});
    addJoined(true, {{&grad.outGrad, e}});
    addJoined(false, {{&grad.queryGrad, d},
                      {&grad.keyGrad, d, shape.sumsGroups},
                      {&grad.valueGrad, e, shape.sumsGroups}});
    grad.scratch = arena.add(rt::DType::F32, 2 * entries() * shape.queries);
    if (shape.keepsLogSumExp)
      op.logSumExp = addDense(rt::DType::F32, shape.order + "s").first;
    if (shape.dropout > 0) {
      const auto [states, count] = addDense(rt::DType::I64, shape.order + "s");
      for (int64_t i = 0; i < count; ++i)
        arena.set(rt::DType::I64, states.offset, i, double(i * i * 7919 + 1));
      op.rowState = states;
      op.dropout = shape.dropout;
    }
    if (shape.mask)
      addMask(*shape.mask);
    op.softCap = shape.softCap;
    if (shape.keyRange)
      addKeyRanges();
    if (shape.sinks) {
      const auto [sinks, count] = addDense(rt::DType::F32, shape.order);
      for (int64_t i = 0; i < count; ++i)
        arena.set(rt::DType::F32, sinks.offset, i, double(i % 5) + 0.5);
      op.sinks = sinks;
      grad.sinksGrad = addDense(rt::DType::F32, shape.order + "s").first;
    }
  }

  rt::Program program() const { return {.step = {{grad.forward}, {grad}}}; }

  /// `slack` counts the roundings that a result may be away, relative to its tensor's largest.
  void expectRight(double slack = 2) const {
    std::map<std::string, Tensor> expected;
    for (int64_t entry = 0; entry < entries(); ++entry)
      for (int64_t s = 0; s < shape.queries; ++s)
        addQuery(entry, s, expected);
    const rt::Attention &op = grad.forward;
    for (const auto &[name, view] : {std::pair{"out", op.out},
                                     {"dQ", grad.queryGrad},
                                     {"dK", grad.keyGrad},
                                     {"dV", grad.valueGrad}}) {
      double largest = 1;
      for (const auto &[index, value] : expected[name])
        largest = std::max(largest, std::abs(value));
      for (const auto &[index, value] : expected[name])
        ASSERT_NEAR(arena.get(op.dtype, view.offset, index), value,
                    slack * largest * toleranceOf(op.dtype))
            << name << "[" << index << "] in the order '" << shape.order << "'";
    }
    for (const auto &[index, value] : expected["sinks"])
      ASSERT_NEAR(arena.get(rt::DType::F32, grad.sinksGrad.value().offset, index), value,
                  slack * toleranceOf(op.dtype));
    for (const auto &[index, value] : expected["logSumExp"]) {
      const double actual = arena.get(rt::DType::F32, op.logSumExp.value().offset, index);
      ASSERT_TRUE(actual == value || std::abs(actual - value) < 1e-4) << actual << " " << value;
    }
  }

  LayerShape shape;
  HostArena arena;
  rt::AttentionGrad grad{};

private:
  using Tensor = std::map<int64_t, double>; ///< By an element's distance from the view's start.

  struct Columns {
    rt::Strided *view;
    int64_t size;
    bool isShared = false;
  };

  int64_t heads() const { return shape.keyHeads * shape.outerGroup * shape.group; }
  int64_t entries() const { return shape.sequences * heads(); }

  std::vector<int64_t> inOrder(int64_t b, int64_t k, int64_t h, int64_t g) const {
    std::vector<int64_t> values;
    for (char name : shape.order)
      values.push_back(name == 'b' ? b : name == 'k' ? k : name == 'h' ? h : g);
    return values;
  }

  /// A buffer with just these dimensions, and its number of elements.
  std::pair<rt::Strided, int64_t> addDense(rt::DType dtype, const std::string &dims) {
    const std::string all = shape.order + "st";
    std::vector<int64_t> sizes = grad.forward.batch, strides(all.size());
    sizes.insert(sizes.end(), {shape.queries, shape.keys});
    int64_t count = 1;
    for (char name : std::views::reverse(dims))
      strides[all.find(name)] = std::exchange(count, count * sizes[all.find(name)]);
    if (dtype == rt::DType::F32 || dtype == rt::DType::I32 || dtype == rt::DType::I64)
      strides.back() = 1;
    return {{arena.add(dtype, count), strides}, count};
  }

  void addKeyRanges() {
    const auto [begins, count] = addDense(rt::DType::I32, shape.order + "s");
    const rt::Strided ends = addDense(rt::DType::I32, shape.order + "s").first;
    for (int64_t i = 0; i < count; ++i) {
      const auto [begin, end] = shape.keyRange(i / shape.queries, i % shape.queries);
      arena.set(rt::DType::I32, begins.offset, i, double(begin));
      arena.set(rt::DType::I32, ends.offset, i, double(end));
    }
    grad.forward.keyBegins = begins;
    grad.forward.keyEnds = ends;
  }

  void addMask(const LayerMask &mask) {
    rt::Attention &op = grad.forward;
    op.maskType = mask.adds ? shape.dtype : rt::DType::Bool;
    const auto [view, count] = addDense(op.maskType, mask.dims);
    op.mask = view;
    const double hidden = mask.isFinite ? rt::fromBF16(0xff7f) : -INFINITY;
    for (int64_t i = 0; i < count; ++i) {
      const bool hides = i % 5 == 3 || (mask.isFinite && i / shape.keys % shape.queries == 4);
      arena.set(op.maskType, view.offset, i,
                !mask.adds ? !hides
                : hides    ? hidden
                           : double(i % 7) / 4);
    }
  }

  /// A buffer of [sequence, position, column], where the parts' heads lie side by side.
  void addJoined(bool isInput, const std::vector<Columns> &parts) {
    auto widthOf = [&](const Columns &part) {
      return part.size * (part.isShared ? shape.keyHeads : heads());
    };
    int64_t width = 0;
    for (const Columns &part : parts)
      width += widthOf(part);
    const int64_t size = std::max(shape.queries, shape.keys) * width;
    const int64_t count = shape.sequences * size + shape.skew;
    int64_t offset = isInput ? arena.addRandom(shape.dtype, count) : arena.add(shape.dtype, count);
    for (const Columns &part : parts) {
      const int64_t step = part.isShared ? 0 : part.size;
      *part.view = {offset + shape.skew * rt::byteWidth(shape.dtype),
                    inOrder(size, widthOf(part) / shape.keyHeads, shape.group * step, step)};
      part.view->strides.insert(part.view->strides.end(), {width, 1});
      offset += widthOf(part) * rt::byteWidth(shape.dtype);
    }
  }

  void addQuery(int64_t entry, int64_t s, std::map<std::string, Tensor> &sums) const {
    const rt::Attention &op = grad.forward;
    auto start = [&](const rt::Strided &view, int64_t row) {
      int64_t index = row * view.strides[op.batch.size()], rest = entry;
      for (size_t dim = op.batch.size(); dim-- > 0; rest /= op.batch[dim])
        index += rest % op.batch[dim] * view.strides[dim];
      return index;
    };
    auto at = [&](const rt::Strided &view, int64_t row, int64_t column) {
      return arena.get(op.dtype, view.offset, start(view, row) + column);
    };
    std::vector<double> weights(op.keys, -INFINITY), weightGrads(op.keys), factors(op.keys, 1);
    std::vector<double> slopes(op.keys, op.scale);
    const auto [begin, end] = shape.keyRange ? shape.keyRange(entry, s) : std::pair(0L, op.keys);
    for (int64_t t = 0; t < op.keys; ++t) {
      if (t < begin || t >= end || (op.causal && t > s) || (op.window && s - t >= op.window))
        continue;
      double product = 0, bias = 0;
      for (int64_t d = 0; d < op.headSize; ++d)
        product += at(op.query, s, d) * at(op.key, t, d);
      product *= op.scale;
      if (op.softCap != 0) {
        slopes[t] /= std::pow(std::cosh(product / op.softCap), 2);
        product = op.softCap * std::tanh(product / op.softCap);
      }
      if (op.mask)
        bias = arena.get(op.maskType, op.mask->offset,
                         start(*op.mask, s) + t * op.mask->strides.back());
      weights[t] = product + (op.mask && op.maskType == rt::DType::Bool ? std::log(bias) : bias);
      if (const DropoutHash hash = DropoutHash::forRate(op.dropout); op.rowState) {
        const double state = arena.get(rt::DType::I64, op.rowState->offset, start(*op.rowState, s));
        factors[t] = hash.keeps(uint64_t(state), t) ? hash.scale : 0;
      }
      for (int64_t e = 0; e < op.valueSize; ++e)
        weightGrads[t] += factors[t] * at(grad.outGrad, s, e) * at(op.value, t, e);
    }
    const double sink =
        op.sinks ? arena.get(rt::DType::F32, op.sinks->offset, start(*op.sinks, s)) : -INFINITY;
    const double peak = std::max(sink, std::ranges::max(weights));
    double total = op.sinks ? std::exp(sink - peak) : 0, mean = 0;
    for (int64_t t = 0; t < op.keys; ++t) {
      total += weights[t] = peak == -INFINITY ? 0 : std::exp(weights[t] - peak);
      mean += weights[t] * weightGrads[t];
    }
    if (op.logSumExp)
      sums["logSumExp"][start(*op.logSumExp, s)] = peak + std::log(total);
    if (grad.sinksGrad)
      sums["sinks"][start(*grad.sinksGrad, s)] = -std::exp(sink - peak) * mean / total / total;
    Tensor &out = sums["out"], &dQ = sums["dQ"], &dK = sums["dK"], &dV = sums["dV"];
    for (int64_t t = 0; t < op.keys; ++t) {
      const double weight = total == 0 ? 0 : weights[t] / total;
      const double scoreGrad =
          total == 0 ? 0 : slopes[t] * weight * (weightGrads[t] - mean / total);
      for (int64_t e = 0; e < op.valueSize; ++e) {
        out[start(op.out, s) + e] += factors[t] * weight * at(op.value, t, e);
        dV[start(grad.valueGrad, t) + e] += factors[t] * weight * at(grad.outGrad, s, e);
      }
      for (int64_t d = 0; d < op.headSize; ++d) {
        dQ[start(grad.queryGrad, s) + d] += scoreGrad * at(op.key, t, d);
        dK[start(grad.keyGrad, t) + d] += scoreGrad * at(op.query, s, d);
      }
    }
  }
};

} // namespace kerf

#endif // KERF_TEST_UNIT_CUDA_ATTENTIONLAYER_H
