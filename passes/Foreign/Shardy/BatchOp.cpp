// How an op of a manual region runs for all devices at once, as under JAX's vmap.

#include "Batch.h"
#include "DeviceGroups.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/Subscripts.h"

#include "llvm/ADT/TypeSwitch.h"

namespace kerf::foreign {
namespace {

class Batcher {
public:
  Batcher(Operation *op, Axes axes, BatchBuilder &builder, Batches &batches)
      : op(op), axes(std::move(axes)), builder(builder), batches(batches) {}

  Status run() {
    if (addLeadingDims() || widenFactors())
      return {};
    return repeatForEachDevice();
  }

private:
  Integers shifted(ArrayRef<int64_t> dims, bool withLeading) const {
    Integers result;
    if (withLeading)
      llvm::append_range(result, llvm::seq(std::ssize(axes)));
    for (int64_t dim : dims)
      result.push_back(dim + std::ssize(axes));
    return result;
  }

  /// With `mayLack`, an operand gets no letter for an axis along which it is the same.
  template <typename Op>
  bool addLetters(Op lettered, bool mayLack) {
    Subscripts spec = Subscripts::parse(lettered.getSpec());
    std::string letters;
    for (size_t place : llvm::seq(axes.size())) {
      const std::optional<char> letter = spec.unusedLetter();
      if (!letter)
        return false;
      spec.result().insert(place, 1, *letter);
      letters += *letter;
    }
    for (OpOperand &operand : op->getOpOperands()) {
      const Batch own = batches.of(operand.get());
      const Axes wanted = mayLack ? own.axes : axes;
      for (Axis axis : llvm::reverse(wanted))
        spec.tensors[operand.getOperandNumber()].insert(
            0, 1, letters[llvm::find(axes, axis) - axes.begin()]);
      operand.set(builder.arrange(own, wanted).value);
    }
    lettered.setSpec(spec.str());
    return true;
  }

  /// For the ops that can have any number of dimensions which they leave alone.
  bool addLeadingDims() {
    const bool isDone =
        TypeSwitch<Operation *, bool>(op)
            .Case<ElementwiseOp, ReshapeOp, CheckIndexOp, DetachOp, FenceOp>(
                [&](auto) { return arrangeOperands(); })
            .Case<SliceOp, ConcatOp, ScanOp>([&](auto own) {
              own.setDim(own.getDim() + std::ssize(axes));
              return arrangeOperands();
            })
            .Case<ReduceOp, SoftmaxOp, NormOp, BroadcastOp>([&](auto own) {
              own.setDims(shifted(own.getDims(), isa<BroadcastOp>(op)));
              return arrangeOperands();
            })
            .Case([&](TransposeOp own) {
              own.setOrder(shifted(own.getOrder(), true));
              return arrangeOperands();
            })
            .Case<EinsumOp, GatherOp>([&](auto own) { return addLetters(own, true); })
            .Case([&](ScatterAddOp own) { return addLetters(own, false); })
            .Default(false);
    if (!isDone)
      return false;
    for (Value result : op->getResults()) {
      Integers shape = llvm::map_to_vector<4>(axes, [](Axis axis) { return axis.size; });
      llvm::append_range(shape, shapeOf(result));
      result.setType(typeOf(result).clone(shape));
      batches.record({result, axes});
    }
    return true;
  }

  bool arrangeOperands() {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(builder.arrange(batches.of(operand.get()), axes).value);
    return true;
  }

  /// The rule as it is on one device.
  std::optional<ShardingRule> localRule() {
    const SmallVector<Value> operands = op->getOperands();
    Block standIns;
    for (OpOperand &operand : op->getOpOperands())
      operand.set(standIns.addArgument(
          typeOf(operand.get()).clone(batches.of(operand.get()).localShape()), op->getLoc()));
    std::optional<ShardingRule> rule = getShardingRule(op);
    op->setOperands(operands);
    return rule;
  }

