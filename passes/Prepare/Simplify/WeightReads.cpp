#include "WeightReads.h"

#include "kerf/Dialect/OpKind.h"
#include "kerf/Dialect/Strides.h"

#include <numeric>

namespace kerf {

/// The bytes that are live before each op of `work`, of the values that `work` computes.
static std::vector<double> measureLiveBytes(ArrayRef<Operation *> work) {
  DenseMap<Operation *, size_t> places;
  for (auto [place, op] : llvm::enumerate(work))
    places[op] = place;
  std::vector<double> live(work.size() + 1, 0);
  for (auto [place, op] : llvm::enumerate(work))
    for (Value result : op->getResults()) {
      size_t last = place;
      for (Operation *user : result.getUsers())
        last = std::max(last, places.lookup(user));
      live[place + 1] += bytesOf(result);
      live[last + 1] -= bytesOf(result);
    }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return live;
}

/// Whether `op` only readies a value for `next`.
static bool prepares(Operation *op, Operation *next) {
  return op->getNumResults() == 1 && llvm::is_contained(next->getOperands(), op->getResult(0)) &&
         (kindOf(op) == OpKind::Normalization || isView(op) ||
          definedBy(op->getResult(0), Function::Cast));
}

static void findBoundaries(ArrayRef<Operation *> work, MutableArrayRef<WeightRead> reads) {
  const std::vector<double> live = measureLiveBytes(work);
  size_t first = 0; // The place after the previous read.
  for (WeightRead &read : reads) {
    read.begin = read.place;
    while (read.begin > first && prepares(work[read.begin - 1], work[read.begin]))
      --read.begin;
    read.cut = first;
    for (size_t place = first; place <= read.begin; ++place)
      if (live[place] <= live[read.cut])
        read.cut = place;
    read.liveBytes = live[read.cut];
    // What is added to an embedding is another embedding.
    read.adjustsPrevious = first > 0 && read.begin == first &&
                           kindOf(work[first - 1]) != OpKind::Lookup &&
                           definedBy(work[read.place]->getResult(0), Function::Add);
    first = read.place + 1;
  }
}

WeightReads::WeightReads(func::FuncOp model) {
  const DenseSet<Value> constants = findConstants(model), weightValues = findWeightValues(model);
  DenseMap<Value, Value> sources; // The first weight that went into a value of weights.
  DenseMap<Value, int64_t> depths;
  DenseMap<Value, size_t> earlierReads;
  for (BlockArgument argument : model.getArguments())
    if (weightValues.contains(argument))
      sources[argument] = argument;

  for (Operation &op : model.front()) {
    if (op.getNumResults() == 0 || constants.contains(op.getResult(0)))
      continue;
    Value weight;
    int64_t depth = 0;
    for (Value operand : op.getOperands()) {
      weight = weight ? weight : sources.lookup(operand);
      depth = std::max(depth, depths.lookup(operand));
    }
    if (weightValues.contains(op.getResult(0))) {
      for (Value result : op.getResults())
        sources[result] = weight;
      continue;
    }
    if (weight) {
      const std::vector<std::string> names = NamedTensor::of(weight)->names();
      reads.push_back({.weight = weight,
                       .name = names[std::min(earlierReads[weight]++, names.size() - 1)],
                       .place = work.size(),
                       .depth = ++depth});
    }
    for (Value result : op.getResults())
      depths[result] = depth;
    work.push_back(&op);
  }
  findBoundaries(work, reads);
}

} // namespace kerf
