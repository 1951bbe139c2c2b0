// Dialects that stand in for stablehlo, chlo and sdy, which stock MLIR lacks. They read the custom
// syntax into the generic form's ops, and hold attributes and types as text.

#ifndef KERF_PASSES_FOREIGN_SYNTAX_STANDINS_H
#define KERF_PASSES_FOREIGN_SYNTAX_STANDINS_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace kerf::foreign {

/// A context that is given `registry` gets a stand-in for each dialect that it does not know by
/// then.
void registerStandIns(mlir::DialectRegistry &registry);

} // namespace kerf::foreign

#endif // KERF_PASSES_FOREIGN_SYNTAX_STANDINS_H
