// The search, against compiling every plan.

#include "kerf/Plan/Search.h"
#include "kerf/Import/Import.h"
#include "kerf/Passes/Passes.h"
#include "kerf/Plan/Planning.h"

#include <gtest/gtest.h>

namespace kerf {
namespace {

/// A two-layer Llama that is wide enough for flops, bytes and latency all to matter.
class Searches : public testing::Test {
protected:
  void SetUp() override {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    auto imported = importModel(KERF_SOURCE_DIR "/test/Plan/Inputs/small.json", context,
                                {.batchSize = 6, .seqLen = 2048});
    ASSERT_TRUE(imported.ok()) << imported.error().str();
    model = std::move(*imported);
    request.options.precision = Precision::BF16;
  }

  /// The fastest first.
  std::vector<Finalist> compileAll() {
    std::vector<Finalist> all;
    Result<std::vector<CompileOptions>> plans = listPlans(*model, request);
    for (CompileOptions &options : *plans) {
      OwningOpRef<ModuleOp> module = model->clone();
      Report report;
      const Status status = planModel(module, options, report, {}, request.cluster);
      EXPECT_TRUE(status.ok()) << formatFlags(options) << ": " << status.error().str();
      all.push_back({options, report.estimatedStepSeconds, report.memory.total});
    }
    std::ranges::sort(all, {}, &Finalist::estimatedStepSeconds);
    return all;
  }

  /// Returns how many plans the search compiled.
  int64_t expectBestOf(std::vector<Finalist> all) {
    std::erase_if(all, [&](const Finalist &plan) {
      return plan.memoryBytes > request.maxMemory.value_or(INT64_MAX);
    });
    const Result<Report> found = searchPlans(*model, request);
    if (!found.ok()) {
      ADD_FAILURE() << found.error().str();
      return 0;
    }
    EXPECT_EQ(found->estimatedStepSeconds, found->search->best[0].estimatedStepSeconds);
    EXPECT_EQ(found->search->best.size(), std::min<size_t>(all.size(), 5));
    // Plans that are fitted to the memory are not among `all`, and can only better the list.
    const bool isFitted = llvm::any_of(found->search->best, [](const Finalist &own) {
      return own.options.recompute == Recompute::Auto;
    });
    EXPECT_TRUE(request.maxMemory || !isFitted);
    for (auto [own, best] : llvm::zip(found->search->best, all))
      EXPECT_TRUE(isFitted ? own.estimatedStepSeconds <= best.estimatedStepSeconds
                           : own.estimatedStepSeconds == best.estimatedStepSeconds)
          << formatFlags(own.options) << " in place of " << formatFlags(best.options);
    return found->search->compiled;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> model;
  SearchRequest request{.devices = 4};
};

TEST_F(Searches, FindTheBestFiveForTraining) {
  request.options.train = true;
  const std::vector<Finalist> all = compileAll();
  EXPECT_LT(expectBestOf(all), std::ssize(all) / 2);

  // The fastest does not fit, and then only a fifth of them do.
  request.maxMemory = all[0].memoryBytes - 1;
  expectBestOf(all);
  auto sizes = llvm::map_to_vector(all, std::mem_fn(&Finalist::memoryBytes));
  llvm::sort(sizes);
  request.maxMemory = sizes[sizes.size() / 5];
  expectBestOf(all);
}

TEST_F(Searches, FindTheBestFiveAcrossASlowNetwork) {
  request.options.train = true;
  request.given = {"recompute"};
  request.cluster.devicesPerNode = 2;
  request.cluster.network.bandwidth = 5e9;
  expectBestOf(compileAll());
}

TEST_F(Searches, FindTheBestFiveForAForwardPassOnAnUnevenMesh) {
  request.devices = 6;
  expectBestOf(compileAll());
}

TEST_F(Searches, FindTheSameOnAnyNumberOfThreads) {
  request.options.train = true;
  auto searchOn = [&](unsigned threads) {
    request.threads = threads;
    const Result<Report> found = searchPlans(*model, request);
    return found.ok() ? formatTables(*found) : "";
  };
  const std::string alone = searchOn(1);
  EXPECT_NE(alone.find("Search: the best of"), std::string::npos);
  EXPECT_EQ(searchOn(5), alone);
}

TEST_F(Searches, RefuseOnlyIfNoPlanFits) {
  const std::vector<Finalist> all = compileAll();
  request.maxMemory = std::ranges::min(all, {}, &Finalist::memoryBytes).memoryBytes;
  expectBestOf(all);
  --*request.maxMemory;
  const Result<Report> found = searchPlans(*model, request);
  ASSERT_FALSE(found.ok());
  EXPECT_NE(found.error().message.find("which is 1 B more"), std::string::npos)
      << found.error().message;
}

} // namespace
} // namespace kerf
