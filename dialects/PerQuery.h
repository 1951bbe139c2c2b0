// The assembly of attention's operands that hold one number for each query:
// (`sinks` $sinks)? (`row_state` $row_state)?

#ifndef KERF_DIALECTS_PERQUERY_H
#define KERF_DIALECTS_PERQUERY_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"

namespace kerf {

inline ParseResult parsePerQuery(OpAsmParser &parser,
                                 SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  for (StringRef keyword : {"sinks", "row_state"})
    if (succeeded(parser.parseOptionalKeyword(keyword)) &&
        parser.parseOperand(operands.emplace_back()))
      return failure();
  return success();
}

inline void printPerQuery(OpAsmPrinter &printer, Operation *, OperandRange operands) {
  for (Value operand : operands)
    printer << (isa<FloatType>(getElementTypeOrSelf(operand)) ? " sinks " : " row_state ")
            << operand;
}

} // namespace kerf

#endif // KERF_DIALECTS_PERQUERY_H
