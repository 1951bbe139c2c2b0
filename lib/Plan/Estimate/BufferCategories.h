// What each buffer of a program is for.

#ifndef KERF_PLAN_ESTIMATE_BUFFERCATEGORIES_H
#define KERF_PLAN_ESTIMATE_BUFFERCATEGORIES_H

#include "kerf/Dialect/Exec.h"
#include "kerf/Plan/Report.h"

namespace kerf {

struct Purpose {
  BufferCategory category = BufferCategory::Activations;
  StringRef name; ///< The buffer's own, or the module path of the op that first writes it.
};

/// A scratch buffer counts as the first of these that it is:
///
///   communication    gathered weights, and whatever is written only to be sent
///   parameters       computed from weights alone, such as their 16-bit copies
///   gradients        on its way from a product to a weight's gradient
///   activations      anything else, their gradients included
DenseMap<exec::BufferOp, Purpose> findPurposes(exec::ProgramOp program);

} // namespace kerf

#endif // KERF_PLAN_ESTIMATE_BUFFERCATEGORIES_H
