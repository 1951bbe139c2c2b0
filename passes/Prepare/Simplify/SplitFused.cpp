// Afterwards, no product of a parameter is computed only to be cut apart. Slicing a split
// dimension needs communication; splitting each part on its own does not.
//
//   %qkv = einsum "bd,df->bf" %x, %w : 8x96        %q = einsum "bd,df->bf" %x, %wq : 8x32
//   %q, %k, %v = slices of %qkv               =>   and so on, with %wq a view of columns 0 to 32
//
// Weights that are stacked for a loop become one parameter for each layer in the same way.

#include "ModelPass.h"
#include "StackedWeights.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/TensorBuilder.h"

#include <set>

namespace kerf {
#define GEN_PASS_DEF_SPLITFUSEDPASS
#include "kerf/Passes/Passes.h.inc"

/// The dimension along which the users of `value` cut it, if all are slices that tile it.
static std::optional<int64_t> tiledDim(Value value) {
  std::optional<int64_t> dim;
  std::set<std::pair<int64_t, int64_t>> parts;
  for (Operation *user : value.getUsers()) {
    auto slice = dyn_cast<SliceOp>(user);
    if (!slice || slice.getStep() != 1 || dim.value_or(slice.getDim()) != slice.getDim())
      return std::nullopt;
    dim = slice.getDim();
    parts.insert({slice.getStart(), shapeOf(slice)[*dim]});
  }
  int64_t end = 0;
  for (auto [start, size] : parts)
    end = start == end ? start + size : -1;
  return parts.size() > 1 && end == shapeOf(value)[*dim] ? dim : std::nullopt;
}

static bool isParameter(Value value) {
  std::optional<NamedTensor> tensor = NamedTensor::of(value);
  return tensor && tensor->isParameter();
}

/// Whether slicing `value` can move up to parameters without repeating any work.
static bool comesFromParameters(Value value, unsigned dim, bool &foundOne, unsigned depth = 0) {
  constexpr unsigned maxDepth = 16;
  Operation *op = value.getDefiningOp();
  if (!op)
    return foundOne = isParameter(value);
  std::optional<ShardingRule> rule = getShardingRule(op);
  if (!rule || op->getNumResults() != 1 || depth > maxDepth)
    return false;
  unsigned factor = rule->tensors.back()[dim];
  const Factor &traits = rule->factors[factor];
  bool isCheap = rule->numOperands == 0 || rule->isExpansion();
  if (traits.kind != FactorKind::Parallel || traits.atomic || traits.even ||
      (depth > 0 && !isCheap && !value.hasOneUse()))
    return false;
  return llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
    std::optional<unsigned> inner = rule->dimOf(operand.getOperandNumber(), factor);
    return !inner || comesFromParameters(operand.get(), *inner, foundOne, depth + 1);
  });
}

/// Adds the ops that it copies to `divided`.
static Value computePart(OpBuilder &builder, Value value, unsigned dim, int64_t start, int64_t size,
                         DenseSet<Operation *> &divided) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return TensorBuilder(builder, value.getLoc()).slice(value, dim, start, size);
  ShardingRule rule = *getShardingRule(op);
  SmallVector<Value> operands = op->getOperands();
  for (auto [index, operand] : llvm::enumerate(operands))
    if (std::optional<unsigned> inner = rule.dimOf(index, rule.tensors.back()[dim]))
      operand = computePart(builder, operand, *inner, start, size, divided);
  divided.insert(op);
  SmallVector<int64_t> shape(shapeOf(value));
  shape[dim] = size;
  Operation *part = builder.clone(*op);
  part->setOperands(operands);
  part->getResult(0).setType(typeOf(value).clone(shape));
  return part->getResult(0);
}

static void hoistSlices(func::FuncOp model) {
  OpBuilder builder(model.getContext());
  DenseSet<Operation *> divided;
  for (Operation &op : model.front()) {
    if (op.getNumResults() != 1)
      continue;
    Value fused = op.getResult(0);
    std::optional<int64_t> dim = tiledDim(fused);
    bool foundOne = false;
    if (!dim || !comesFromParameters(fused, *dim, foundOne) || !foundOne)
      continue;
    auto slices = llvm::to_vector(fused.getUsers());
    llvm::sort(slices, [](Operation *a, Operation *b) {
      return cast<SliceOp>(a).getStart() < cast<SliceOp>(b).getStart();
    });
    builder.setInsertionPoint(&op);
    for (Operation *user : slices) {
      auto slice = cast<SliceOp>(user);
      slice.replaceAllUsesWith(
          computePart(builder, fused, *dim, slice.getStart(), shapeOf(slice)[*dim], divided));
    }
  }
  // Each part has a copy of a constraint that was on the whole.
  eraseDeadOps(model, [&](Operation *op) { return divided.contains(op) && isConstraint(op); });
}

static LogicalResult splitParameters(func::FuncOp model) {
  struct Part {
    Type type;
    DictionaryAttr attributes;
    SmallVector<SliceOp, 1> slices;
  };
  SmallVector<Part> parts;
  SmallVector<unsigned> positions;
  for (BlockArgument argument : model.getArguments()) {
    std::optional<int64_t> dim = isParameter(argument) ? tiledDim(argument) : std::nullopt;
    // A part of one index could not keep a layout.
    if (!dim || (shapeOf(argument.user_begin()->getResult(0))[*dim] == 1 &&
                 isSplitAlong(*NamedTensor::of(argument), *dim)))
      continue;
    std::map<int64_t, SmallVector<SliceOp, 1>> byStart;
    for (Operation *user : argument.getUsers())
      byStart[cast<SliceOp>(user).getStart()].push_back(cast<SliceOp>(user));
    ViewAttr view = NamedTensor::of(argument)->view();
    for (auto &[first, slices] : byStart) {
      SmallVector<int64_t> start(view.getStart());
      start[view.getDims()[*dim]] += first * view.getSteps()[*dim];
      NamedAttrList attributes(model.getArgAttrDict(argument.getArgNumber()));
      attributes.set(attr::view, ViewAttr::get(model.getContext(), view.getShape(), start,
                                               view.getDims(), view.getSteps()));
      parts.push_back({slices[0].getType(), attributes.getDictionary(model.getContext()), slices});
      positions.push_back(argument.getArgNumber());
    }
  }
  if (parts.empty())
    return success();

  auto fused = llvm::map_to_vector(positions, [&](unsigned at) { return model.getArgument(at); });
  if (failed(model.insertArguments(
          positions, llvm::map_to_vector(parts, [](const Part &part) { return part.type; }),
          llvm::map_to_vector(parts, [](const Part &part) { return part.attributes; }),
          llvm::map_to_vector(fused, [](BlockArgument argument) { return argument.getLoc(); }))))
    return failure();
  BitVector unused(model.getNumArguments());
  for (auto [index, part] : llvm::enumerate(parts)) {
    for (SliceOp slice : part.slices) {
      slice.replaceAllUsesWith(model.getArgument(positions[index] + index));
      slice.erase();
    }
    unused.set(fused[index].getArgNumber());
  }
  return model.eraseArguments(unused);
}

namespace {

struct SplitFused : ModelPass<impl::SplitFusedPassBase<SplitFused>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    // Loops within loops have stacks of stacks, and each round takes one dimension apart.
    for (unsigned before = 0; before != model.getNumArguments() && sliceStacks(model);) {
      before = model.getNumArguments();
      if (failed(splitParameters(model)))
        return failure();
    }
    hoistSlices(model);
    return splitParameters(model);
  }
};

} // namespace
} // namespace kerf
