// The assembly of attention's operands that hold one number for each query:
// (`sinks` $sinks)? (`key_range` $begins `,` $ends)? (`row_state` $row_state)?

#ifndef KERF_DIALECTS_PERQUERY_H
#define KERF_DIALECTS_PERQUERY_H

#include "kerf/Support/MLIR.h"

#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"

namespace kerf {

inline ParseResult parsePerQuery(OpAsmParser &parser,
                                 SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  for (StringRef keyword : {"sinks", "key_range", "row_state"})
    if (succeeded(parser.parseOptionalKeyword(keyword)) &&
        (parser.parseOperand(operands.emplace_back()) ||
         (keyword == "key_range" &&
          (parser.parseComma() || parser.parseOperand(operands.emplace_back())))))
      return failure();
  return success();
}

inline void printPerQuery(OpAsmPrinter &printer, Operation *, OperandRange operands) {
  bool isInRange = false;
  for (Value operand : operands) {
    const Type element = getElementTypeOrSelf(operand);
    printer << (isa<FloatType>(element)          ? " sinks "
                : element.isInteger(64)          ? " row_state "
                : std::exchange(isInRange, true) ? ", "
                                                 : " key_range ")
            << operand;
  }
}

} // namespace kerf

#endif // KERF_DIALECTS_PERQUERY_H
