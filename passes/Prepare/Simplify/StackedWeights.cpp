#include "StackedWeights.h"

#include "Weights.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/Dist.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
namespace {

/// A slice of one index of a value that is a parameter, but for a few ops on the way.
struct LayerRead {
  SliceOp slice;
  BlockArgument stack;
  int64_t dim, index;
  /// The ops on the way, from the slice up, each with the dimension of its result that is `dim`.
  SmallVector<std::pair<Operation *, int64_t>> way;
};

} // namespace

/// The one operand that is no splat.
static OpOperand *findSource(Operation *op) {
  return llvm::find_singleton<OpOperand>(op->getOpOperands(), [](OpOperand &operand, bool) {
    return operand.get().getDefiningOp<SplatOp>() ? nullptr : &operand;
  });
}

static std::optional<LayerRead> traceToStack(SliceOp slice) {
  constexpr size_t maxOps = 16;
  LayerRead read{slice, nullptr, slice.getDim(), slice.getStart(), {}};
  Value value = slice.getInput();
  if (shapeOf(slice)[read.dim] != 1 || shapeOf(value)[read.dim] == 1)
    return std::nullopt;
  while (Operation *op = value.getDefiningOp()) {
    if (auto wider = dyn_cast<SliceOp>(op); wider && wider.getDim() == read.dim) {
      read.index = wider.getStart() + read.index * wider.getStep();
      value = wider.getInput();
      continue;
    }
    OpOperand *source = findSource(op);
    const std::optional<ShardingRule> rule = source ? getShardingRule(op) : std::nullopt;
    if (!rule || op->getNumResults() != 1 || read.way.size() == maxOps || isa<DropoutOp>(op))
      return std::nullopt;
    const unsigned factor = rule->tensors.back()[read.dim];
    const std::optional<unsigned> inner = rule->dimOf(source->getOperandNumber(), factor);
    if (const Factor &traits = rule->factors[factor];
        !inner || traits.kind != FactorKind::Parallel || traits.atomic || traits.even)
      return std::nullopt;
    read.way.emplace_back(op, std::exchange(read.dim, *inner));
    value = source->get();
  }
  read.stack = cast<BlockArgument>(value);
  return NamedTensor::of(value)->isParameter() ? std::optional(read) : std::nullopt;
}

/// Repeats the ops on the way for one layer.
static Value followWay(const LayerRead &read, Value layer) {
  OpBuilder builder(read.slice);
  auto narrow = [&](Operation *op, int64_t dim) {
    SmallVector<int64_t> shape(shapeOf(op->getResult(0)));
    shape[dim] = 1;
    Operation *copy = builder.clone(*op);
    copy->getResult(0).setType(typeOf(op->getResult(0)).clone(shape));
    return copy;
  };
  for (auto [op, dim] : llvm::reverse(read.way)) {
    const ShardingRule rule = *getShardingRule(op);
    SmallVector<Value> operands;
    for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
      const std::optional<unsigned> inner = rule.dimOf(index, rule.tensors.back()[dim]);
      auto splat = operand.getDefiningOp<SplatOp>();
      operands.push_back(!splat ? layer : inner ? narrow(splat, *inner)->getResult(0) : operand);
    }
    Operation *copy = narrow(op, dim);
    copy->setOperands(operands);
    layer = copy->getResult(0);
  }
  return layer;
}

bool isSplitAlong(NamedTensor parameter, int64_t dim) {
  auto layout = cast_or_null<dist::LayoutAttr>(parameter.get(attr::layout));
  return layout && !layout.getDims()[dim].getAxes().empty();
}

/// Has the ops that read `stack` whole, such as an update, read `layers`.
static void joinForOthers(BlockArgument stack, int64_t dim, ArrayRef<Value> layers) {
  const DenseSet<Value> own(llvm::from_range, layers);
  SmallVector<OpOperand *> others;
  for (OpOperand &use : stack.getUses())
    if (Operation *user = use.getOwner(); !isa<SliceOp>(user) || !own.contains(user->getResult(0)))
      others.push_back(&use);
  // Each has its own, which its kernel can read in place.
  for (OpOperand *use : others) {
    OpBuilder builder(use->getOwner());
    TensorBuilder b(builder, use->getOwner()->getLoc());
    use->set(concatInGroups(b, llvm::to_vector(layers), dim));
  }
}

bool sliceStacks(func::FuncOp model) {
  std::map<std::pair<unsigned, int64_t>, SmallVector<LayerRead>> candidates;
  for (SliceOp slice : model.getOps<SliceOp>())
    if (std::optional<LayerRead> read = traceToStack(slice))
      candidates[{read->stack.getArgNumber(), read->dim}].push_back(std::move(*read));

  llvm::MapVector<BlockArgument, std::pair<int64_t, SmallVector<Value>>> stacks;
  DenseSet<Operation *> divided;
  OpBuilder start = OpBuilder::atBlockBegin(&model.front());
  for (const auto &[key, reads] : candidates) {
    const BlockArgument stack = reads.front().stack;
    const int64_t dim = key.second;
    DenseSet<int64_t> indices;
    for (const LayerRead &read : reads)
      indices.insert(read.index);
    if (stacks.contains(stack) || indices.size() != shapeOf(stack)[dim] ||
        isSplitAlong(*NamedTensor::of(stack), dim))
      continue;
    SmallVector<Value> layers;
    for (int64_t index : llvm::seq(shapeOf(stack)[dim]))
      layers.push_back(TensorBuilder(start, model.getLoc()).slice(stack, dim, index, 1));
    for (const LayerRead &read : reads) {
      read.slice->replaceAllUsesWith(ValueRange(followWay(read, layers[read.index])));
      for (Operation *op = read.slice; op && divided.insert(op).second;)
        op = findSource(op)->get().getDefiningOp();
    }
    stacks[stack] = {dim, layers};
  }
  if (stacks.empty())
    return false;
  // Each layer has a copy of a constraint that was on the whole. The layers stay, even if unused.
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(model.front())))
    if (divided.contains(&op) && op.use_empty())
      op.erase();
  for (const auto &[stack, sliced] : stacks)
    joinForOthers(stack, sliced.first, sliced.second);
  return true;
}

std::vector<std::optional<int64_t>> findStackedLayers(const WeightReads &model) {
  std::vector<std::optional<int64_t>> layerOf;
  struct Progress {
    int64_t depth = 0, layers = 0;
    bool isSequence = true;
  };
  llvm::StringMap<Progress> stacks;
  DenseSet<Value> seen;
  for (const WeightRead &read : model.reads) {
    const ViewAttr view = NamedTensor::of(read.weight)->view();
    const SmallVector<int64_t> dims = findStackDims(view);
    std::optional<int64_t> &layer = layerOf.emplace_back();
    for (int64_t dim : dims)
      layer = layer.value_or(0) * view.getShape()[dim] + view.getStart()[dim];
    if (!layer || !seen.insert(read.weight).second)
      continue;
    // The parts of a fused weight are one layer, which only its first part begins.
    if (llvm::any_of(llvm::enumerate(view.getStart()), [&](auto start) {
          return start.value() > 0 && !llvm::is_contained(dims, start.index());
        }))
      continue;
    Progress &stack = stacks[read.name];
    stack.isSequence &= std::exchange(stack.depth, read.depth) < read.depth;
    ++stack.layers;
  }
  for (auto [layer, read] : llvm::zip_equal(layerOf, model.reads))
    if (const Progress stack = stacks.lookup(read.name); !stack.isSequence || stack.layers < 2)
      layer.reset();
  return layerOf;
}

} // namespace kerf
