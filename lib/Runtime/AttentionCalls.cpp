#include "kerf/Runtime/AttentionCalls.h"

#include <algorithm>

namespace kerf::rt::attention {

Dims Shape::sizes(Operand operand) const {
  if (operand == Bias) {
    const Dims &steps = strides[Bias];
    return {steps[0] ? batch : 1, steps[1] ? keyHeads * group : 1, steps[2] ? queries : 1, keys};
  }
  const bool isNarrow =
      operand == Query || operand == Key || operand == QueryGrad || operand == KeyGrad;
  const int64_t columns = operand == LogSumExp ? 1 : isNarrow ? headSize : valueSize;
  return isPerKey(operand) ? Dims{batch, keyHeads, keys, columns}
                           : Dims{batch, keyHeads * group, queries, columns};
}

namespace {

/// Kernels put the batch and the heads on grid dimensions, which end here.
constexpr int64_t maxGridSide = 65535;

/// Null for an operand that the instruction lacks.
using Views = PerOperand<const Strided *>;

/// A batch dimension.
struct Axis {
  int64_t size = 1;
  PerOperand<int64_t> strides = {};
};

/// The batch dimensions by the part that they play.
struct Axes {
  Axis batch, keyHeads, group;
  std::vector<Axis> loops;
};

/// Whether the chosen operands step along `outer` to just past the end of `inner`.
template <typename Chosen>
bool continues(const Axis &outer, const Axis &inner, Chosen isChosen) {
  return std::ranges::all_of(allOperands, [&](Operand operand) {
    return !isChosen(operand) || outer.strides[operand] == inner.size * inner.strides[operand];
  });
}

void mergeDownTo(size_t count, std::vector<Axis> &axes) {
  for (size_t i = 0; axes.size() > count && i + 1 < axes.size();)
    if (continues(axes[i], axes[i + 1], [](Operand) { return true; })) {
      axes[i + 1].size *= axes[i].size;
      axes.erase(axes.begin() + i);
    } else {
      ++i;
    }
}

Axis take(std::vector<Axis> &axes, std::vector<Axis>::iterator chosen) {
  if (chosen == axes.end())
    return {};
  const Axis axis = *chosen;
  axes.erase(chosen);
  return axis;
}

Result<Axes> arrange(const std::vector<int64_t> &batch, const Views &views) {
  const bool isGrad = views[QueryGrad];
  Axes axes;
  std::vector<Axis> plain, shared;
  for (size_t dim = 0; dim < batch.size(); ++dim) {
    if (batch[dim] == 1)
      continue;
    Axis axis = {batch[dim]};
    bool movesKeys = false, repeatsKeys = false, repeatsQueries = false;
    for (Operand operand : allOperands) {
      if (!views[operand])
        continue;
      const bool repeats = (axis.strides[operand] = views[operand]->strides[dim]) == 0;
      (isPerKey(operand) ? repeatsKeys : repeatsQueries) |= repeats && operand != Bias;
      movesKeys |= isPerKey(operand) && !repeats;
    }
    // cuDNN is never given a stride of 0.
    (repeatsQueries || (repeatsKeys && movesKeys) ? axes.loops
     : movesKeys                                  ? plain
                                                  : shared)
        .push_back(axis);
  }
  for (std::vector<Axis> *list : {&plain, &shared})
    std::ranges::sort(*list, std::greater(), [](const Axis &axis) { return axis.strides[Query]; });
  mergeDownTo(2, plain);
  mergeDownTo(1, shared);

  axes.group = take(shared, std::ranges::max_element(shared, {}, &Axis::size));
  // A gradient can do without its logSumExp, so that has no say.
  auto isHead = [&](Operand operand) {
    return !isPerKey(operand) && !(isGrad && operand == LogSumExp);
  };
  if (axes.group.size > 1)
    axes.keyHeads = take(plain, std::ranges::find_if(plain, [&](const Axis &axis) {
                           return continues(axis, axes.group, isHead);
                         }));
  else if (!plain.empty())
    axes.keyHeads = take(plain, plain.end() - 1);
  axes.batch = take(plain, std::ranges::max_element(plain, {}, &Axis::size));
  for (const std::vector<Axis> *list : {&plain, &shared})
    axes.loops.insert(axes.loops.end(), list->begin(), list->end());

  for (const Axis &loop : axes.loops)
    if (isGrad && (loop.strides[KeyGrad] == 0 || loop.strides[ValueGrad] == 0))
      return Error{"the heads that share a key are not evenly spaced"};
  if (axes.group.size > maxGridSide)
    return Error{"more than " + std::to_string(maxGridSide) + " heads share a key"};
  return axes;
}

/// Leaves in `axis` the largest even part of it up to `most`, and loops over the parts.
void split(Axis &axis, int64_t most, std::vector<Axis> &loops) {
  int64_t part = std::clamp<int64_t>(most, 1, axis.size);
  while (axis.size % part != 0)
    --part;
  Axis &loop = loops.emplace_back(Axis{axis.size / part, axis.strides});
  for (int64_t &stride : loop.strides)
    stride *= part;
  axis.size = part;
}

void limitSize(const Shape &shape, Axes &axes) {
  int64_t mostKeyHeads = INT64_MAX;
  if (shape.isGrad && !shape.usesAtomics) {
    mostKeyHeads = maxScoreBytes / 2 / axes.group.size / padded(shape.queries) / padded(shape.keys);
  }
  split(axes.batch, std::min(maxGridSide, mostKeyHeads / axes.keyHeads.size), axes.loops);
  split(axes.keyHeads, std::min(maxGridSide / axes.group.size, mostKeyHeads), axes.loops);
}

/// A dimension of size 1 gets the stride that it would have in a tensor of its own.
Dims stridesOf(Operand operand, const Shape &shape, const Axes &axes, int64_t rowStride) {
  const Dims sizes = shape.sizes(operand);
  const Axis &heads = isPerKey(operand) || shape.group == 1 ? axes.keyHeads : axes.group;
  Dims strides = {axes.batch.strides[operand], heads.strides[operand], rowStride, 1};
  if (operand == Bias)
    return {shape.batch > 1 ? strides[0] : 0, heads.size > 1 ? strides[1] : 0, rowStride, 1};
  int64_t extent = sizes[3];
  for (int dim : {2, 1, 0}) {
    if (sizes[dim] == 1)
      strides[dim] = extent;
    extent = std::max(extent, sizes[dim] * strides[dim]);
  }
  return strides;
}

Status checkFeatures(const Attention &op) {
  if (!(float(op.scale) > 0))
    return Error{"its scale is not positive"};
  if (op.headSize % 8 != 0 || op.valueSize % 8 != 0)
    return Error{"its head size is not a multiple of 8"};
  // The window's mask compares positions as floats.
  if (std::max(op.queries, op.keys) > 1 << 23)
    return Error{"its sequences are too long"};
  if (op.window && op.window < op.queries && op.queries > op.keys)
    return Error{"it has a window, and more queries than keys"};
  return {};
}

Status checkAlignment(const Call &call) {
  for (Operand operand : allOperands) {
    if (!call.shape.has(operand) || operand == Bias)
      continue;
    const Dims &strides = call.shape.strides[operand];
    const int64_t steps = operand == LogSumExp ? 0 : 2 * (strides[0] | strides[1] | strides[2]);
    if ((call.offsets[operand] | steps) % call.shape.alignment(operand) != 0)
      return Error{"its rows do not start at multiples of 16 bytes"};
    if (std::ranges::min(strides) <= 0)
      return Error{"an operand repeats its rows"};
  }
  return {};
}

/// Before 9.26, cuDNN's gradient takes logSumExp to be packed, whatever its strides say.
bool hasPackedLogSumExp(const Shape &shape, const Axes &axes) {
  return shape.strides[LogSumExp] == packedStrides(shape.sizes(LogSumExp)) &&
         (shape.keyHeads == 1 || shape.group == 1 ||
          continues(axes.keyHeads, axes.group, [](Operand each) { return each == LogSumExp; }));
}

/// Makes `gradient` read its logSumExp from the scratch, and returns the call that writes it there.
/// That call's output is not needed, and goes where the queries' gradients will overwrite it.
Call recompute(Call &gradient, int64_t scratch) {
  gradient.offsets[LogSumExp] = scratch;
  gradient.shape.strides[LogSumExp] = packedStrides(gradient.shape.sizes(LogSumExp));
  Call forward = gradient;
  forward.shape.isGrad = forward.shape.usesAtomics = false;
  forward.offsets[Out] = gradient.offsets[QueryGrad];
  forward.shape.strides[Out] = gradient.shape.strides[QueryGrad];
  std::fill(forward.shape.strides.begin() + OutGrad, forward.shape.strides.end(), Dims{});
  return forward;
}

} // namespace

Shape featuresOf(const Problem &problem) {
  const auto &[op, grad] = problem;
  return {.dtype = op.dtype,
          .queries = op.queries,
          .keys = op.keys,
          .headSize = op.headSize,
          .valueSize = op.valueSize,
          .causal = op.causal,
          .window = op.window < op.queries ? op.window : 0,
          .maskIsBool = op.mask && op.maskType == DType::Bool,
          .hasLogSumExp = grad || op.logSumExp || isAdditive(op),
          .isGrad = grad != nullptr};
}

int64_t workspaceBytes(const Problem &problem, double mostForCudnn) {
  const auto &[op, grad] = problem;
  const int64_t own = ownWorkspaceBytes(problem);
  if (!grad || !isHalf(op.dtype) || !suitsCudnn(problem, /*usesAtomics=*/false))
    return own;
  const Result<std::vector<Call>> calls = callsOf(problem, /*usesAtomics=*/false);
  if (!calls.ok())
    return own;
  // Beside the scores, each head has its own part of the gradients of the keys that it shares.
  const Shape &shape = calls->back().shape;
  const int64_t parts = shape.group > 1 ? 2 * op.keys * (op.headSize + op.valueSize) : 0;
  return own +
         std::min<double>(mostForCudnn, shape.batch * shape.keyHeads * shape.group *
                                            (2 * padded(op.queries) * padded(op.keys) + parts));
}

Result<std::vector<Call>> callsOf(const Problem &problem, bool usesAtomics) {
  const auto &[op, grad] = problem;
  KERF_TRY(checkFeatures(op));
  Views views = {&op.query, &op.key, &op.value, &op.out, op.logSumExp ? &*op.logSumExp : nullptr};
  const Biases biases = biasesOf(problem);
  views[Bias] = op.mask ? &biases.view : nullptr;
  const Strided spare = spareFloatsOf(problem);
  if (isAdditive(op) && !op.logSumExp)
    views[LogSumExp] = &spare;
  if (grad)
    std::ranges::copy(
        std::array{&grad->outGrad, &grad->queryGrad, &grad->keyGrad, &grad->valueGrad},
        views.begin() + OutGrad);
  Call first = {.shape = featuresOf(problem),
                .scale = float(op.scale),
                .hasSpareLogSumExp = views[LogSumExp] == &spare};
  first.shape.usesAtomics = grad && usesAtomics;
  Shape &shape = first.shape;
  KERF_LET(axes, arrange(op.batch, views));
  limitSize(shape, axes);
  shape.batch = axes.batch.size;
  shape.keyHeads = axes.keyHeads.size;
  shape.group = axes.group.size;
  for (Operand operand : allOperands)
    if (const Strided *view = views[operand]) {
      first.offsets[operand] = view->offset;
      shape.strides[operand] = stridesOf(operand, shape, axes, view->strides[op.batch.size()]);
    }
  const bool recomputes = grad && !hasPackedLogSumExp(shape, axes);
  if (grad && op.queries == 1 && op.keys == 1)
    return Error{"it has one query and one key"};
  if (recomputes && op.valueSize > op.headSize)
    return Error{"its values are wider than its keys, and its softmax must be computed again"};

  int64_t count = 1;
  for (const Axis &loop : axes.loops)
    count *= loop.size;
  std::vector<Call> calls;
  for (int64_t index = 0; index < count; ++index) {
    Call call = first;
    int64_t rest = index;
    for (const Axis &loop : axes.loops) {
      for (Operand operand : allOperands)
        call.offsets[operand] +=
            rest % loop.size * loop.strides[operand] * byteWidth(shape.typeOf(operand));
      rest /= loop.size;
    }
    if (recomputes)
      calls.push_back(recompute(call, grad->scratch));
    KERF_TRY(checkAlignment(call));
    calls.push_back(call);
  }
  return calls;
}

} // namespace kerf::rt::attention
