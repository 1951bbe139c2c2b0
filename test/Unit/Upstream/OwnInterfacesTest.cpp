// An embedder's ops are lowered and trained through the interfaces that kerf's own have, and a
// mistake in one is an error that names the op.

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/CallEmitter.h"
#include "kerf/Dialect/KernelEmitter.h"
#include "kerf/Embed/Runner.h"
#include "kerf/Passes/Passes.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassRegistry.h"

#include <gmock/gmock.h>

namespace kerf {
namespace {

using enum Function;
using testing::ElementsAre;
using testing::HasSubstr;

#define OWN_OP(Class, name)                                                                        \
  struct Class : Op<Class, OpTrait::VariadicOperands, OpTrait::VariadicResults> {                  \
    using Op::Op;                                                                                  \
    static StringRef getOperationName() { return "user." name; }                                   \
    static ArrayRef<StringRef> getAttributeNames() { return {}; }                                  \
    MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Class)                                            \
  }
OWN_OP(RuledOp, "ruled");     // Has only `givenRule`.
OWN_OP(ReverseOp, "reverse"); // Reverses each row.
OWN_OP(RowSumOp, "row_sum");
OWN_OP(CubeOp, "cube");
OWN_OP(PairOp, "pair"); // x, and -x.
OWN_OP(MatmulOp, "matmul");

struct UserDialect : Dialect {
  explicit UserDialect(MLIRContext *context)
      : Dialect("user", context, TypeID::get<UserDialect>()) {
    addOperations<RuledOp, ReverseOp, RowSumOp, CubeOp, PairOp, MatmulOp>();
  }
  static StringRef getDialectNamespace() { return "user"; }
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(UserDialect)
};

ShardingRule givenRule;

/// A test asks an op for a mistake with an attribute.
bool should(Operation *op, StringRef mistake) { return op->hasAttr(mistake); }

template <typename Op>
struct Rule : ShardingOpInterface::ExternalModel<Rule<Op>, Op> {
  ShardingRule getShardingRule(Operation *op) const {
    ShardingRule rule = ShardingRule::pointwise(shapeOf(op->getOperand(0)), 1);
    if (isa<ReverseOp>(op))
      rule.factors[1].kind = FactorKind::Whole;
    if (isa<RowSumOp>(op)) {
      rule.factors[1].kind = FactorKind::Sum;
      rule.tensors[1].pop_back();
    }
    return isa<RuledOp>(op) ? givenRule : rule;
  }
};

struct ReverseKernel : KernelOpInterface::ExternalModel<ReverseKernel, ReverseOp> {
  Value emitElement(Operation *op, KernelEmitter &k, ArrayRef<Coordinate> index,
                    Value condition) const {
    if (should(op, "give_nothing"))
      return {};
    ElementIndex mirrored(index.drop_back(should(op, "drop_dimension") ? 1 : 0));
    mirrored.back() = k.constant(shapeOf(op->getOperand(0)).back() - 1);
    k.addTo(mirrored.back(), index.back(), -1);
    return k.element(op->getOperand(0), mirrored, condition);
  }
};

struct RowSumKernel : KernelOpInterface::ExternalModel<RowSumKernel, RowSumOp> {
  Value emitElement(Operation *op, KernelEmitter &k, ArrayRef<Coordinate> index,
                    Value condition) const {
    Value term = k.operand(op, 0, index, condition);
    return exec::ReduceOp::create(k.b, term.getType(), Reduction::Sum, term);
  }
  bool readsAtOwnIndex(Operation *, unsigned) const { return true; }
  SmallVector<int64_t> getRowDims(Operation *) const { return {1}; }
};

struct Cube : CompositeOpInterface::ExternalModel<Cube, CubeOp> {
  Value decompose(Operation *op, OpBuilder &builder) const {
    TensorBuilder b(builder, op->getLoc());
    Value x = op->getOperand(0);
    if (should(op, "recur"))
      return builder.clone(*op)->getResult(0);
    if (should(op, "change_type"))
      return b.cast(x, builder.getF64Type());
    if (should(op, "use_softmax"))
      return SoftmaxOp::create(builder, op->getLoc(), x.getType(), x, ArrayRef<int64_t>{1});
    return b.apply(Mul, {b.apply(Mul, {x, x}), x});
  }
};

struct PairGradient : GradientOpInterface::ExternalModel<PairGradient, PairOp> {
  Value gradient(Operation *op, Backward &b, unsigned) const {
    if (should(op, "change_type"))
      return b.cast(b.incoming, b.builder.getF64Type());
    return should(op, "ignore_second") ? b.incoming : b.apply(Sub, {b.incoming, b.incomingOf(1)});
  }
};

struct MatmulCall : LibraryCallOpInterface::ExternalModel<MatmulCall, MatmulOp> {
  void emitCall(Operation *op, CallEmitter &call) const {
    if (should(op, "write_nothing"))
      return;
    Value lhs = call.readWhole(op->getOperand(0)), rhs = call.readWhole(op->getOperand(1));
    exec::MatmulOp::create(call.builder, op->getLoc(), lhs, rhs, Value(),
                           call.writeWhole(op->getResult(0)), false);
  }
  bool fitsLibrary(Operation *op) const { return !should(op, "refuse"); }
};

class OwnInterfaces : public testing::Test {
protected:
  OwnInterfaces() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.loadDialect<UserDialect>();
    RuledOp::attachInterface<Rule<RuledOp>>(context);
    ReverseOp::attachInterface<Rule<ReverseOp>, ReverseKernel>(context);
    RowSumOp::attachInterface<Rule<RowSumOp>, RowSumKernel>(context);
    CubeOp::attachInterface<Rule<CubeOp>, Cube>(context);
    PairOp::attachInterface<PairGradient>(context);
    MatmulOp::attachInterface<MatmulCall>(context);
    givenRule = ShardingRule::pointwise({2, 3}, 1);
  }

