// Afterwards the function also returns "(count) of B NAME" for each scalar result that is a mean
// over its B examples. The result times its count is then a sum with one term for each example, so
// the host can put the figure of a whole file together from batches of any make-up.
//
//   loss = sum(losses) / sum(isCounted)   =>   count = sum(isCounted)
//   loss = sum(losses) / 8                =>   count = 1
//
// A result that mixes its examples, or adds means that have different counts, gets none.

#include "ModelPass.h"
#include "Signature.h"

#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Runtime/Program.h"

namespace kerf {
#define GEN_PASS_DEF_COUNTEXAMPLESPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

namespace {

/// How a value depends on the batch. One that does not has none.
struct Dependence {
  enum Kind { Each, Sum, Mixed } kind = Mixed;
  SmallVector<unsigned, 1> dims = {}; ///< Of `Each`: those that count the examples.
  Value count = {}, divisor = {}; ///< Of `Sum`: what it is a mean over, and has been divided by.
  /// Of a sum that a constant has been added to, or that has a lower bound. It is null unless that
  /// only keeps a count from being zero, and is then that count.
  std::optional<Value> beforeConstant = {};
};

/// Whatever is computed from a batch of one example is that example's term.
Dependence::Kind kindOfOne(Value value) {
  return typeOf(value).getNumElements() == 1 ? Dependence::Sum : Dependence::Each;
}

class Analysis {
public:
  explicit Analysis(func::FuncOp model) {
    // The batch is the first dimension of the input that has most dimensions.
    std::pair<size_t, int64_t> largest{0, 1};
    for (NamedTensor tensor : NamedTensor::all(model))
      if (const ArrayRef<int64_t> shape = tensor.view().getShape();
          tensor.isInput() && !shape.empty())
        largest = std::max(largest, {shape.size(), shape[0]});
    rows = largest.second;
    for (NamedTensor tensor : NamedTensor::all(model)) {
      const ArrayRef<int64_t> shape = tensor.view().getShape();
      if (tensor.isWeight())
        trained.insert(tensor.value());
      if (!tensor.isInput() || shape.empty() || shape[0] != rows)
        continue;
      Dependence &own =
          known[tensor.value()] = {rows == 1 ? kindOfOne(tensor.value()) : Dependence::Each};
      for (auto [dim, source] : llvm::enumerate(tensor.view().getDims()))
        if (source == 0 && shapeOf(tensor.value())[dim] > 1)
          own.dims.push_back(dim);
    }

    for (Operation &op : model.front().without_terminator())
      visit(&op);
  }

  Dependence of(Value value) const { return known.lookup(value); }

  int64_t rows;

private:
  void visit(Operation *op) {
    if (llvm::any_of(op->getOperands(), [&](Value operand) { return trained.contains(operand); }))
      trained.insert_range(op->getResults());
    SmallVector<OpOperand *> varying;
    for (OpOperand &operand : op->getOpOperands())
      if (known.contains(operand.get()))
        varying.push_back(&operand);
    if (varying.empty())
      return;
    const std::optional<ShardingRule> rule = getShardingRule(op);
    auto allAre = [&](Dependence::Kind kind) {
      return llvm::all_of(varying, [&](OpOperand *use) { return of(use->get()).kind == kind; });
    };
    for (OpResult result : op->getResults()) {
      Dependence own;
      if (rule && allAre(Dependence::Each))
        own = ofExamples(*rule, varying, rule->numOperands + result.getResultNumber());
      else if (rule && allAre(Dependence::Sum))
        own = ofSums(op, *rule, varying);
      if (rows == 1 && own.kind != Dependence::Sum)
        own = {kindOfOne(result)};
      known[result] = own;
    }
  }

