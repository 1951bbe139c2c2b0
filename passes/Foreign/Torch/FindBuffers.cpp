// A resource does not say whether it was a parameter or a buffer, so this goes by how it is used.
// Afterwards each is a buffer, or surely a weight, or else a weight that training warns of.

#include "ForeignPasses.h"
#include "ModelPass.h"
#include "Torch/Resources.h"

#include "kerf/Dialect/TrainingNotes.h"

namespace kerf {
#define GEN_PASS_DEF_FINDBUFFERSPASS
#include "kerf/Passes/ForeignPasses.h.inc"

using enum Function;

static bool computes(Operation *op, std::initializer_list<Function> functions) {
  auto elementwise = dyn_cast_or_null<ElementwiseOp>(op);
  return elementwise && llvm::is_contained(functions, elementwise.getFunction());
}

static bool onlyMoves(Operation *op) {
  return isa_and_nonnull<BroadcastOp, ReshapeOp, SliceOp, TransposeOp>(op) ||
         (computes(op, {Cast}) && isa<FloatType>(elementTypeOf(op->getResult(0))));
}

static Operation *sourceOf(Value value) {
  while (onlyMoves(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value.getDefiningOp();
}

/// Whether all that reads `value` passes the test, apart from the ops that `passOn` what they read.
static bool allUses(Value value, function_ref<bool(OpOperand &)> test,
                    function_ref<bool(Operation *)> passOn = onlyMoves) {
  llvm::SetVector<Value> values(llvm::from_range, ValueRange(value));
  for (size_t at = 0; at < values.size(); ++at)
    for (OpOperand &use : Value(values[at]).getUses()) {
      if (passOn(use.getOwner()))
        values.insert(use.getOwner()->getResult(0));
      else if (!test(use))
        return false;
    }
  return true;
}

static Value otherOperand(OpOperand &use) {
  return use.getOwner()->getOperand(use.getOperandNumber() == 0 ? 1 : 0);
}

static WeightUse weightUseOf(Operation *op) {
  auto ruled = dyn_cast_or_null<ShardingOpInterface>(op);
  return ruled ? ruled.getShardingRule().weightUse : WeightUse::None;
}

static bool isVector(Value value) {
  return llvm::count_if(shapeOf(value), [](int64_t size) { return size > 1; }) <= 1;
}

namespace {

class Uses {
public:
  explicit Uses(func::FuncOp model) {
    for (BlockArgument argument : model.getArguments()) {
      if (NamedTensor::of(argument)->isInput())
        varying.insert(argument);
      if (isa<FloatType>(elementTypeOf(argument)))
        fromFloats.insert(argument);
      if (NamedTensor::of(argument)->isParameter() && isVariance(argument))
        fromVariance.insert(argument);
    }
    for (Operation &op : model.front()) {
      auto reads = [&](const DenseSet<Value> &set) {
        return llvm::any_of(op.getOperands(), [&](Value value) { return set.contains(value); });
      };
      if (reads(varying))
        varying.insert_range(op.getResults());
      else if (reads(fromVariance))
        fromVariance.insert_range(op.getResults());
      if (reads(fromFloats))
        fromFloats.insert_range(op.getResults());
    }
  }

  bool isBuffer(Value value) const {
    return fromVariance.contains(value) || isMean(value) || isFrequency(value) || isMask(value);
  }

  bool isSurelyWeight(Value value) const {
    return allUses(value, [&](OpOperand &use) {
      Operation *op = use.getOwner();
      if (op->getNumOperands() != 2 || !varying.contains(otherOperand(use)))
        return false;
      Operation *other = sourceOf(otherOperand(use));
      if (computes(op, {Add}))
        return isVector(value) && (weightUseOf(other) == WeightUse::Product || hasGain(other));
      return computes(op, {Mul}) ? isVector(value) && normalizes(other)
                                 : weightUseOf(op) != WeightUse::None;
    });
  }

private:
  /// Batch norm's `sqrt(value + eps)`.
  static bool isVariance(Value value) {
    return isVector(value) && allUses(value, [](OpOperand &use) {
             return computes(use.getOwner(), {Add}) &&
                    isa_and_nonnull<SplatOp>(sourceOf(otherOperand(use))) &&
                    allUses(use.getOwner()->getResult(0),
                            [](OpOperand &sum) { return computes(sum.getOwner(), {Sqrt, Rsqrt}); });
           });
  }

  /// Batch norm's `(x - value) * scale`.
  bool isMean(Value value) const {
    return isVector(value) && allUses(value, [&](OpOperand &use) {
             return computes(use.getOwner(), {Sub}) && use.getOperandNumber() == 1 &&
                    allUses(use.getOwner()->getResult(0), [&](OpOperand &centred) {
                      return computes(centred.getOwner(), {Mul, Div}) &&
                             fromVariance.contains(otherOperand(centred));
                    });
           });
  }

  /// A rotary embedding's `cos(value * positions)`.
  bool isFrequency(Value value) const {
    auto makesAngles = [&](Operation *op) {
      return onlyMoves(op) || isa<ConcatOp>(op) ||
             ((isa<EinsumOp>(op) || computes(op, {Mul})) &&
              fromFloats.contains(op->getOperand(0)) != fromFloats.contains(op->getOperand(1)));
    };
    auto isWave = [](OpOperand &use) { return computes(use.getOwner(), {Sin, Cos}); };
    return isVector(value) && allUses(value, isWave, makesAngles);
  }

  /// No gradient reaches it.
  static bool isMask(Value value) {
    return allUses(value, [](OpOperand &use) {
      return isa<ElementwiseOp>(use.getOwner()) &&
             !isa<FloatType>(elementTypeOf(use.getOwner()->getResult(0)));
    });
  }

  static bool normalizes(Operation *op) {
    return computes(op, {Mul, Div}) && llvm::any_of(op->getOperands(), [](Value factor) {
             Operation *scale = sourceOf(factor);
             return computes(computes(scale, {Div}) ? sourceOf(scale->getOperand(1)) : scale,
                             {Sqrt, Rsqrt});
           });
  }

  static bool hasGain(Operation *op) {
    return computes(op, {Mul}) &&
           llvm::any_of(op->getOperands(), [](Value value) { return normalizes(sourceOf(value)); });
  }

  DenseSet<Value> varying, fromFloats, fromVariance;
};

struct FindBuffers : impl::FindBuffersPassBase<FindBuffers> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto noted = dyn_cast_or_null<ArrayAttr>(findTrainingNote(module, note::mayBeBuffers));
    auto model = module.lookupSymbol<func::FuncOp>("main");
    // JAX's weights are those that the user has named, so they only get a warning.
    const bool isJax = module->hasAttr("mhlo.num_partitions") && !noted;
    if (!model || !(isJax || (noted && module->hasAttr(foreign::resourcesAttr))) ||
        !llvm::all_of(model.getArgumentTypes(), llvm::IsaPred<RankedTensorType>))
      return;
    const DenseSet<Attribute> names(llvm::from_range,
                                    noted ? noted.getValue() : ArrayRef<Attribute>());
    const Uses uses(model);
    SignatureEditor editor(model);
    SmallVector<Attribute> doubtful;
    for (const NamedTensor tensor : NamedTensor::all(model)) {
      if (isJax && tensor.isWeight() && !tensor.value().use_empty() &&
          uses.isBuffer(tensor.value()))
        doubtful.push_back(tensor.get(attr::param));
      if (!tensor.isWeight() || !names.contains(tensor.get(attr::param)))
        continue;
      if (uses.isBuffer(tensor.value()))
        editor.set(tensor.position(), attr::buffer, UnitAttr::get(&getContext()));
      else if (!uses.isSurelyWeight(tensor.value()))
        doubtful.push_back(tensor.get(attr::param));
    }
    setTrainingNote(module, note::mayBeBuffers,
                    doubtful.empty() ? nullptr : ArrayAttr::get(&getContext(), doubtful));
  }
};

} // namespace
} // namespace kerf