  /// `body` computes %y from %x, which is a !t.
  OwningOpRef<ModuleOp> parse(const std::string &body, const std::string &result,
                              const std::string &argument) {
    return parseSourceString<ModuleOp>("!t = tensor<2x3xf32>\nfunc.func @main(%x: !t {" + argument +
                                           "}) -> (" + result + " {kerf.output = \"y\"}) {\n" +
                                           body + "\nreturn %y : " + result + "\n}",
                                       &context);
  }

  /// The errors, or else the IR.
  std::string passes(StringRef pipeline, const std::string &body,
                     const std::string &result = "!t") {
    std::string text;
    const ScopedDiagnosticHandler handler(
        &context, [&](Diagnostic &diagnostic) { text += diagnostic.str(); });
    OwningOpRef<ModuleOp> module = parse(body, result, "kerf.param = \"w\"");
    PassManager manager(&context);
    [[maybe_unused]] static const bool registered = (registerPasses(), true);
    if (module && succeeded(parsePassPipeline(pipeline, manager)) &&
        succeeded(manager.run(*module)))
      llvm::raw_string_ostream(text) << *module;
    return text;
  }

  /// The gradient's IR, for the sum of the !t %z.
  std::string differentiate(const std::string &body) {
    return passes("kerf-differentiate",
                  body + "\n%y = kerf.reduce sum %z dims [0, 1] : (!t) -> tensor<f32>",
                  "tensor<f32>");
  }

  /// %y for an %x of 1 to 6, with the rows' elements on `ranks` ranks.
  Result<std::vector<float>> evaluate(const std::string &body, const std::string &result,
                                      int ranks) {
    OwningOpRef<ModuleOp> module = parse(body, result, "kerf.input = \"x\"");
    if (!module)
      return Error{"bad IR"};
    KERF_LET(mesh, Mesh::parse("dp=" + std::to_string(ranks)));
    KERF_LET(runner, Runner::create(*module, {.compile = {.mesh = mesh}}));
    const std::vector<float> x{1, 2, 3, 4, 5, 6};
    KERF_LET(y, runner.call(rt::TensorView::of(x, {2, 3})));
    return y.values<float>();
  }

