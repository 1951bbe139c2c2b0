// What can be learnt about a graph's nodes before any is built.

#ifndef KERF_LIB_IMPORT_PT2_NODELIST_H
#define KERF_LIB_IMPORT_PT2_NODELIST_H

#include "JsonFields.h"

#include "llvm/ADT/DenseSet.h"

namespace kerf::pt2 {

/// "aten.add.Tensor"
StringRef targetOf(const Json &node);
/// The innermost module that the node was traced in, or "" for the root.
StringRef modulePathOf(const Json &node);
/// Lists are flattened, and whatever is not a tensor has the name "".
SmallVector<StringRef, 2> resultNamesOf(const Json &node);
/// The tensors that the node reads.
SmallVector<StringRef> operandNamesOf(const Json &node);
/// Whether the operator only runs a subgraph under some setting.
bool isRegion(StringRef target);

/// The nodes to build, in order. Exports keep unused code, such as the random number that layer
/// drop draws even in evaluation, and that need not be supported.
std::vector<const Json *> neededNodes(const Json &graph);

/// The values through which no gradient passes, though their operators do not say so.
/// run_decompositions() turns `detach` into `alias` and inlines `no_grad`, and only the nodes'
/// metadata shows what they were.
llvm::DenseSet<StringRef> findDetachedValues(const Json &graph);

/// Refuses a graph that is too large, or lists every needed operator that cannot be imported.
Status checkOperators(const Json &graph);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_NODELIST_H
