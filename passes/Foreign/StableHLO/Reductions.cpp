// Reductions over whole dimensions.

#include "Combiner.h"

#include "kerf/Import/Reductions.h"

namespace kerf::hlo {

static Results reduce(Node &n) {
  const int64_t count = n.numOperands() / 2;
  const Combiner combiner(n, 0, count);
  if (!combiner)
    return {};
  Tensors values = combiner.promote(0);
  const Tensors initial = combiner.promote(count);
  Shape dims = n.integers("dimensions");
  if (!n.checkDims("dimensions", dims, values[0].rank()) ||
      !n.require(llvm::all_equal(llvm::map_range(values, std::mem_fn(&Tensor::shape))),
                 "its inputs differ in shape"))
    return {};
  if (values[0].isEmpty())
    return each(initial, [&](const Tensor &x) { return stretchTo(x, n.shape()); });

  // JAX's gradients sum over the dimensions of size 1 that a broadcast has added.
  llvm::sort(dims);
  Shape added, remaining;
  const Shape real = coreOf(values[0]).dims;
  for (int64_t dim : dims) {
    if (values[0].size(dim) == 1 && !llvm::is_contained(real, dim))
      added.push_back(dim);
    else
      remaining.push_back(dim - std::ssize(added));
  }
  values = each(values, [&](const Tensor &x) { return dropDims(x, added); });
  return combiner.finish(initial, remaining.empty() ? values : combiner.reduce(values, remaining));
}

namespace {

/// The operand of a batch norm, and its statistics for each feature.
struct Features {
  explicit Features(Node &n)
      : x(n.operand(0)), dim(n.dim("feature_index", x.rank())), epsilon(n.real("epsilon")) {
    llvm::copy_if(x.allDims(), std::back_inserter(others),
                  [&](int64_t other) { return other != dim; });
  }

  Tensor spread(const Tensor &statistic) const { return expand({statistic, {dim}}, x.shape()); }
  Tensor inverseDeviation(const Tensor &variance) const {
    return spread(apply(Function::Rsqrt, {variance + epsilon}));
  }
  Tensor normalize(const Tensor &center, const Tensor &variance) const {
    return (x - spread(center)) * inverseDeviation(variance);
  }

  Tensor x;
  int64_t dim;
  double epsilon;
  Shape others;
};

} // namespace

void addReductionOperators(OperatorTable &table) {
  table.add("reduce", reduce, Halves::Together);
  table.add("batch_norm_inference", [](Node &n) {
    const Features f(n);
    return f.normalize(n.operand(3), n.operand(4)) * f.spread(n.operand(1)) +
           f.spread(n.operand(2));
  });
  table.add("batch_norm_training", [](Node &n) {
    const Features f(n);
    const Tensor center = mean(f.x, f.others), spread = variance(f.x, f.others, 0);
    return Tensors{f.normalize(center, spread) * f.spread(n.operand(1)) + f.spread(n.operand(2)),
                   center, spread};
  });
  table.add("batch_norm_grad", [](Node &n) {
    const Features f(n);
    const Tensor normal = f.normalize(n.operand(2), n.operand(3)), incoming = n.operand(4);
    const Tensor along = incoming * normal;
    const Tensor centered =
        incoming - f.spread(mean(incoming, f.others)) - normal * f.spread(mean(along, f.others));
    return Tensors{centered * f.spread(n.operand(1)) * f.inverseDeviation(n.operand(3)),
                   sum(along, f.others), sum(incoming, f.others)};
  });
}

} // namespace kerf::hlo