  MLIRContext context;
};

const std::string ruled = R"(%y = "user.ruled"(%x) : (!t) -> !t)";

TEST_F(OwnInterfaces, PrimitivesRunInKernels) {
  const std::string body = R"(
      %c = "user.cube"(%x) : (!t) -> !t
      %s = "user.row_sum"(%c) : (!t) -> tensor<2xf32>
      %b = kerf.broadcast %s dims [0] : (tensor<2xf32>) -> !t
      %r = "user.reverse"(%x) : (!t) -> !t
      %y = kerf.elementwise add %r, %b : !t)";
  for (int ranks : {1, 2}) {
    auto y = evaluate(body, "!t", ranks);
    ASSERT_TRUE(y.ok()) << y.error().str();
    EXPECT_THAT(*y, ElementsAre(39, 38, 37, 411, 410, 409));
  }
  EXPECT_THAT(passes("kerf-lower", body),
              testing::Not(testing::ContainsRegex("exec.launch.*exec.launch")));
}

const std::string matmulOperands = R"(
    %a = kerf.reshape %x : (!t) -> tensor<1x2x3xf32>
    %b = kerf.transpose %a order [0, 2, 1] : (tensor<1x2x3xf32>) -> tensor<1x3x2xf32>
    %y = "user.matmul"(%a, %b) )",
                  matmulType = " : (tensor<1x2x3xf32>, tensor<1x3x2xf32>) -> tensor<1x2x2xf32>";

TEST_F(OwnInterfaces, ALibraryCallGetsRowMajorOperands) {
  auto y = evaluate(matmulOperands + matmulType, "tensor<1x2x2xf32>", 1);
  ASSERT_TRUE(y.ok()) << y.error().str();
  EXPECT_THAT(*y, ElementsAre(14, 32, 32, 77));
}

TEST_F(OwnInterfaces, AnOpWithOnlyARuleIsNotACopy) {
  EXPECT_THAT(passes("kerf-lower", ruled), HasSubstr("kerf cannot make a kernel of 'user.ruled'"));
}

TEST_F(OwnInterfaces, ACompositeMayBuildComposites) {
  EXPECT_THAT(passes("kerf-lower", R"(%y = "user.cube"(%x) {use_softmax} : (!t) -> !t)"),
              HasSubstr("math.exp"));
}

TEST_F(OwnInterfaces, MistakesInLoweringAreErrors) {
  auto lower = [&](const std::string &op, const std::string &mistake) {
    return passes("kerf-lower", "%y = \"user." + op + "\"(%x) {" + mistake + "} : (!t) -> !t");
  };
  EXPECT_THAT(lower("reverse", "give_nothing"), HasSubstr("'user.reverse' op gives no element"));
  EXPECT_THAT(lower("reverse", "drop_dimension"),
              HasSubstr("'user.reverse' op asks for an element with an index of the wrong rank"));
  EXPECT_THAT(lower("cube", "recur"), HasSubstr("'user.cube' op decomposes into itself"));
  EXPECT_THAT(lower("cube", "change_type"),
              HasSubstr("its 'decompose' builds a 'tensor<2x3xf64>'"));
  auto call = [&](const std::string &mistake) {
    return passes("kerf-lower", matmulOperands + mistake + matmulType, "tensor<1x2x2xf32>");
  };
  EXPECT_THAT(call("{write_nothing}"), HasSubstr("'user.matmul' op does not write result 0"));
  EXPECT_THAT(call("{refuse}"), HasSubstr("no library runs 'user.matmul'"));
}

TEST_F(OwnInterfaces, ACompositeWithoutAGradientIsDecomposed) {
  const std::string text = differentiate(R"(%z = "user.cube"(%x) : (!t) -> !t)");
  EXPECT_THAT(text, HasSubstr("kerf.gradient = \"w\""));
  EXPECT_THAT(text, testing::Not(HasSubstr("user.cube")));
}

