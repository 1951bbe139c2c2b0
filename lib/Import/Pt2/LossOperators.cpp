// Losses, and the distances that they are built on.

#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Training.h"

#include <numbers>

namespace kerf::pt2 {

using namespace nn;
using enum Function;

namespace {

/// PyTorch's numbers for them.
enum Reduce : int64_t { Each, Mean, Sum };

Tensor total(const Tensor &x) { return sum(x, x.allDims()); }

/// Unlike a ReLU, this has a slope at 0, where a head that starts as zeros is.
Tensor hinge(const Tensor &x) { return where(x < 0, 0, x); }

/// `count` is what a mean divides by.
Tensor reduced(Node &n, const Tensor &losses, const Operand &count) {
  const int64_t how = n.integer("reduction", int64_t(Mean));
  if (how < Each || how > Sum)
    return n.fail("its reduction is none of 'none', 'mean' and 'sum'");
  return how == Each ? losses : how == Sum ? total(losses) : total(losses) / count;
}

/// The classes are dimension 1, unless there is only one example.
int64_t classDimOf(const Tensor &x) { return x.rank() > 1 ? 1 : 0; }

/// `x`, with each class times its `weight`.
Tensor weighted(Node &n, const Tensor &x) {
  const std::optional<Tensor> weight = n.optionalTensor("weight");
  Shape shape(std::max<int64_t>(x.rank() - classDimOf(x), 1), 1);
  shape[0] = x.size(classDimOf(x));
  return weight ? x * reshape(*weight, shape) : x;
}

/// The loss for a label of each row, and the sum of the labels' weights.
Results negativeLogLikelihood(Node &n, const Tensor &logs, double smoothing) {
  const int64_t dim = classDimOf(logs), classes = logs.size(dim);
  Shape rows = logs.shape();
  if (rows.empty())
    return n.fail("its input has no dimension of classes");
  rows.erase(rows.begin() + dim);
  const Tensor given = reshape(n.tensor("target"), rows);
  const Tensor counts = notEqual(given, n.number("ignore_index", -100));
  const Tensor labels = checkIndex(where(counts, given, 0), classes);
  Tensor losses = -reshape(takeAlong(logs, dim, unsqueeze(labels, dim)), rows);
  Tensor mass = convert(total(counts), logs.element());
  if (const std::optional<Tensor> weight = n.optionalTensor("weight")) {
    const Tensor own = take(*weight, 0, labels);
    losses = losses * own;
    mass = total(where(counts, own, 0));
  }
  if (smoothing > 0)
    losses = losses * (1 - smoothing) - sum(weighted(n, logs), dim) * (smoothing / classes);
  return {reduced(n, where(counts, losses, 0), mass), mass};
}

Tensor crossEntropy(Node &n) {
  const Tensor x = n.self(), target = n.tensor("target");
  const int64_t dim = classDimOf(x);
  const Tensor logs = logSoftmax(x, dim);
  const double smoothing = n.real("label_smoothing", 0);
  if (!target.isFloat())
    return negativeLogLikelihood(n, logs, smoothing).tensors[0];
  n.ignore("ignore_index");
  const Tensor shares = target * (1 - smoothing) + smoothing / x.size(dim);
  const Tensor losses = -sum(weighted(n, logs * shares), dim);
  return reduced(n, losses, losses.numElements());
}

Tensor timesWeight(Node &n, const Tensor &losses) {
  const std::optional<Tensor> weight = n.optionalTensor("weight");
  return weight ? losses * *weight : losses;
}

Tensor binaryCrossEntropy(Node &n) {
  // PyTorch cuts each logarithm off at -100. Its slope is not that of the result, but a formula
  // with a bound of its own, so here the slope belongs to a term whose value is 0.
  auto logOf = [](const Tensor &p) { return maximum(apply(Log, {p}), -100); };
  const Tensor given = n.self(), x = detach(given), target = n.tensor("target");
  const Tensor slope = (x - detach(target)) / maximum((1 - x) * x, 1e-12);
  return timesWeight(n, (target - 1) * logOf(1 - x) - target * logOf(x) + (given - x) * slope);
}

Tensor binaryCrossEntropyOfLogits(Node &n) {
  const Tensor x = n.self(), target = n.tensor("target");
  Tensor missed = softplus(-x);
  if (const std::optional<Tensor> positive = n.optionalTensor("pos_weight"))
    missed = missed * ((*positive - 1) * target + 1);
  return timesWeight(n, (1 - target) * x + missed);
}

Tensor divergence(Node &n) {
  const Tensor x = n.self(), target = n.tensor("target");
  if (n.flag("log_target"))
    return apply(Exp, {target}) * (target - x);
  return target * (apply(Log, {where(equal(target, 0), 1, target)}) - x);
}

/// Half the square within `bound` of zero, and linear beyond.
Tensor huber(const Tensor &error, double bound) {
  const Tensor size = apply(Abs, {error});
  return where(size < bound, error * error * 0.5, (size - bound / 2) * bound);
}

Tensor poisson(Node &n) {
  const Tensor x = n.tensor("input"), target = n.tensor("target");
  const double eps = n.real("eps");
  Tensor losses =
      n.flag("log_input") ? apply(Exp, {x}) - target * x : x - target * apply(Log, {x + eps});
  if (!n.flag("full"))
    return losses;
  const Tensor count = maximum(target, 1);
  const Tensor stirling =
      count * apply(Log, {count}) - count + apply(Log, {count * (2 * std::numbers::pi)}) * 0.5;
  return losses + where(target > 1, stirling, 0);
}

Tensor cosineSimilarity(Node &n) {
  const Tensor a = n.tensor("x1"), b = n.tensor("x2");
  const std::optional<Shape> shape = broadcastShapes(a.shape(), b.shape());
  if (!shape)
    return n.fail(a.str() + " and " + b.str() + " do not broadcast");
  const int64_t dim = n.integer("dim", 1);
  auto unit = [&](const Tensor &own) {
    const Tensor x = broadcastTo(own, *shape);
    return x / maximum(vectorNorm(x, 2, dim, /*keep=*/true), n.real("eps", 1e-8));
  };
  return sum(unit(a) * unit(b), dim);
}

Tensor cosineEmbedding(Node &n) {
  const Tensor a = n.tensor("input1"), b = n.tensor("input2"), target = n.tensor("target");
  constexpr double eps = 1e-12;
  const Tensor cosine =
      sum(a * b, -1) / apply(Sqrt, {(sum(a * a, -1) + eps) * (sum(b * b, -1) + eps)});
  return where(equal(target, 1), 1 - cosine,
               where(equal(target, -1), hinge(cosine - n.real("margin", 0)), 0));
}

Tensor distance(Node &n, StringRef from, StringRef to) {
  return vectorNorm(n.tensor(from) - n.tensor(to) + n.real("eps", 1e-6), n.real("p", 2), -1,
                    n.flag("keepdim"));
}

Tensor triplet(Node &n) {
  Tensor far = distance(n, "anchor", "negative");
  if (n.flag("swap"))
    far = minimum(far, distance(n, "positive", "negative"));
  return hinge(distance(n, "anchor", "positive") - far + n.real("margin", 1));
}

Tensor multiMargin(Node &n) {
  const Tensor x = n.self().rank() < 2 ? reshape(n.self(), {1, -1}) : n.self();
  const Tensor target = n.tensor("target"),
               labels = checkIndex(reshape(target, {-1, 1}), x.size(1));
  const Tensor excess = relu(x - takeAlong(x, 1, labels) + n.real("margin", 1));
  Tensor losses = where(equal(labels, n.model.arange(x.size(1))), 0, power(excess, n.real("p", 1)));
  if (const std::optional<Tensor> weight = n.optionalTensor("weight"))
    losses = losses * take(*weight, 0, labels);
  return reshape(mean(losses, 1), target.shape());
}

Tensor errorOf(Node &n) { return n.self() - n.tensor("target"); }

} // namespace

void addLossOperators(OperatorTable &table) {
  table.addWide("cross_entropy_loss", crossEntropy);
  table.addWide("nll_loss nll_loss_nd nll_loss2d",
                [](Node &n) { return negativeLogLikelihood(n, n.self(), 0).tensors[0]; });
  table.addWide("nll_loss_forward nll_loss2d_forward", [](Node &n) {
    Results results = negativeLogLikelihood(n, n.self(), 0);
    // PyTorch does not sum the weights of a batch that it does not reduce.
    if (!n.failed() && n.integer("reduction") == Each && n.self().rank() > 1)
      results.tensors[1] = n.model.full({}, 0, n.self().element());
    return results;
  });

  auto addMean = [&](StringRef name, Tensor (*each)(Node &)) {
    table.addWide(name, [=](Node &n) {
      const Tensor losses = each(n);
      return reduced(n, losses, losses.numElements());
    });
  };
  addMean("mse_loss", [](Node &n) { return power(errorOf(n), 2); });
  addMean("l1_loss", [](Node &n) { return apply(Abs, {errorOf(n)}); });
  addMean("huber_loss", [](Node &n) { return huber(errorOf(n), n.real("delta", 1)); });
  addMean("smooth_l1_loss", [](Node &n) {
    const double beta = n.real("beta", 1);
    return beta == 0 ? apply(Abs, {errorOf(n)}) : huber(errorOf(n), beta) / beta;
  });
  addMean("binary_cross_entropy", binaryCrossEntropy);
  addMean("binary_cross_entropy_with_logits", binaryCrossEntropyOfLogits);
  addMean("kl_div", divergence);
  addMean("poisson_nll_loss", poisson);
  addMean("soft_margin_loss", [](Node &n) { return softplus(-(n.self() * n.tensor("target"))); });
  addMean("margin_ranking_loss", [](Node &n) {
    return hinge((n.tensor("input2") - n.tensor("input1")) * n.tensor("target") +
                 n.real("margin", 0));
  });
  addMean("hinge_embedding_loss", [](Node &n) {
    const Tensor x = n.self(), target = n.tensor("target");
    return where(notEqual(target, 1), hinge(n.real("margin", 1) - x), 0) +
           where(notEqual(target, -1), x, 0);
  });
  addMean("multi_margin_loss", multiMargin);
  addMean("cosine_embedding_loss", cosineEmbedding);
  addMean("triplet_margin_loss", triplet);
  table.addWide("cosine_similarity", cosineSimilarity);
  table.addWide("pairwise_distance", [](Node &n) { return distance(n, "x1", "x2"); });
}

} // namespace kerf::pt2
