// Afterwards a training step also returns how many tokens chose each expert of each layer, over the
// whole batch. With a rate, it moves each router's bias by that much towards an even load:
//
//   bias[e] += rate * sign(mean load - load[e])
//
// A router's bias is a parameter with a number for each expert, which is added to the scores whose
// largest are chosen, and has no part in the shares. No gradient reaches it.

#include "BackwardSlice.h"
#include "ModelPass.h"
#include "Signature.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Passes/Optimizer.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace kerf {
#define GEN_PASS_DEF_BALANCEEXPERTSPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

/// The floats that `value` is computed from since the last matmul.
static SetVector<Value> sourcesOf(Value value) {
  SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *op = sources[next].getDefiningOp(); op && kindOf(op) != OpKind::Matmul)
      for (Value operand : op->getOperands())
        if (isa<FloatType>(elementTypeOf(operand)))
          sources.insert(operand);
  return sources;
}

/// The value whose numbers `value` has, in the same order.
static Value originOf(Value value) {
  for (Operation *op; (op = value.getDefiningOp()) && op->getNumOperands() == 1;
       value = op->getOperand(0))
    if (kindOf(op) != OpKind::Broadcast && !definedBy(value, Cast) && !isBarrier(op) &&
        !isa<ReshapeOp, DetachOp, CheckIndexOp, dist::BucketOp>(op))
      break;
  return value;
}

static int64_t countExperts(ExpertsOp op) { return shapeOf(op.getLayers()[0])[0]; }

/// The keys of which `chosen` names the largest, or null.
static Value findKeys(Value chosen, int64_t experts) {
  auto some = originOf(chosen).getDefiningOp<SliceOp>();
  auto sort = originOf(some ? some.getInput() : chosen).getDefiningOp<ArgsortOp>();
  if (!sort || shapeOf(sort.getKeys())[sort.getDim()] != experts)
    return {};
  const int64_t first = some ? some.getStart() : 0, count = shapeOf(chosen).back();
  return (sort.getDescending() ? first == 0 : first + count == experts) ? sort.getKeys() : Value();
}

/// Null if the router has none. Raising the bias must make its expert likelier, so the choices are
/// the largest of the sums, of which a mask may hide some.
static Value findRouterBias(ExpertsOp op) {
  Value keys = findKeys(op.getChosen(), countExperts(op));
  if (!keys)
    return {};
  Value sum = originOf(keys);
  while (ElementwiseOp mask = definedBy(sum, Select)) {
    const bool hidesIfTrue = splatValue(mask.getInputs()[1]).has_value();
    if (!hidesIfTrue && !splatValue(mask.getInputs()[2]))
      return {};
    sum = originOf(mask.getInputs()[hidesIfTrue ? 2 : 1]);
  }
  const SetVector<Value> shared = sourcesOf(op.getShares());
  for (Value term : definedBy(sum, Add) ? sum.getDefiningOp()->getOperands() : ValueRange()) {
    term = originOf(term);
    if (std::optional<NamedTensor> named = NamedTensor::of(term);
        named && named->isParameter() && !shared.contains(term) &&
        isa<FloatType>(elementTypeOf(term)) && typeOf(term).getNumElements() == countExperts(op))
      return term;
  }
  return {};
}

namespace {

class Balancer {
public:
  Balancer(func::FuncOp model, const DenseMap<Value, int64_t> &stages)
      : model(model), layouts(model), builder(model.getContext()),
        b(builder, locationIn(model.getContext(), StepPhase::Statistics)) {
    const DenseSet<Value> forward = findForwardValues(model, /*trains=*/true);
    for (ExpertsOp op : model.getOps<ExpertsOp>())
      if (forward.contains(op))
        ofStage[stages.lookup(op)].push_back(op);
  }