  /// Lays the devices' tensors end to end along a factor whose pieces are computed apart, such as a
  /// convolution's batch or its groups.
  bool widenFactors() {
    const std::optional<ShardingRule> rule = localRule();
    if (!rule || rule->numOperands != op->getNumOperands())
      return false;
    const auto tensors = llvm::seq<unsigned>(rule->tensors.size());
    SmallVector<Axes> axesOf(rule->factors.size());
    for (Axis axis : axes) {
      auto differs = [&](unsigned tensor) {
        return tensor >= rule->numOperands ||
               overlaps(batches.of(op->getOperand(tensor)).axes, axis);
      };
      std::optional<std::pair<int64_t, unsigned>> best;
      for (auto [index, factor] : llvm::enumerate(rule->factors)) {
        auto has = [&](unsigned tensor) { return rule->dimOf(tensor, index).has_value(); };
        const std::pair<int64_t, unsigned> own(llvm::count_if(tensors, has), index);
        if (factor.kind == FactorKind::Parallel && !factor.atomic && !factor.even &&
            llvm::all_of(tensors, [&](unsigned tensor) { return !differs(tensor) || has(tensor); }))
          best = std::min(best.value_or(own), own);
      }
      if (!best)
        return false;
      axesOf[best->second].push_back(axis);
    }

    auto dimsOf = [&](unsigned tensor) {
      return llvm::map_to_vector(rule->tensors[tensor],
                                 [&](unsigned factor) { return axesOf[factor]; });
    };
    for (OpOperand &operand : op->getOpOperands())
      operand.set(
          builder.collect(batches.of(operand.get()), dimsOf(operand.getOperandNumber())).value);
    builder.ops.setInsertionPointAfter(op);
    for (OpResult result : op->getResults()) {
      const auto dims = dimsOf(rule->numOperands + result.getResultNumber());
      const auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      Integers shape(shapeOf(result));
      for (auto [size, own] : llvm::zip_equal(shape, dims))
        size *= numPieces(own);
      result.setType(typeOf(result).clone(shape));
      const Batch dealt = builder.deal({result, {}}, dims);
      batches.record(dealt);
      for (OpOperand *use : uses)
        use->set(dealt.value);
    }
    return true;
  }

  /// This is right for any op, but every rank then does the work of all.
  Status repeatForEachDevice() {
    constexpr int64_t maxCopies = 1024;
    if (numPieces(axes) > maxCopies)
      return Error{"'" + op->getName().getStringRef().str() +
                       "' has no dimension along which the devices of a manual region can run it "
                       "side by side, and there are more than " +
                       std::to_string(maxCopies),
                   "move the op out of the region"};
    TensorBuilder &b = builder.b;
    SmallVector<SmallVector<Value>> results(op->getNumResults());
    for (int64_t member : llvm::seq(numPieces(axes))) {
      const int64_t position = positionOf(builder.mesh, axes, member);
      const auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        const Batch all = batches.of(operand);
        for (auto [dim, axis] : llvm::enumerate(all.axes))
          operand = b.slice(operand, int64_t(dim), builder.mesh.coordinate(axis, position), 1);
        return b.reshape(operand, all.localShape());
      });
      Operation *copy = builder.ops.clone(*op);
      copy->setOperands(operands);
      for (auto [parts, result] : llvm::zip_equal(results, copy->getResults()))
        parts.push_back(b.reshape(result, {1, typeOf(result).getNumElements()}));
    }
    for (auto [parts, result] : llvm::zip_equal(results, op->getResults())) {
      Integers shape = llvm::map_to_vector<4>(axes, [](Axis axis) { return axis.size; });
      llvm::append_range(shape, shapeOf(result));
      Value stacked = ReshapeOp::create(builder.ops, b.location, typeOf(result).clone(shape),
                                        concatInGroups(b, parts, 0));
      KERF_TRY(batches.replace(result, builder.pin({stacked, axes}, {})));
    }
    op->erase();
    return {};
  }

  Operation *op;
  const Axes axes;
  BatchBuilder &builder;
  Batches &batches;
};

} // namespace

Status batchOp(Operation *op, BatchBuilder &builder, Batches &batches) {
  auto differs = [&](Value value) { return !batches.of(value).axes.empty(); };
  if (op->walk([&](Operation *inner) {
          return inner != op && llvm::any_of(inner->getOperands(), differs)
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        }).wasInterrupted())
    return Error{"the body of '" + op->getName().getStringRef().str() +
                     "' reads a value that differs between the devices of a manual region",
                 "pass that value as an operand"};
  Axes axes;
  for (Value operand : op->getOperands())
    axes = unionOf(axes, batches.of(operand).axes);
  if (axes.empty())
    return {};
  if (!llvm::all_of(llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()), [](Type type) {
        auto tensor = dyn_cast<RankedTensorType>(type);
        return tensor && tensor.hasStaticShape();
      }))
    return Error{"in a manual region, '" + op->getName().getStringRef().str() +
                 "' must take and give tensors of fixed sizes"};
  return Batcher(op, std::move(axes), builder, batches).run();
}

} // namespace kerf::foreign
