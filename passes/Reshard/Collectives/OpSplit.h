// How one op is divided among the ranks.

#ifndef KERF_PASSES_RESHARD_COLLECTIVES_OPSPLIT_H
#define KERF_PASSES_RESHARD_COLLECTIVES_OPSPLIT_H

#include "kerf/Dialect/ShardingRule.h"
#include "kerf/Layout/Layout.h"

namespace kerf {

/// The axes that split each factor of a rule.
class OpSplit {
public:
  explicit OpSplit(const ShardingRule &rule) : rule(&rule), axes(rule.factors.size()) {}

  /// Takes from the layout of a tensor as much as the rule and the earlier choices allow.
  void adopt(unsigned tensor, const Layout &layout);

  /// The layout that an operand must have, or that a result will have.
  Layout layoutOf(unsigned tensor) const;

  bool uses(Axis axis) const;
  /// Those of the factor that is routed, if there is one.
  ArrayRef<Axis> axesOfExperts() const;
  bool cuts(unsigned factor) const { return !axes[factor].empty(); }
  void keepWhole(unsigned factor) { axes[factor].clear(); }

  bool operator==(const OpSplit &) const = default;

private:
  const ShardingRule *rule;
  SmallVector<Axes> axes;
};

} // namespace kerf

#endif // KERF_PASSES_RESHARD_COLLECTIVES_OPSPLIT_H
