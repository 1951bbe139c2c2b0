#include "TensorStatistics.h"

#include "BackwardSlice.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Statistics.h"

#include <cmath>

namespace kerf {

using enum Function;

TensorStatistics::TensorStatistics(func::FuncOp model, DenseMap<Value, int64_t> stages)
    : model(model), layouts(model), builder(model.getContext()), stages(std::move(stages)),
      forward(findForwardValues(model, /*trains=*/true)) {}

TensorBuilder TensorStatistics::after(Value tensor) {
  builder.setInsertionPointAfterValue(tensor);
  return {builder, locationIn(builder.getContext(), StepPhase::Statistics)};
}

Value TensorStatistics::like(Value tensor, Value value) {
  if (value != tensor)
    layouts.set(value, layouts.get(tensor).completed());
  return value;
}

TensorStatistics::Id TensorStatistics::add(TensorBuilder &b, Value tensor, Reduction reduction,
                                           Value elements) {
  Layout layout = layouts.get(tensor).completed();
  Axes axes;
  for (const Axes &dim : layout.dims)
    axes.append(dim);
  // Rows first, since they can be reduced in parallel.
  Value statistic = like(tensor, elements);
  if (rankOf(statistic) > 1) {
    layout.dims.pop_back();
    layouts.set(statistic = b.reduce(reduction, statistic, rankOf(statistic) - 1), layout);
  }
  statistic =
      b.reshape(b.reduce(reduction, statistic, llvm::to_vector(llvm::seq(rankOf(statistic)))), {1});
  groups[{stages.lookup(tensor), forward.contains(tensor), reduction, sortedSet(axes)}]
      .emplace_back(slots.size(), statistic);
  slots.push_back(0);
  return std::ssize(slots) - 1;
}

TensorStatistics::Id TensorStatistics::countNans(Value tensor) {
  TensorBuilder b = after(tensor);
  return add(b, tensor, Reduction::Sum,
             b.cast(like(tensor, b.apply(Ne, {tensor, tensor})), builder.getF64Type()));
}

ArrayRef<TensorStatistics::Id> TensorStatistics::describe(Value tensor) {
  SmallVector<Id, 6> &ids = described[tensor];
  if (!ids.empty())
    return ids;
  TensorBuilder b = after(tensor);
  auto own = [&](Value value) { return like(tensor, value); };
  const Value x = own(b.cast(tensor, builder.getF64Type())), size = own(b.apply(Abs, x));
  const Value isFinite = own(b.apply(Lt, size, INFINITY));
  auto orElse = [&](Value value, double number) {
    return own(b.apply(Select, {isFinite, value, b.splatLike(number, x)}));
  };
  const Value finite = orElse(x, 0);
  const std::pair<Reduction, Value> parts[] = {
      {Reduction::Sum, b.cast(own(b.apply(Ne, {x, x})), builder.getF64Type())},
      {Reduction::Sum, b.cast(own(b.apply(Eq, size, INFINITY)), builder.getF64Type())},
      {Reduction::Sum, finite},
      {Reduction::Sum, b.apply(Mul, {finite, finite})},
      {Reduction::Max, orElse(own(b.apply(Neg, x)), -INFINITY)},
      {Reduction::Max, orElse(x, -INFINITY)}};
  for (auto [reduction, elements] : parts)
    ids.push_back(add(b, tensor, reduction, elements));
  return ids;
}

Value TensorStatistics::finish() {
  builder.setInsertionPoint(model.front().getTerminator());
  TensorBuilder b(builder, locationIn(builder.getContext(), StepPhase::Statistics));
  std::map<int64_t, SmallVector<Value>> ofStage;
  int64_t next = 0;
  for (const auto &[group, members] : groups) {
    for (const auto &[id, statistic] : members)
      slots[id] = next++;
    ofStage[std::get<0>(group)].push_back(
        concatInGroups(b, llvm::to_vector(llvm::make_second_range(members)), 0));
  }
  SmallVector<Value> parts;
  for (auto &[stage, own] : ofStage) {
    // Each group is completed by itself, where its tensors are.
    for (Value &vector : own)
      vector = FenceOp::create(builder, b.location, vector);
    Value joined = concatInGroups(b, own, 0);
    if (layouts.stageAxis())
      joined = dist::SumStagesOp::create(
          builder, b.location, joined.getType(), joined, stage,
          builder.getStringAttr("every stage needs the statistics, to write them or to stop"));
    parts.push_back(joined);
  }
  return concatInGroups(b, parts, 0);
}

} // namespace kerf
