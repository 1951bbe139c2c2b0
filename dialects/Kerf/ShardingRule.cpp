#include "kerf/Dialect/ShardingRule.h"

#include "RuleAttribute.h"
#include "kerf/Dialect/Kerf.h"

namespace kerf {

ShardingRule ShardingRule::pointwise(ArrayRef<int64_t> shape, unsigned numOperands,
                                     Linearity linearity) {
  ShardingRule rule;
  for (int64_t size : shape)
    rule.addFactor({size});
  rule.tensors.assign(numOperands + 1, llvm::to_vector(llvm::seq<unsigned>(shape.size())));
  rule.numOperands = numOperands;
  rule.linearity = linearity;
  return rule;
}

unsigned ShardingRule::addFactor(Factor factor) {
  factors.push_back(factor);
  return factors.size() - 1;
}

int64_t Reach::padOfHalo() const {
  return folds ? llvm::divideFloorSigned(high, stride) * stride : low;
}

void ShardingRule::addWindow(const SlidingWindow &window) {
  factors[window.factor].atomic = factors[window.factor].slides = true;
  windows.push_back(window);
}

const SlidingWindow *ShardingRule::windowOn(unsigned tensor, unsigned factor) const {
  for (const SlidingWindow &window : windows)
    if (window.operand == tensor && window.factor == factor)
      return &window;
  return nullptr;
}

std::optional<unsigned> ShardingRule::dimOf(unsigned tensor, unsigned factor) const {
  const auto *found = llvm::find(tensors[tensor], factor);
  if (found == tensors[tensor].end())
    return std::nullopt;
  return found - tensors[tensor].begin();
}

bool ShardingRule::isExpansion() const {
  auto isPlain = [](const Factor &factor) {
    return factor.kind == FactorKind::Parallel && !factor.even;
  };
  return numOperands == 1 && tensors.size() == 2 && tensors[0].size() < tensors[1].size() &&
         llvm::all_of(factors, isPlain);
}

std::optional<ShardingRule> getShardingRule(Operation *op) {
  if (auto ruled = dyn_cast<ShardingOpInterface>(op))
    return ruled.getShardingRule();
  if (auto fields = op->getAttrOfType<DictionaryAttr>(attr::rule))
    if (Result<ShardingRule> rule = readRuleAttribute(op, fields); rule.ok())
      return std::move(*rule);
  return std::nullopt;
}

Value tensorOf(Operation *op, unsigned tensor) {
  unsigned operands = op->getNumOperands();
  return tensor < operands ? op->getOperand(tensor) : op->getResult(tensor - operands);
}

} // namespace kerf
