// Edits the keys that attention's queries may see.

#ifndef KERF_PASSES_ANALYSIS_KEYRANGE_H
#define KERF_PASSES_ANALYSIS_KEYRANGE_H

#include "kerf/Dialect/Kerf.h"
#include "kerf/Dialect/Subscripts.h"

namespace kerf {

/// Gives `op` this range in the place of any that it has. `spec` is the op's, and both are changed.
inline void setKeyRange(AttentionOp op, Subscripts &spec, const std::array<Value, 2> &bounds,
                        const std::array<std::string, 2> &letters) {
  SmallVector<Value> perQuery(op.getPerQuery());
  const size_t first = bool(op.getSinks()), place = op.getKeyRangePlace();
  if (op.getKeyRange().empty()) {
    perQuery.insert(perQuery.begin() + first, 2, Value());
    spec.tensors.insert(spec.tensors.begin() + place, 2, "");
  }
  llvm::copy(bounds, perQuery.begin() + first);
  llvm::copy(letters, spec.tensors.begin() + place);
  op.getPerQueryMutable().assign(perQuery);
  op.setSpec(spec.str());
}

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_KEYRANGE_H
