// Layer, RMS, group, instance, batch and weight normalisation.

#include "OperatorTable.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

namespace kerf::pt2 {

using namespace nn;

/// A vector with one element for each channel, aligned with dimension 1 of `x`.
static Tensor perChannel(const Tensor &vector, const Tensor &x) {
  Shape shape(std::max<int64_t>(x.rank() - 1, 1), 1);
  shape[0] = x.size(1);
  return reshape(vector, shape);
}

/// Applies the `weight` and `bias`, which may be of a wider type than the input.
static Tensor scaleAndShift(Node &n, Tensor x, bool byChannel) {
  for (auto [name, function] : {std::pair("weight", Function::Mul), {"bias", Function::Add}})
    if (std::optional<Tensor> factor = n.optionalTensor(name))
      x = apply(function, {x, byChannel ? perChannel(*factor, x) : *factor});
  return convert(x, n.tensor("input").element());
}

/// The number of last dimensions that `normalized_shape` names.
static int64_t normalizedRank(Node &n) {
  Tensor x = n.tensor("input");
  Shape shape = n.integers("normalized_shape");
  if (ArrayRef(x.shape()).take_back(shape.size()).equals(shape))
    return std::ssize(shape);
  n.fail("normalized_shape is not the end of " + x.str());
  return 0;
}

/// The result of a native norm, with the mean and inverse deviation of `x`'s last dimensions.
static Results withStatistics(Node &n, const Tensor &result, const Tensor &x, int64_t count) {
  if (!result)
    return result;
  Shape dims = dimRange(x.rank() - count, x.rank());
  Tensor wide = widen(x);
  Tensor scale = apply(Function::Rsqrt, {variance(wide, dims, 0) + n.real("eps")});
  auto asRecorded = [&](const Tensor &statistic, size_t index) {
    TensorRecord record = n.recorded(index);
    return convert(reshape(statistic, record.shape), record.type.element);
  };
  return {result, asRecorded(mean(wide, dims), 1), asRecorded(scale, 2)};
}

static Tensor layerNormOf(Node &n) {
  n.ignore("cudnn_enable");
  Tensor normal = layerNorm(n.tensor("input"), normalizedRank(n), n.real("eps", 1e-5));
  return scaleAndShift(n, normal, /*byChannel=*/false);
}

static Tensor rmsNormOf(Node &n) {
  Tensor x = n.tensor("input");
  // By default, the machine epsilon of the type that PyTorch computes in.
  double eps = n.real("eps", x && x.element().isF64() ? 0x1p-52 : 0x1p-23);
  return scaleAndShift(n, rmsNorm(x, normalizedRank(n), eps), /*byChannel=*/false);
}

/// Normalises [batch, group, channel, space...] over all but the first two dimensions.
static Tensor groupNormOf(Node &n, const Tensor &grouped) {
  n.ignore("cudnn_enabled");
  Tensor normal = layerNorm(grouped, grouped.rank() - 2, n.real("eps", 1e-5));
  return scaleAndShift(n, flatten(normal, 1, 2), /*byChannel=*/true);
}

constexpr std::array<const char *, 2> runningStatistics = {"running_mean", "running_var"};

/// A running statistic after this batch. An instance norm averages those of its examples.
static Tensor nextStatistic(Node &n, StringRef name, bool acrossBatch) {
  const Tensor x = widen(detach(n.tensor("input"))), old = n.tensor(name);
  Shape dims = dimRange(2, x.rank());
  if (acrossBatch)
    dims.push_back(0);
  const Tensor own = name == runningStatistics[0] ? mean(x, dims) : variance(x, dims, 1);
  const double rate = n.real("momentum");
  return convert(old * (1 - rate) + (acrossBatch ? own : mean(own, 0)) * rate, old.element());
}

static Tensor channelNormOf(Node &n, bool usesInputStatistics, bool acrossBatch,
                            bool updates = true) {
  n.ignore("momentum");
  n.ignore("cudnn_enabled");
  Tensor x = n.tensor("input");
  double eps = n.real("eps");
  if (!usesInputStatistics) {
    Tensor centred = x - perChannel(n.tensor("running_mean"), x);
    Tensor scale = apply(Function::Rsqrt, {widen(n.tensor("running_var")) + eps});
    return scaleAndShift(n, centred * perChannel(scale, x), /*byChannel=*/true);
  }
  for (const char *name : runningStatistics)
    if (updates && n.has(name))
      if (const Tensor next = nextStatistic(n, name, acrossBatch); !n.failed())
        n.variable(name)->write(next);
  Tensor normal = acrossBatch ? transpose(layerNorm(transpose(x, 0, 1), x.rank() - 1, eps), 0, 1)
                              : layerNorm(x, x.rank() - 2, eps);
  return scaleAndShift(n, normal, /*byChannel=*/true);
}

static Results nativeBatchNorm(Node &n, bool updates) {
  bool training = n.flag("training");
  Tensor result = channelNormOf(n, training, /*acrossBatch=*/true, updates);
  if (training) {
    Tensor x = transpose(n.tensor("input"), 0, 1);
    return withStatistics(n, result, x, x.rank() - 1);
  }
  // Outside training, the saved statistics are placeholders.
  auto placeholder = [&](size_t index) {
    TensorRecord record = n.recorded(index);
    return n.model.full(record.shape, 0, record.type.element);
  };
  return {result, placeholder(1), placeholder(2)};
}

static Tensor weightNormOf(Node &n) {
  Tensor direction = n.tensor("v");
  int64_t kept = n.integer("dim", 0);
  Shape dims = direction.allDims();
  llvm::erase(dims, kept);
  Tensor scale = apply(Function::Rsqrt, {sum(direction * direction, dims, /*keep=*/true)});
  return direction * (n.tensor("g") * scale);
}

void addNormOperators(OperatorTable &table) {
  table.add("layer_norm", layerNormOf);
  table.add("native_layer_norm", [](Node &n) {
    return withStatistics(n, layerNormOf(n), n.tensor("input"), normalizedRank(n));
  });
  table.add("rms_norm", rmsNormOf);
  table.add("group_norm", [](Node &n) {
    return groupNormOf(n, unflatten(n.tensor("input"), 1, {n.integer("num_groups"), -1}));
  });
  table.add("native_group_norm", [](Node &n) {
    for (StringRef size : {"N", "C", "HxW"})
      n.ignore(size);
    Tensor grouped = unflatten(n.tensor("input"), 1, {n.integer("group"), -1});
    return withStatistics(n, groupNormOf(n, grouped), grouped, grouped.rank() - 2);
  });
  table.add("batch_norm",
            [](Node &n) { return channelNormOf(n, n.flag("training"), /*acrossBatch=*/true); });
  table.add("instance_norm", [](Node &n) {
    return channelNormOf(n, n.flag("use_input_stats"), /*acrossBatch=*/false);
  });
  table.add("native_batch_norm _native_batch_norm_legit_no_training "
            "_native_batch_norm_legit _native_batch_norm_legit.no_stats",
            [](Node &n) { return nativeBatchNorm(n, /*updates=*/true); });
  table.add("_native_batch_norm_legit_functional", [](Node &n) {
    Results results = nativeBatchNorm(n, /*updates=*/false);
    for (const char *name : runningStatistics)
      results.tensors.push_back(n.flag("training") ? nextStatistic(n, name, /*acrossBatch=*/true)
                                                   : n.tensor(name));
    return results;
  });
  table.addWide("_weight_norm", weightNormOf);
}

} // namespace kerf::pt2
