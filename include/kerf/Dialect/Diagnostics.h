// An `Error` as an MLIR diagnostic, and back. The remedy is the first note, and the code travels as
// metadata, which is never printed.

#ifndef KERF_DIALECT_DIAGNOSTICS_H
#define KERF_DIALECT_DIAGNOSTICS_H

#include "kerf/Support/MLIR.h"
#include "kerf/Support/Result.h"

#include "mlir/IR/Diagnostics.h"

namespace kerf {

/// Adds `error` to a diagnostic that has no text yet, and reports it. The result is a failure.
LogicalResult reportAs(InFlightDiagnostic diagnostic, const Error &error);

/// Without the location. A diagnostic that did not come from an `Error` has `ErrorCode::Other`.
Error toError(Diagnostic &diagnostic);

} // namespace kerf

#endif // KERF_DIALECT_DIAGNOSTICS_H