  Status run(double rate) {
    llvm::MapVector<Value, Value> loadOfBias;
    SmallVector<std::pair<std::string, Value>> outputs;
    llvm::StringMap<int> calls;
    for (const auto &[stage, ops] : ofStage) {
      auto counts = llvm::map_to_vector(ops, [&](ExpertsOp op) { return countChoices(op); });
      // A stage's layers share one collective.
      builder.setInsertionPoint(model.front().getTerminator());
      Value own = FenceOp::create(builder, b.location, concatInGroups(b, counts, 0));
      Value all = b.cast(own, builder.getF64Type());
      if (layouts.stageAxis())
        all = dist::SumStagesOp::create(
            builder, b.location, all.getType(), all, stage,
            builder.getStringAttr("the metrics show the experts' loads of all stages"));
      int64_t start = 0;
      for (ExpertsOp op : ops) {
        const StringRef path = scopeOf(op).path();
        const int call = ++calls[path];
        outputs.emplace_back(path.str() + (call > 1 ? "#" + std::to_string(call) : ""),
                             b.slice(all, 0, start, countExperts(op)));
        if (Value bias = findRouterBias(op)) {
          Value load = b.slice(own, 0, start, countExperts(op)), &sum = loadOfBias[bias];
          sum = sum ? b.apply(Add, {sum, load}) : load;
        }
        start += countExperts(op);
      }
    }
    KERF_TRY(checkBiases(loadOfBias, rate));
    // A checkpoint holds a bias even while it rests, since an earlier run may have moved it.
    for (auto [bias, load] : loadOfBias)
      model.setArgAttr(cast<BlockArgument>(bias).getArgNumber(), attr::initial,
                       builder.getStringAttr("zeros"));
    UpdateBuilder u(model);
    for (const auto &[name, load] : outputs)
      u.signature->addResult(load, {{attr::output, builder.getStringAttr(rt::loadPrefix + name)},
                                    {attr::layout, layouts.toAttr(Layout::replicated(1))}});
    for (auto [bias, load] : loadOfBias)
      if (rate > 0)
        update(u, *NamedTensor::of(bias), load, rate);
    return {};
  }

private:
  /// Right after the choices, so that they need not be kept.
  Value countChoices(ExpertsOp op) {
    builder.setInsertionPoint(op);
    SmallVector<int64_t> shape{countExperts(op)};
    llvm::append_range(shape, shapeOf(op.getChosen()));
    Value isChosen = b.apply(Eq, {b.unreduce(op.getChosen(), shape, 0), b.iota(shape, 0)});
    return b.reduce(Reduction::Sum, b.cast(isChosen, builder.getI32Type()),
                    llvm::to_vector(llvm::seq<int64_t>(1, std::ssize(shape))));
  }

  static Status checkBiases(const llvm::MapVector<Value, Value> &biases, double rate) {
    if (rate > 0 && biases.empty())
      return Error{
          "--router-bias-rate is given, but no router of the model adds a bias to choose "
          "its experts",
          "leave the option out; docs/experts.md lists the mixtures and the biases that kerf "
          "finds"};
    for (Value bias : llvm::make_first_range(biases)) {
      const NamedTensor tensor = *NamedTensor::of(bias);
      if (rate > 0 && byteWidth(elementTypeOf(bias)) < 4)
        return Error{"the router's bias " + quote(tensor.name()) +
                         " has 16 bits, in which its updates would be lost",
                     "keep it in float32 when you export the model"};
      if (rate > 0 && tensor.get(attr::copy))
        return Error{"the routers of several stages share the bias " + quote(tensor.name()),
                     "choose --split-points that keep them on one stage"};
    }
    return {};
  }

  void update(UpdateBuilder &u, NamedTensor bias, Value load, double rate) {
    load = b.cast(load, builder.getI64Type());
    Value total = b.broadcast(b.reduce(Reduction::Sum, load, 0), shapeOf(load), {});
    Value lack = b.apply(Sub, {total, b.apply(Mul, load, double(shapeOf(load)[0]))});
    Value sign = b.cast(b.apply(Min, b.apply(Max, lack, -1), 1), elementTypeOf(bias.value()));
    Value step = b.reshape(b.apply(Mul, sign, rate), shapeOf(bias.value()));
    u.replace(bias, bias.value(), b.apply(Add, {bias.value(), step}));
  }

  func::FuncOp model;
  LayoutTable layouts;
  OpBuilder builder;
  TensorBuilder b;
  std::map<int64_t, SmallVector<ExpertsOp>> ofStage;
};

struct BalanceExperts : ModelPass<impl::BalanceExpertsPassBase<BalanceExperts>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    if (biasRate == 0 && model.getOps<ExpertsOp>().empty())
      return success();
    FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
    if (failed(stages))
      return failure();
    if (Status status = Balancer(model, *stages).run(biasRate); !status.ok())
      return emitError(UnknownLoc::get(&getContext()), status.error());
    return success();
  }
};

} // namespace
} // namespace kerf
