#include "Syntax/StandIns.h"

#include "Syntax/Encodings.h"
#include "Syntax/OpReader.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/StringExtras.h"

namespace kerf::foreign {

namespace {

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const override { return true; }
};

/// The real dialects have encodings of their own in bytecode. What a stand-in wrote is text there,
/// and does not come this way.
struct Bytecode : BytecodeDialectInterface {
  explicit Bytecode(Dialect *dialect) : BytecodeDialectInterface(dialect) {}

  Attribute readAttribute(DialectBytecodeReader &reader) const override {
    refuse(reader);
    return {};
  }
  Type readType(DialectBytecodeReader &reader) const override {
    refuse(reader);
    return {};
  }
  static void refuse(DialectBytecodeReader &reader) {
    reader.emitError("kerf does not read StableHLO's bytecode").attachNote() << printBytecodeAsText;
  }
};

class StandIn : public Dialect {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StandIn)

  StandIn(StringRef name, MLIRContext *context, ArrayRef<OpSyntax> table)
      : Dialect(name, context, TypeID::get<StandIn>()) {
    allowUnknownOperations();
    allowUnknownTypes();
    addInterfaces<Inliner, Bytecode>();
    for (const OpSyntax &row : table)
      for (const StringRef op : llvm::split(row.names, ' '))
        syntax[op] = &row;
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef opName) const override {
    static constexpr OpSyntax unknown{
        "", [](OpReader &in) {
          in.step([&] {
            return ParseResult(
                in.parser.emitError(in.parser.getNameLoc(), "is not one whose syntax kerf knows"));
          });
        }};
    return ParseOpHook(*syntax.lookup_or(opName.split('.').second, &unknown));
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    MLIRContext *context = getContext();
    return OpaqueAttr::get(StringAttr::get(context, getNamespace()), parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(context));
  }

private:
  DenseMap<StringRef, const OpSyntax *> syntax;
};

} // namespace

static void addMissingDialects(MLIRContext *context, BuiltinDialect *) {
  // JAX still prints a few of mhlo's attributes, and vhlo is here for its error.
  const std::pair<StringRef, ArrayRef<OpSyntax>> dialects[] = {{"stablehlo", stablehloSyntax()},
                                                               {"chlo", chloSyntax()},
                                                               {"sdy", shardySyntax()},
                                                               {"mhlo", {}},
                                                               {"vhlo", {}}};
  const TypeID id = TypeID::get<StandIn>();
  DialectRegistry missing;
  for (const auto &[name, table] : dialects) {
    if (context->getLoadedDialect(name) || context->getDialectRegistry().getDialectAllocator(name))
      continue;
    missing.insert(id, name, [id, name, table](MLIRContext *owner) {
      return owner->getOrLoadDialect(name, id,
                                     [&] { return std::make_unique<StandIn>(name, owner, table); });
    });
  }
  context->appendDialectRegistry(missing);
}

// Two dialects of one name in a registry are a fatal error, so the choice waits for the context.
void registerStandIns(DialectRegistry &registry) { registry.addExtension(addMissingDialects); }

} // namespace kerf::foreign
