// Reads the ops of `tm_tensor` into their generic form. All of them are written alike:
//
//   tm_tensor.scan dimension(1) inclusive(true) ins(%x : T) outs(%y, %z : T, U) { ... } -> T, U

#include "Torch/Torch.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"

namespace kerf::foreign {

std::optional<Error> refuseOutputType(StringRef dialect) {
  if (dialect != "torch" && dialect != "torch_c" && dialect != "tosa")
    return std::nullopt;
  return Error{"kerf does not read the dialect '" + dialect.str() + "'",
               "export with torch_mlir.fx.export_and_import(..., "
               "output_type=\"linalg-on-tensors\")"};
}

/// `%a, %b : T, U`, or nothing.
static ParseResult parseOperands(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands) || parser.parseOptionalColonTypeList(types) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(), state.operands));
}

static ParseResult parseTmTensor(OpAsmParser &parser, OperationState &state) {
  const StringRef name = state.name.stripDialect();
  if (name == "yield")
    return failure(parser.parseOptionalAttrDict(state.attributes) || parseOperands(parser, state));
  for (StringRef keyword; keyword != "outs";) {
    if (parser.parseOptionalAttrDict(state.attributes) || parser.parseKeyword(&keyword) ||
        parser.parseLParen())
      return failure();
    Attribute value;
    if ((keyword == "ins" || keyword == "outs" ? parseOperands(parser, state)
                                               : parser.parseAttribute(value)) ||
        parser.parseRParen())
      return failure();
    if (value)
      state.attributes.set(keyword, value);
  }
  if (name != "attention" && parser.parseRegion(*state.addRegion()))
    return failure();
  return succeeded(parser.parseOptionalArrow()) ? parser.parseTypeList(state.types) : success();
}

static ParseResult parseOtherOutput(OpAsmParser &parser, OperationState &state) {
  const Error error = *refuseOutputType(state.name.getDialectNamespace());
  InFlightDiagnostic diagnostic = emitError(state.location, error.message);
  diagnostic.attachNote() << error.remedy;
  return diagnostic;
}

namespace {

struct TorchInliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};

class TorchStandIn : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TorchStandIn)

  TorchStandIn(StringRef name, MLIRContext *context)
      : Dialect(name, context, TypeID::get<TorchStandIn>()) {
    allowUnknownOperations();
    allowUnknownTypes();
    addInterfaces<TorchInliner>();
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(refuseOutputType(getNamespace()) ? parseOtherOutput : parseTmTensor);
  }
};

} // namespace

void registerTorchDialects(DialectRegistry &registry) {
  registry.insert<ml_program::MLProgramDialect>();
  registry.addExtension(+[](MLIRContext *context, BuiltinDialect *) {
    const TypeID id = TypeID::get<TorchStandIn>();
    DialectRegistry missing;
    for (const StringRef name : {"tm_tensor", "torch", "torch_c", "tosa"})
      if (!context->getLoadedDialect(name) &&
          !context->getDialectRegistry().getDialectAllocator(name))
        missing.insert(id, name, [id, name](MLIRContext *owner) {
          return owner->getOrLoadDialect(
              name, id, [&] { return std::make_unique<TorchStandIn>(name, owner); });
        });
    context->appendDialectRegistry(missing);
  });
}

} // namespace kerf::foreign
