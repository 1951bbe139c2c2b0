// An embedder who links the real StableHLO dialect keeps it, and kerf still converts its ops.

#include "kerf/Dialect/Kerf.h"
#include "kerf/Passes/Passes.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

namespace kerf {
namespace {

struct CompareOp : Op<CompareOp, OpTrait::NOperands<2>::Impl, OpTrait::OneResult> {
  using Op::Op;
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CompareOp)
  static StringRef getOperationName() { return "stablehlo.compare"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

struct LessAttr : Attribute::AttrBase<LessAttr, Attribute, AttributeStorage> {
  using Base::Base;
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LessAttr)
  static constexpr StringLiteral name = "stablehlo.comparison_direction";
};

/// One op and one attribute of the real thing.
struct RealDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RealDialect)
  static StringRef getDialectNamespace() { return "stablehlo"; }

  explicit RealDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<RealDialect>()) {
    addOperations<CompareOp>();
    addAttributes<LessAttr>();
  }
  Attribute parseAttribute(DialectAsmParser &, Type) const override {
    return LessAttr::get(getContext());
  }
  void printAttribute(Attribute, DialectAsmPrinter &printer) const override {
    printer << "comparison_direction LT";
  }
};

constexpr StringLiteral model = R"(
  func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xi1> {
    %0 = "stablehlo.compare"(%a, %b) {comparison_direction = #stablehlo<comparison_direction LT>}
        : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    return %0 : tensor<4xi1>
  })";

void expectRealOpsConvert(MLIRContext &context) {
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(model, &context);
  ASSERT_TRUE(module);
  EXPECT_TRUE(module->walk([](CompareOp) { return WalkResult::interrupt(); }).wasInterrupted());
  PassManager passes(&context);
  buildPreProcessPipeline(passes, {});
  ASSERT_TRUE(succeeded(passes.run(*module)));
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  EXPECT_THAT(text, testing::HasSubstr("kerf.elementwise lt"));
}

TEST(RealDialect, WinsInEitherOrder) {
  for (const bool isFirst : {true, false}) {
    DialectRegistry registry;
    if (isFirst)
      registry.insert<RealDialect>();
    registerDialects(registry);
    registry.insert<RealDialect>();
    MLIRContext context(registry);
    expectRealOpsConvert(context);
  }
}

TEST(RealDialect, WinsInAContextThatHasIt) {
  MLIRContext context;
  context.loadDialect<RealDialect>();
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  expectRealOpsConvert(context);
}

} // namespace
} // namespace kerf
