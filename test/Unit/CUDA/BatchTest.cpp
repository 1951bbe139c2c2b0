#include "Emulator/Prelude.h"

#include "CUDA/Gpu.h"
#include "CUDA/Kernels/Batch.cuh"
#include "EmulatedTest.h"

namespace kerf::cuda {
namespace {

constexpr uint32_t fewBlocks = 1, manyBlocks = 1001;
constexpr int64_t bufferBytes = 4096;

/// Each block counts its runs, in steps that tell the kernels apart.
void countRun(int32_t *counts, unsigned block, int step) {
  store(counts + block, load(counts + block) + step);
}
void plain(int32_t *counts) { countRun(counts, blockIdx.x, 100); }
void batched(const KerfBatchTable table, const char *, char *outputs) {
  const BatchEntry entry(table);
  countRun(entry.buffer<int32_t>(outputs, 0), entry.block(), 1 + int(entry.member()));
}

class BatchTest : public EmulatedTest {
protected:
  /// Launches each of `sequence` on a buffer of its own. Returns what all of a launch's blocks have
  /// counted, or -1 if they differ or others have counted too.
  static std::vector<int> run(const std::vector<rt::Launch> &sequence, int steps,
                              bool isTimed = false) {
    static const KerfKernel kernels[] = {{"few", 1, launch<plain, fewBlocks, 1>},
                                         {"many", 1, launch<plain, manyBlocks, 1>}};
    static const KerfBatchMember members[] = {{0, fewBlocks}, {1, manyBlocks}};
    static const KerfBatch batches[] = {{"both", 2, members, launchBatch<batched, 1, 0>}};
    rt::Program program;
    for (const rt::Launch &each : sequence)
      program.step.push_back(
          {rt::Launch{each.kernel, {std::ssize(program.step) * bufferBytes}, each.alongside}});

    std::vector<int32_t> counts(sequence.size() * bufferBytes / 4);
    std::vector<rt::Span> spans;
    Gpu gpu(program, kernels, {}, steps, batches);
    auto execute = [&]() -> Status {
      KERF_TRY(gpu.allocateArena(4 * std::ssize(counts)));
      KERF_TRY(gpu.upload(0, counts.data(), 4 * std::ssize(counts)));
      KERF_TRY(gpu.beginSteps());
      for (int step = 0; step < steps; ++step)
        KERF_TRY(isTimed ? gpu.runTimedStep(spans) : gpu.runStep());
      return gpu.download(0, counts.data(), 4 * std::ssize(counts));
    };
    EXPECT_EQ(messageOf(execute()), "ok");
    EXPECT_EQ(spans.size(), isTimed ? steps * sequence.size() : 0);

    std::vector<int> found;
    for (const rt::Launch &each : sequence) {
      const auto own = std::span(counts).subspan(found.size() * bufferBytes / 4, bufferBytes / 4);
      std::vector<int32_t> expected(members[each.kernel].blocks, own[0]);
      expected.resize(own.size());
      found.push_back(std::ranges::equal(own, expected) ? own[0] : -1);
    }
    return found;
  }
};

using testing::ElementsAre;

TEST_F(BatchTest, RunsEachBlockOnceInEachStep) {
  const std::vector<rt::Launch> sequence = {{1}, {0, {}, true}, {0, {}, true}, {1, {}, true},
                                            {0}, {0},           {1, {}, true}};
  EXPECT_THAT(run(sequence, 1), ElementsAre(2, 1, 1, 2, 100, 1, 2));
  EXPECT_THAT(run(sequence, 3), ElementsAre(6, 3, 3, 6, 300, 3, 6));
}

TEST_F(BatchTest, IssuesLaunchesAloneToTimeThem) {
  EXPECT_THAT(run({{0}, {1, {}, true}}, 1, /*isTimed=*/true), ElementsAre(100, 100));
}

TEST_F(BatchTest, IssuesLaunchesAloneIfNoKernelRunsTheirSet) {
  EXPECT_THAT(run({{0, {}, true}, {0, {}, true}}, 1), ElementsAre(100, 100));
}

} // namespace
} // namespace kerf::cuda