  Dependence ofExamples(const ShardingRule &rule, ArrayRef<OpOperand *> varying,
                        unsigned result) const {
    std::optional<SmallVector<unsigned>> shared;
    for (OpOperand *use : varying) {
      auto factors = llvm::map_to_vector(of(use->get()).dims, [&](unsigned dim) {
        return rule.tensors[use->getOperandNumber()][dim];
      });
      if (factors != shared.value_or(factors))
        return {};
      shared = factors;
    }
    Dependence own{Dependence::Each};
    for (unsigned factor : *shared) {
      const std::optional<unsigned> dim = rule.dimOf(result, factor);
      if (rule.factors[factor].slides ||
          rule.factors[factor].kind != (dim ? FactorKind::Parallel : FactorKind::Sum))
        return {};
      if (dim)
        own.dims.push_back(*dim);
    }
    if (own.dims.size() == shared->size())
      return own;
    return {own.dims.empty() ? Dependence::Sum : Dependence::Mixed};
  }

  Dependence ofSums(Operation *op, const ShardingRule &rule, ArrayRef<OpOperand *> varying) const {
    Dependence first = of(varying[0]->get());
    auto is = [&](Function function) { return definedBy(op->getResult(0), function) != nullptr; };
    if (is(Div) && varying.back()->getOperandNumber() == 1) {
      Value divisor = op->getOperand(1), count = of(divisor).beforeConstant.value_or(divisor);
      const bool isMean = varying.size() == 2 && !first.count && !first.beforeConstant && count &&
                          !of(divisor).count && !trained.contains(divisor) &&
                          typeOf(divisor).getNumElements() == 1;
      return isMean ? Dependence{Dependence::Sum, {}, count, divisor} : Dependence();
    }
    if (is(Cast) || isa<FenceOp, DetachOp, ReshapeOp>(op))
      return first;
    if (llvm::any_of(varying, [&](OpOperand *use) {
          const Dependence own = of(use->get());
          return own.divisor != first.divisor || own.beforeConstant.value_or(Value());
        }))
      return {};
    Dependence own = first;
    for (OpOperand *use : varying)
      if (of(use->get()).beforeConstant)
        own.beforeConstant = Value();
    if (varying.size() == 1 && (is(Max) || is(Add) || is(Sub))) {
      const double constant =
          splatValue(op->getOperand(1 - varying[0]->getOperandNumber())).value_or(NAN);
      const bool guards = !is(Sub) && !first.count && !first.beforeConstant && constant >= 0 &&
                          constant <= (is(Max) ? 1 : 1e-3);
      if (!guards && (is(Max) || first.divisor != first.count))
        return {};
      own.beforeConstant = guards ? varying[0]->get() : Value();
      return own;
    }
    const bool isLinear =
        rule.linearity == Linearity::Joint ||
        (varying.size() == 1 && (rule.linearity == Linearity::Separate || is(Div)));
    return isLinear ? own : Dependence();
  }

  DenseMap<Value, Dependence> known;
  DenseSet<Value> trained;
};

struct CountExamples : ModelPass<impl::CountExamplesPassBase<CountExamples>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    const Analysis analysis(model);
    OpBuilder builder(model.front().getTerminator());
    TensorBuilder b(builder, locationIn(&getContext(), StepPhase::Loss));
    const std::vector<NamedTensor> tensors = NamedTensor::all(model);
    SignatureExtender signature(model);
    for (NamedTensor output : tensors) {
      if (!output.isOutput() || output.name().starts_with(updatePrefix))
        continue;
      const Dependence own = analysis.of(output.value());
      if (own.kind != Dependence::Sum ||
          (analysis.rows > 1 && own.beforeConstant.value_or(Value())))
        continue;
      auto scalar = [&](Value value) { return b.cast(b.reshape(value, {}), builder.getF32Type()); };
      Value count = own.count ? scalar(own.count) : b.splat(1, {}, builder.getF32Type());
      // What guards a batch's count is no part of the file's.
      if (own.divisor != own.count)
        model.front().getTerminator()->setOperand(
            output.position() - model.getNumArguments(),
            b.apply(Div, {b.apply(Mul, {output.value(), scalar(own.divisor)}), count}));
      const std::string name =
          rt::countPrefix + ("of " + std::to_string(analysis.rows)) + " " + output.name();
      signature.addResult(count, {{attr::output, builder.getStringAttr(name)}});
    }
    return success();
  }
};

} // namespace
} // namespace kerf
