// Symbolic sizes, which an archive spells in SymPy's constructor notation:
//
//   Mul(Integer(48), Symbol('s70', positive=True, integer=True))

#ifndef KERF_LIB_IMPORT_PT2_SIZEEXPRESSION_H
#define KERF_LIB_IMPORT_PT2_SIZEEXPRESSION_H

#include "kerf/Import/ModelBuilder.h"

namespace kerf::pt2 {

/// Wide enough for every int64_t, and unable to overflow. Python's floats are doubles, so the
/// functions on those round to one.
using Real = long double;
using Unary = Real (*)(Real);
using Binary = Real (*)(Real, Real);

/// A function by its name in SymPy, or null. A binary one is folded over any number of arguments.
Unary findUnary(StringRef name);
Binary findBinary(StringRef name);
/// A number, or a truth value as 1 or 0.
Result<Real> parseLiteral(StringRef word);
Error malformedAt(StringRef rest);
Error nestedTooDeeply();

using SymbolValues = function_ref<std::optional<int64_t>(StringRef name)>;

/// Parses `text` and computes its value: an integer where that is whole, with 1 for true. Only a
/// fixed list of arithmetic functions is known.
Result<nn::Number> computeSize(StringRef text, SymbolValues symbols);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_SIZEEXPRESSION_H