TEST_F(OwnInterfaces, EveryResultsGradientCounts) {
  auto ofSecond = [&](const std::string &attributes) {
    return differentiate("%a, %z = \"user.pair\"(%x) " + attributes + " : (!t) -> (!t, !t)");
  };
  EXPECT_THAT(ofSecond(""), HasSubstr("kerf.elementwise sub"));
  EXPECT_THAT(ofSecond("{ignore_second}"),
              HasSubstr("the gradient rule of 'user.pair' ignores result 1"));
  EXPECT_THAT(ofSecond("{change_type}"), HasSubstr("as the gradient of operand 0"));
  EXPECT_THAT(differentiate(R"(%z = "user.ruled"(%x) : (!t) -> !t)"),
              HasSubstr("'user.ruled' has no gradient rule"));
}

TEST_F(OwnInterfaces, AMalformedRuleIsAnError) {
  constexpr FactorKind sum = FactorKind::Sum, max = FactorKind::Max;
  const SmallVector<Factor> plain{{2}, {3}};
  const std::pair<ShardingRule, const char *> cases[] = {
      {{plain, {{0, 1}, {0, 1}}, 0}, "numOperands is 0, but the op has 1"},
      {{plain, {{0, 1}}, 1}, "it lists 1 tensors, but the op's operands and results are 2"},
      {{plain, {{0, 1}, {0}}, 1}, "it gives 1 factors to result 0, which has rank 2"},
      {{plain, {{0, 7}, {0, 1}}, 1}, "operand 0 names factor 7, but there are only 2"},
      {{plain, {{0, 0}, {0, 1}}, 1}, "operand 0 names factor 0 twice"},
      {{{{2}, {4}}, {{0, 1}, {0, 1}}, 1},
       "factor 1 has size 4, but dimension 1 of operand 0 has size 3"},
      {{{{2}, {.size = 0, .even = true}}, {{0, 1}, {0, 1}}, 1}, "factor 1 has size 0"},
      {{{{2}, {3, sum}}, {{0, 1}, {0, 1}}, 1}, "factor 1 is reduced, but every result has it"},
      {{{{2}, {3}, {5, sum}}, {{0, 1}, {0, 1}}, 1}, "factor 2 is reduced, but no operand has it"},
      {{{{2}, {3}, {3}}, {{0, 1}, {0, 2}}, 1}, "factor 1 is Parallel, but no result has it"},
      {{{{2}, {3, FactorKind(9)}}, {{0, 1}, {0, 1}}, 1}, "the kind of factor 1 is unknown"},
      {{plain, {{0, 1}, {0, 1}}, 1, Linearity(9)}, "its linearity is unknown"},
      {{{{2}, {3, max}, {3}}, {{0, 1}, {0, 2}}, 1, Linearity::Joint},
       "it is linear, but takes a maximum"}};
  for (const auto &[rule, fault] : cases) {
    givenRule = rule;
    EXPECT_THAT(passes("kerf-parallelize", ruled),
                HasSubstr(std::string("'user.ruled' op has a malformed sharding rule: ") + fault));
  }
}

TEST_F(OwnInterfaces, EachPassAloneRefusesAMalformedRule) {
  givenRule.tensors.clear();
  for (StringRef pass :
       {"kerf-factor-dims", "kerf-split-fused", "kerf-clone-broadcasts", "kerf-solve-tp",
        "kerf-propagate", "kerf-differentiate", "kerf-reshard", "kerf-verify-layouts",
        "kerf-localize", "kerf-verify-padding", "kerf-legalize", "kerf-to-exec",
        "kerf-raise-upstream", "kerf-to-upstream"})
    EXPECT_THAT(passes(pass, ruled), HasSubstr("malformed sharding rule")) << pass.str();
}

} // namespace
} // namespace kerf
