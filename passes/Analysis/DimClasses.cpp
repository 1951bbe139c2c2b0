#include "DimClasses.h"

namespace kerf {

DimClasses::DimClasses(func::FuncOp model, FactorTest links, const DenseSet<Value> &ignored) {
  unsigned count = 0;
  auto add = [&](ValueRange values) {
    for (Value value : values) {
      firstDim[value] = count;
      count += rankOf(value);
    }
    classes.grow(count);
  };
  add(model.getArguments());
  for (Operation &op : model.front()) {
    add(op.getResults());
    std::optional<ShardingRule> rule = getShardingRule(&op);
    if (!rule)
      continue;
    SmallVector<std::optional<unsigned>> member(rule->factors.size());
    for (auto [tensor, factors] : llvm::enumerate(rule->tensors)) {
      Value value = tensorOf(&op, tensor);
      if (ignored.contains(value))
        continue;
      for (auto [dim, factor] : llvm::enumerate(factors)) {
        unsigned id = firstDim[value] + dim;
        if (links(rule->factors[factor]))
          member[factor] = classes.join(member[factor].value_or(id), id);
      }
    }
  }
  classes.compress();
}

} // namespace kerf
