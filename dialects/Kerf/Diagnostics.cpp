#include "kerf/Dialect/Diagnostics.h"

#include "mlir/IR/Builders.h"

namespace kerf {

/// Metadata is a list that anyone may add to, so the code is a dictionary with this key.
constexpr StringLiteral codeKey = "kerf.error_code";

LogicalResult reportAs(InFlightDiagnostic diagnostic, const Error &error) {
  diagnostic << error.message;
  if (!error.remedy.empty())
    diagnostic.attachNote() << error.remedy;
  Diagnostic &contents = *diagnostic.getUnderlyingDiagnostic();
  Builder b(contents.getLocation().getContext());
  contents.getMetadata().emplace_back(b.getDictionaryAttr(
      b.getNamedAttr(codeKey, b.getI64IntegerAttr(static_cast<int64_t>(error.code)))));
  return diagnostic;
}

Error toError(Diagnostic &diagnostic) {
  auto notes = diagnostic.getNotes();
  Error error{diagnostic.str(), notes.empty() ? "" : notes.begin()->str()};
  for (const DiagnosticArgument &entry : diagnostic.getMetadata())
    if (entry.getKind() == DiagnosticArgument::DiagnosticArgumentKind::Attribute)
      if (auto fields = dyn_cast<DictionaryAttr>(entry.getAsAttribute()))
        if (auto code = fields.getAs<IntegerAttr>(codeKey))
          error.code = static_cast<ErrorCode>(code.getInt());
  return error;
}

} // namespace kerf
