// The numerators of a softmax, which its gradient reads too.

#ifndef KERF_PASSES_PREPARE_SIMPLIFY_RAISING_EXPONENTIALS_H
#define KERF_PASSES_PREPARE_SIMPLIFY_RAISING_EXPONENTIALS_H

#include "Labelled.h"

namespace kerf {

/// The x of `exponent = x - max(x)`, with the maximum over the sorted letters `over`, or else
/// `exponent` itself. Both have the same softmax and the same gradient of it.
Labelled withoutMaximum(const Labelled &exponent, StringRef over);

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SIMPLIFY_RAISING_EXPONENTIALS_H
