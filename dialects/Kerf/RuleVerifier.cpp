// The partitioner indexes by a rule with no further checks, and a rule may be a plugin's.

#include "kerf/Dialect/Kerf.h"

namespace kerf {
namespace {

class RuleVerifier {
public:
  RuleVerifier(Operation *op, const ShardingRule &rule) : op(op), rule(rule) {}

  LogicalResult run() {
    const unsigned numTensors = op->getNumOperands() + op->getNumResults();
    if (rule.numOperands != op->getNumOperands())
      return fault() << "numOperands is " << rule.numOperands << ", but the op has "
                     << op->getNumOperands();
    if (rule.tensors.size() != numTensors)
      return fault() << "it lists " << rule.tensors.size()
                     << " tensors, but the op's operands and results are " << numTensors;
    for (unsigned tensor : llvm::seq(numTensors))
      if (failed(verifyTensor(tensor)))
        return failure();
    for (unsigned factor : llvm::seq(rule.factors.size()))
      if (failed(verifyFactor(factor)))
        return failure();
    for (const auto &[factor, operand, reach] : rule.windows)
      if (operand >= rule.numOperands || !rule.dimOf(operand, factor) ||
          !rule.factors[factor].slides || reach.stride < 1 || reach.low > reach.high)
        return fault() << "the window on factor " << factor
                       << " needs an operand with that factor, "
                       << "a positive stride and a range of rows; add it with addWindow";
    if (!llvm::is_contained({WeightUse::None, WeightUse::Product, WeightUse::Table},
                            rule.weightUse))
      return fault() << "its weightUse is unknown";
    return verifyLinearity();
  }

private:
  InFlightDiagnostic fault() const { return op->emitOpError("has a malformed sharding rule: "); }

  std::string nameOf(unsigned tensor) const {
    return tensor < rule.numOperands ? "operand " + std::to_string(tensor)
                                     : "result " + std::to_string(tensor - rule.numOperands);
  }

  LogicalResult verifyTensor(unsigned tensor) const {
    const ArrayRef<unsigned> factors = rule.tensors[tensor];
    auto type = dyn_cast<RankedTensorType>(tensorOf(op, tensor).getType());
    if (!type)
      return fault() << nameOf(tensor) << " is not a ranked tensor";
    if (std::ssize(factors) != type.getRank())
      return fault() << "it gives " << factors.size() << " factors to " << nameOf(tensor)
                     << ", which has rank " << type.getRank();
    for (auto [dim, index, size] : llvm::enumerate(factors, type.getShape())) {
      if (index >= rule.factors.size())
        return fault() << nameOf(tensor) << " names factor " << index << ", but there are only "
                       << rule.factors.size();
      if (llvm::is_contained(factors.take_front(dim), index))
        return fault() << nameOf(tensor) << " names factor " << index << " twice";
      const Factor &factor = rule.factors[index];
      const bool fits =
          rule.windowOn(tensor, index) ||
          (factor.even ? factor.size > 0 && size % factor.size == 0 : size == factor.size);
      if (factor.size < 1 || !fits)
        return fault() << "factor " << index << " has size " << factor.size << ", but dimension "
                       << dim << " of " << nameOf(tensor) << " has size " << size;
    }
    return success();
  }

  LogicalResult verifyFactor(unsigned index) const {
    const Factor &factor = rule.factors[index];
    auto has = [&](unsigned tensor) { return rule.dimOf(tensor, index).has_value(); };
    const bool inOperand = llvm::any_of(llvm::seq(rule.numOperands), has);
    const auto results = llvm::seq<unsigned>(rule.numOperands, rule.tensors.size());
    const bool inResult = llvm::any_of(results, has);
    switch (factor.kind) {
    case FactorKind::Whole:
      return success();
    case FactorKind::Parallel:
      if (!inResult && factor.size != 1)
        return fault() << "factor " << index
                       << " is Parallel, but no result has it; make it Sum, Max or Whole";
      return success();
    case FactorKind::Sum:
    case FactorKind::Max:
      if (!inOperand || llvm::all_of(results, has))
        return fault() << "factor " << index << " is reduced, but "
                       << (inResult ? "every result has it" : "no operand has it");
      return success();
    }
    return fault() << "the kind of factor " << index << " is unknown";
  }

  LogicalResult verifyLinearity() const {
    if (rule.linearity == Linearity::None)
      return success();
    if (rule.linearity != Linearity::Joint && rule.linearity != Linearity::Separate)
      return fault() << "its linearity is unknown";
    if (rule.numOperands == 0)
      return fault() << "it is linear, but the op has no operands";
    if (llvm::any_of(rule.factors,
                     [](const Factor &factor) { return factor.kind == FactorKind::Max; }))
      return fault() << "it is linear, but takes a maximum";
    auto isFloat = [](Value tensor) { return isa<FloatType>(elementTypeOf(tensor)); };
    if (llvm::all_of(op->getOperands(), isFloat) && !llvm::all_of(op->getResults(), isFloat))
      return fault() << "it is linear, but the op turns floats into integers";
    return success();
  }

  Operation *op;
  const ShardingRule &rule;
};

} // namespace

LogicalResult verifyShardingRule(Operation *op, const ShardingRule &rule) {
  return RuleVerifier(op, rule).run();
}

} // namespace kerf
