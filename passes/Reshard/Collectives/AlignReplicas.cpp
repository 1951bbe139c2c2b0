// Afterwards all replicas of a training step's results have the same bits, also if each group of
// ranks adds in an order of its own, as NCCL's communicators may. Replicas of a weight that got
// different gradients would drift apart for good.
//
//   %g = dist.all_reduce %p over [dp]            one group for each coordinate of tp
//   %h = dist.all_reduce %g over [tp] by max     if %g is replicated over tp
//
// A maximum is exact in any order, and is one of the sums. The members of one group all get the
// same bits, and two terms have only one sum, so many meshes need nothing. Activations are left to
// differ: that is rounding, and only lasts if it reaches a result.

#include "ModelPass.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Formatting.h"

#include <bitset>

namespace kerf {
#define GEN_PASS_DEF_ALIGNREPLICASPASS
#include "kerf/Passes/Passes.h.inc"

/// The parts of the mesh axis `whole` that `taken` leaves, major first.
static Axes partsLeftBy(ArrayRef<Axis> taken, Axis whole) {
  auto own = llvm::filter_to_vector(taken, [&](Axis axis) { return axis.index == whole.index; });
  llvm::sort(own, [](Axis a, Axis b) { return a.stride < b.stride; });
  own.push_back({whole.index, 1, whole.size});
  Axes left;
  int64_t stride = 1;
  for (Axis axis : own) {
    if (axis.stride / stride > 1)
      left.insert(left.begin(), {whole.index, axis.stride / stride, stride});
    stride = axis.stride * axis.size;
  }
  return left;
}

namespace {

/// With fewer terms, every order gives the same sum.
constexpr int64_t leastOrderedTerms = 3;
/// The buckets of the model's blocks count from 0.
constexpr int64_t gradientBucket = -1;

/// By their index in the mesh.
using AxisSet = std::bitset<Mesh::maxAxes>;

class Aligner {
public:
  Aligner(func::FuncOp model, DenseMap<Value, int64_t> stages)
      : model(model), layouts(model), builder(model.getContext()), stages(std::move(stages)) {
    for (NamedTensor tensor : NamedTensor::all(model)) {
      // The scalars are the loss and the norm. Statistics only describe, and may differ.
      if (!tensor.isOutput() ||
          !(tensor.get(attr::gradient) || tensor.get(attr::update) || rankOf(tensor.value()) == 0))
        continue;
      // A buffer's next value is aligned where it is set aside, since only a kernel may write it.
      ElementwiseOp write =
          tensor.get(attr::update) ? definedBy(tensor.value(), Function::Select) : nullptr;
      results.try_emplace(write ? write.getInputs()[1] : tensor.value(), tensor);
      if (std::optional<int64_t> stage = stageOf(tensor))
        this->stages[tensor.value()] = *stage;
    }
  }

  void run() {
    for (Operation &op : llvm::make_early_inc_range(model.front().without_terminator())) {
      const AxisSet suspect = suspectsOf(&op);
      if (suspect.none())
        continue;
      builder.setInsertionPointAfter(&op);
      for (Value value : op.getResults()) {
        const SmallVector<Axes> replicas = replicasOf(value, suspect);
        if (auto result = results.find(value); result != results.end())
          align(value, replicas, result->second);
        else
          for (const Axes &parts : replicas)
            differing[value].set(parts.front().index);
      }
    }
  }

private:
  /// The axes along which replicas of the op's results, if it has any there, may differ.
  AxisSet suspectsOf(Operation *op) const {
    AxisSet inherited;
    for (Value operand : op->getOperands())
      inherited |= differing.lookup(operand);
    // A permute moves pieces from one axis to another, and their differences with them.
    if (isa<dist::PermuteOp, dist::RouteOp>(op) && inherited.any())
      return ~AxisSet();
    const Axes group = groupThatAdds(op);
    auto stageSum = dyn_cast<dist::SumStagesOp>(op);
    if (numPieces(group) < leastOrderedTerms ||
        (stageSum && std::ssize(stageSum.getTerms()) < leastOrderedTerms))
      return inherited;
    for (unsigned index : llvm::seq(layouts.mesh().numAxes()))
      inherited[index] = !partsLeftBy(group, layouts.mesh().axis(index)).empty();
    return inherited;
  }

  /// Empty unless `op` adds floats over ranks.
  Axes groupThatAdds(Operation *op) const {
    if (isa<dist::SumStagesOp>(op) && layouts.stageAxis())
      return {*layouts.stageAxis()};
    return TypeSwitch<Operation *, Axes>(op)
        .Case<dist::AllReduceOp, dist::ReduceScatterOp>([&](auto sum) {
          const bool rounds = sum.getReduction() == Reduction::Sum &&
                              isa<FloatType>(elementTypeOf(sum)) &&
                              !isOver(sum, layouts.timeAxis(), layouts);
          return rounds ? layouts.fromAttr(sum.getAxes()) : Axes();
        })
        .Default(Axes());
  }

  /// For each axis of `among` that has replicas of `value`, the parts that tell them apart.
  SmallVector<Axes> replicasOf(Value value, AxisSet among) const {
    const Layout layout = layouts.get(value);
    Axes taken = layout.pending;
    for (const Axes &dim : layout.dims)
      taken.append(dim);
    if (std::optional<Axis> time = layouts.timeAxis())
      taken.push_back(*time);
    if (std::optional<Axis> stage = layouts.stageAxis(); stage && stages.contains(value))
      taken.push_back(*stage);
    SmallVector<Axes> replicas;
    for (unsigned index : llvm::seq(layouts.mesh().numAxes()))
      if (Axes parts = partsLeftBy(taken, layouts.mesh().axis(index));
          among[index] && !parts.empty())
        replicas.push_back(std::move(parts));
    return replicas;
  }

  /// One axis at a time, since those groups mostly exist, and each new one costs a communicator.
  void align(Value value, ArrayRef<Axes> replicas, NamedTensor result) {
    const std::string what = result.get(attr::gradient) ? "some gradients"
                             : result.get(attr::update) ? "some updates"
                                                        : quote(result.name());
    const StringAttr why = builder.getStringAttr("different groups added up the replicas of " +
                                                 what + ", which must have the same bits");
    const Location location = locationIn(builder.getContext(), StepPhase::Optimizer);
    for (const Axes &parts : replicas) {
      auto largest = dist::AllReduceOp::create(builder, location, value.getType(), value,
                                               layouts.toAttr(parts), Reduction::Max, why);
      layouts.set(largest, layouts.get(value));
      if (result.get(attr::gradient))
        largest->setDiscardableAttr(
            attr::bucket, builder.getArrayAttr({builder.getI64IntegerAttr(gradientBucket), why}));
      std::exchange(value, largest).replaceAllUsesExcept(largest, largest);
    }
  }

  func::FuncOp model;
  LayoutTable layouts;
  OpBuilder builder;
  DenseMap<Value, int64_t> stages; ///< A value that is on none has replicas along `pp` too.
  DenseMap<Value, NamedTensor> results;
  DenseMap<Value, AxisSet> differing;
};

struct AlignReplicas : ModelPass<impl::AlignReplicasPassBase<AlignReplicas>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
    if (failed(stages))
      return failure();
    Aligner(model, std::move(*stages)).run();
    return success();
  }
};

} // namespace
} // namespace kerf
