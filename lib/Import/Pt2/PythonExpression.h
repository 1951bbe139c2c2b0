// Conditions on the sizes of inputs, which an archive spells in Python:
//
//   (L['x'].size()[0] % 2) == 0 and L['pair'][1].size()[0] > 3

#ifndef KERF_LIB_IMPORT_PT2_PYTHONEXPRESSION_H
#define KERF_LIB_IMPORT_PT2_PYTHONEXPRESSION_H

#include "kerf/Support/MLIR.h"
#include "kerf/Support/Result.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace kerf::pt2 {

/// `L['pair'][1].size()[0]`
struct InputProperty {
  SmallVector<StringRef, 2> path; ///< The keys, indices and attributes that lead to the tensor.
  StringRef method;               ///< "size", "stride" or "storage_offset".
  size_t dim = 0;
};

using PropertyValues = function_ref<std::optional<int64_t>(const InputProperty &)>;

/// Parses `text` and says whether it is true. Nothing is executed: the operators and functions are
/// those of `computeSize`, under their names in Python.
Result<bool> computeCondition(StringRef text, PropertyValues properties);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_PYTHONEXPRESSION_H
