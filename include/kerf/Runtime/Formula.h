// The scalars that the host works out before each training step, in double precision.
//
// A setting's name is its formula, such as "lr / (1 - beta1 ^ step)". It has numbers, the variables
// of `rt::setting`, brackets, and + - * / ^. `(momentum or 0.95)` is 0.95 unless the user has given
// that variable.

#ifndef KERF_RUNTIME_FORMULA_H
#define KERF_RUNTIME_FORMULA_H

#include "kerf/Support/Result.h"

#include <functional>
#include <optional>
#include <string_view>

namespace kerf::rt {

/// Gives a variable's value, NaN if the user has left it out, or nothing if there is no such name.
using Variables = std::function<std::optional<double>(std::string_view)>;

Result<double> evaluateFormula(std::string_view formula, const Variables &variables);

} // namespace kerf::rt

#endif // KERF_RUNTIME_FORMULA_H
