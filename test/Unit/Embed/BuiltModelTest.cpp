// Models that the embedder builds, with their weights in memory.

#include "Calls.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Plan/DeriveLayoutMap.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

namespace kerf {
namespace {

using rt::TensorView;
using testing::HasSubstr;

/// Two products of one 4x4 weight, with {0} and {1} rows. Splitting the weight by its rows sums the
/// first, and by its columns the second, so the solver's choice depends on which is larger.
constexpr const char *twoProducts = R"(
  func.func @main(%a: tensor<{0}x4xf32> {{kerf.input = "a"}, %b: tensor<{1}x4xf32> {{kerf.input = "b"},
                  %w: tensor<4x4x{2}> {{kerf.param = "w"})
      -> (tensor<{0}x4xf32> {{kerf.output = "aw"}, tensor<{1}x4xf32> {{kerf.output = "bw"}) {{
    %v = {3}
    %aw = kerf.einsum "ni,ij->nj" %a, %v : (tensor<{0}x4xf32>, tensor<4x4xf32>) -> tensor<{0}x4xf32>
    %bw = kerf.einsum "nj,ij->ni" %b, %v : (tensor<{1}x4xf32>, tensor<4x4xf32>) -> tensor<{1}x4xf32>
    return %aw, %bw : tensor<{0}x4xf32>, tensor<{1}x4xf32>
  })";

class BuiltModel : public testing::Test {
protected:
  BuiltModel() {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    std::iota(w.begin(), w.end(), 0);
    options.parameters["w"] = TensorView::of(w, {4, 4});
  }

  OwningOpRef<ModuleOp> parse(StringRef text) {
    return parseSourceString<ModuleOp>(text, &context);
  }
  OwningOpRef<ModuleOp> build(int64_t a, int64_t b, StringRef element = "f32") {
    const std::string cast =
        ("kerf.elementwise cast %w : (tensor<4x4x" + element + ">) -> tensor<4x4xf32>").str();
    return parse(llvm::formatv(twoProducts, a, b, element, cast).str());
  }
  Runner::ModelBuilder builder() {
    return [this](const Runner::Shapes &shapes) -> Result<OwningOpRef<ModuleOp>> {
      const int64_t a = shapes.empty() ? 2 : shapes.at("a")[0];
      return build(a, shapes.empty() ? 2 : shapes.at("b")[0], a == 7 ? "f64" : "f32");
    };
  }

  /// Rows of ones give the sums of the weight's columns, and of its rows.
  static void check(Runner &runner, int64_t a, int64_t b) {
    const std::vector<float> first(a * 4, 1), second(b * 4, 1);
    rt::HostTensors outputs = must(
        runner.call({{"a", TensorView::of(first, {a, 4})}, {"b", TensorView::of(second, {b, 4})}}));
    std::vector<float> columns, rows;
    for (int64_t at = 0; at < a; ++at)
      columns.insert(columns.end(), {24, 28, 32, 36});
    for (int64_t at = 0; at < b; ++at)
      rows.insert(rows.end(), {6, 22, 38, 54});
    EXPECT_EQ(floatsOf(outputs.at("aw")), columns);
    EXPECT_EQ(floatsOf(outputs.at("bw")), rows);
  }
  static NamedLayout layoutAt(Runner &runner, int64_t a, int64_t b) {
    return must(runner.prepare({{"a", {a, 4}}, {"b", {b, 4}}})).parameters[0].layout;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::array<float, 16> w;
  RunnerOptions options = on("tp=2");
};

TEST_F(BuiltModel, RunsAModuleAndLeavesItAsItWas) {
  OwningOpRef<ModuleOp> module = build(2, 3);
  Runner runner = must(Runner::create(*module, options));
  check(runner, 2, 3);
  EXPECT_TRUE(module->lookupSymbol("main"));
  EXPECT_THAT(errorOf(runner.prepare({{"a", {2, 4}}, {"b", {5, 4}}})),
              HasSubstr("input 'b' has the shape 5x4, but the model fixes it at 3x4"));
}

/// Two weights that become one matrix, in the order in which they are read.
constexpr const char *siblings = R"(
  !rows = tensor<{0}x8xf32>
  !weight = tensor<8x8xf32>
  func.func @main(%x: !rows {{kerf.input = "x"}, %u: !weight {{kerf.param = "u"},
                  %v: !weight {{kerf.param = "v"}) -> !rows {{
    %{1}x = kerf.einsum "ni,ji->nj" %x, %{1} : (!rows, !weight) -> !rows
    %{2}x = kerf.einsum "ni,ji->nj" %x, %{2} : (!rows, !weight) -> !rows
    %y = kerf.elementwise sub %ux, %vx : !rows
    return %y : !rows
  })";

TEST_F(BuiltModel, KeepsJoinedWeightsSideBySide) {
  const std::vector<float> u(64, 3), v(64, 1);
  options = on("");
  options.parameters = {{"u", TensorView::of(u, {8, 8})}, {"v", TensorView::of(v, {8, 8})}};
  Runner runner = must(Runner::create(
      [&](const Runner::Shapes &shapes) -> Result<OwningOpRef<ModuleOp>> {
        const int64_t rows = shapes.empty() ? 2 : shapes.at("x")[0];
        return parse(
            llvm::formatv(siblings, rows, rows == 4 ? "v" : "u", rows == 4 ? "u" : "v").str());
      },
      options));
  // In the other order, they are two products.
  for (int64_t rows : {2, 3, 4, 5}) {
    const std::vector<float> x(rows * 8, 1);
    EXPECT_EQ(floatsOf(must(runner.call(TensorView::of(x, {rows, 8})))),
              std::vector<float>(rows * 8, 16));
    EXPECT_EQ(runner.parameterBytesLoaded(), 512);
  }
}

TEST_F(BuiltModel, KeepsALayoutThatTheSolverWouldChange) {
  Runner runner = must(Runner::create(builder(), options));
  Runner fresh = must(Runner::create(builder(), options));
  const NamedLayout first = layoutAt(runner, 2, 50);
  ASSERT_NE(layoutAt(fresh, 50, 2), first);

  const auto buffers = runner.buffersOf("w");
  w.fill(0);
  EXPECT_EQ(layoutAt(runner, 50, 2), first);
  check(runner, 50, 2);
  check(runner, 2, 50);
  EXPECT_EQ(runner.buffersOf("w"), buffers);
  EXPECT_EQ(runner.parameterBytesLoaded(), sizeof w);
}

TEST_F(BuiltModel, RefusesASecondFormOfAParameter) {
  Runner runner = must(Runner::create(builder(), options));
  check(runner, 2, 2);
  EXPECT_THAT(errorOf(runner.prepare({{"a", {7, 4}}, {"b", {2, 4}}})),
              HasSubstr("these shapes need 'w' in another form"));
  check(runner, 3, 2);
}

TEST_F(BuiltModel, DropsTheProgramThatWasUsedLongestAgo) {
  options.maxPrograms = 2;
  Runner runner = must(Runner::create(builder(), options));
  for (auto [rows, compiles] : {std::pair(2, 1), {3, 2}, {2, 2}, {4, 3}, {2, 3}, {3, 4}}) {
    check(runner, rows, 2);
    EXPECT_EQ(runner.numCompiles(), compiles);
  }
}

TEST_F(BuiltModel, RefusesWhatIsNoModel) {
  EXPECT_THAT(errorOf(Runner::create(ModuleOp())), HasSubstr("there is no module"));
  EXPECT_THAT(errorOf(Runner::create(*parse("module {}"))), HasSubstr("needs a function @main"));
  options.parameters["w"].shape = {2, 8};
  Runner runner = must(Runner::create(builder(), options));
  EXPECT_THAT(errorOf(runner.prepare({{"a", {2, 4}}, {"b", {2, 4}}})),
              HasSubstr("has the shape 2x8, but the model needs 4x4"));
  EXPECT_THAT(runner.buffersOf("w"), testing::IsEmpty());
}

TEST_F(BuiltModel, GivesItsLayoutMap) {
  EXPECT_EQ(must(deriveLayoutMap(*build(50, 2), on("x=2").compile, {{"x", "tp"}})), R"({
  "$version": 1,
  "$roles": {"x": "tp"},
  "w": [null, "x"]
}
)");
}

} // namespace
} // namespace kerf
