#include "kerf/Dialect/Stages.h"

#include "kerf/Support/Formatting.h"

namespace kerf {

std::optional<Schedule> scheduleOf(ModuleOp module) {
  auto rows = module->getAttrOfType<ArrayAttr>(attr::schedule);
  if (!rows)
    return std::nullopt;
  return *Schedule::parse(llvm::to_vector_of<std::string>(rows.getAsValueRange<StringAttr>()));
}

std::optional<int64_t> stageOf(NamedTensor tensor) {
  auto stage = cast_or_null<IntegerAttr>(tensor.get(attr::stage));
  return stage ? std::optional(stage.getInt()) : std::nullopt;
}

bool isOver(Operation *op, std::optional<Axis> axis, const LayoutTable &layouts) {
  auto axes = dyn_cast_or_null<dist::AxesAttr>(op->getInherentAttr("axes").value_or(Attribute()));
  return axis && axes && overlaps(layouts.fromAttr(axes), *axis);
}

FailureOr<DenseMap<Value, int64_t>> findStages(func::FuncOp model) {
  DenseMap<Value, int64_t> stages;
  for (BlockArgument argument : model.getArguments())
    if (std::optional<int64_t> stage = stageOf(*NamedTensor::of(argument)))
      stages[argument] = *stage;

  for (Operation &op : model.front()) {
    auto transfer = dyn_cast<dist::TransferOp>(op);
    auto sum = dyn_cast<dist::SumStagesOp>(op);
    std::optional<int64_t> own = transfer ? std::optional(transfer.getFrom()) : std::nullopt;
    for (auto [index, operand] : llvm::enumerate(op.getOperands())) {
      if (sum)
        own = sum.getStages()[index];
      else if (isa<func::ReturnOp>(op))
        own = stageOf(NamedTensor::result(model, index));
      const auto found = stages.find(operand);
      if (found == stages.end())
        continue;
      if (own.value_or(found->second) != found->second)
        return emitError(op.getLoc(),
                         Error{quote(op.getName().getStringRef()) + " is on stage " +
                                   std::to_string(*own) + ", but reads a value of stage " +
                                   std::to_string(found->second),
                               "hand the value over with dist.transfer"});
      own = found->second;
    }
    if (own && !sum)
      for (Value result : op.getResults())
        stages[result] = transfer ? transfer.getTo() : *own;
  }
  return stages;
}

} // namespace kerf
