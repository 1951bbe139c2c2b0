// Predictions from a few layers, against compiles of the whole model.

#include "Search/Predictor.h"

#include "kerf/Import/Import.h"
#include "kerf/Passes/Passes.h"

#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>

namespace kerf {
namespace {

class Predictions : public testing::Test {
protected:
  void SetUp() override {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    auto imported = importModel(KERF_SOURCE_DIR "/test/Plan/Inputs/deep.json", context,
                                {.batchSize = 32, .seqLen = 2048});
    ASSERT_TRUE(imported.ok()) << imported.error().str();
    model = std::move(*imported);
    tidy = model->clone();
    const CompileContext compile{*tidy, request.options};
    ASSERT_TRUE(
        compile
            .run([&](OpPassManager &passes) { buildPreProcessPipeline(passes, request.options); })
            .ok());
  }

  void expectClose(StringRef mesh, CompileOptions plan) {
    plan.mesh = *Mesh::parse(mesh);
    SCOPED_TRACE(formatFlags(plan));
    const Layers layers(getModel(*tidy));
    request.options = plan;
    const Result<PlanCost> predicted = Predictor(layers, request).predict(plan)[0];
    ASSERT_TRUE(predicted.ok()) << predicted.error().str();
    const PlanCost real = PlanCost::of(PortableModel(*model).compile(plan, request.cluster).report);
    EXPECT_NEAR(predicted->seconds / real.seconds, 1, 0.03);
    EXPECT_NEAR(predicted->bytes / real.bytes, 1, 0.1);
    EXPECT_NEAR(predicted->sent / real.sent, 1, 0.03);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> model, tidy;
  SearchRequest request{.options = {.train = true}};
};

TEST_F(Predictions, ComeFromCopiesWithFewerLayersAndOnlyTheirWeights) {
  const Layers layers(getModel(*tidy));
  EXPECT_EQ(layers.count(), 16);
  EXPECT_EQ(layers.splitPointAt(2), "model.layers.2");
  const OwningOpRef<ModuleOp> copy = layers.keepFirst(3);
  EXPECT_TRUE(succeeded(verify(*copy)));
  EXPECT_EQ(Layers(getModel(*copy)).count(), 3);
  EXPECT_EQ(getModel(*tidy).getNumArguments() - getModel(*copy).getNumArguments(), 13 * 9);
}

TEST_F(Predictions, HoldWithoutAPipeline) {
  expectClose("fsdp=8", {.train = true});
  expectClose("dp=2,tp=4", {.sequenceParallel = true, .microbatches = 2, .train = true});
}

TEST_F(Predictions, HoldForMoreStagesThanWereCompiled) {
  expectClose("pp=4,fsdp=2", {.schedule = "zero-bubble", .microbatches = 16, .train = true});
  expectClose("pp=4,tp=2",
              {.schedule = "interleaved", .stagesPerRank = 2, .microbatches = 8, .train = true});
}

TEST_F(Predictions, HoldWhereWeightsAreGatheredAhead) {
  expectClose("pp=2,fsdp=16", {.schedule = "1f1b",
                               .microbatches = 2,
                               .train = true,
                               .recompute = Recompute::Full,
                               .reshardAfterForward = ReshardAfterForward::Always});
}

TEST_F(Predictions, HoldIfPatternsNameSomeLayers) {
  expectClose("dp=8", {.train = true, .freeze = "model.layers.[0-5][.].*"});
  expectClose("dp=8",
              {.train = true, .noDecay = "model.layers.15.*", .statsModules = "model.layers.12"});
  // The gradient passes through the last layers, and never reaches the first.
  expectClose("dp=8", {.train = true, .freeze = "model.(embed_tokens|layers.([0-4]|1[0-5]))[.].*"});
  expectClose(
      "pp=4,dp=2",
      {.schedule = "1f1b", .microbatches = 8, .train = true, .freeze = "model.layers.[0-7][.].*"});
}

} // namespace
} // namespace kerf
