// A sharding rule that an op carries as `kerf.rule`, and so needs no C++:
//
//   {kerf.rule = {spec = "nd,md->nm", sum = "d"}}

#ifndef KERF_DIALECTS_KERF_RULEATTRIBUTE_H
#define KERF_DIALECTS_KERF_RULEATTRIBUTE_H

#include "kerf/Dialect/ShardingRule.h"
#include "kerf/Support/Result.h"

namespace kerf {

/// The rule that `fields` give to `op` at its present sizes.
Result<ShardingRule> readRuleAttribute(Operation *op, DictionaryAttr fields);

LogicalResult verifyRuleAttribute(Operation *op, DictionaryAttr fields);

} // namespace kerf

#endif // KERF_DIALECTS_KERF_RULEATTRIBUTE_H
