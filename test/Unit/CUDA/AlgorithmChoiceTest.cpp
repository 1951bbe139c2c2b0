// The emulated algorithms differ by hours of an emulated clock, so the host's speed plays no part.

#include "EmulatedTest.h"
#include "HostArena.h"

#include "CUDA/Launch/RankProcesses.h"
#include "kerf/Support/File.h"

#include <filesystem>
#include <fstream>

namespace kerf {
namespace {

namespace fs = std::filesystem;
using emulator::blas;

class AlgorithmChoiceTest : public EmulatedTest {
protected:
  void SetUp() override {
    EmulatedTest::SetUp();
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    setenv("KERF_CACHE_DIR", folder.c_str(), 1);
    unsetenv("KERF_TUNE_MATMULS");
    blas().hours = {3, 4, 1, 2};
  }
  void TearDown() override {
    fs::remove_all(folder);
    unsetenv("KERF_TUNE_MATMULS");
    blas() = {};
  }

  /// Adds a product to its own result, so that a stray run of it shows.
  rt::Program product(int64_t rows = 4) {
    auto matrix = [&] {
      return rt::Strided{arena.addRandom(rt::DType::F32, 16), {4 * rows, 4, 1}};
    };
    rt::Matmul matmul = {rt::DType::F32, 1, rows, 4, 4, matrix(), matrix(), matrix()};
    matmul.addend = matmul.out;
    rt::Program program;
    program.step = {{matmul}};
    return program;
  }

  /// Which algorithm a run's step uses, and whether the run timed any.
  std::string run() {
    blas().products = 0;
    if (const Status status = arena.run(product()); !status.ok())
      return status.error().message;
    return std::to_string(blas().lastAlgorithm) + (blas().products > 1 ? " timed" : "");
  }

  /// Every rank finds another algorithm fastest: rank r, number r + 1. All have their own caches.
  std::string runRanks(const rt::Program &program, const std::vector<uint32_t> &expected,
                       const std::function<void()> &onSecondRank = nullptr) {
    EXPECT_EQ(messageOf(emulator::installGpus(program.numRanks())), "ok");
    ncclUniqueId id = {};
    EXPECT_EQ(ncclGetUniqueId(&id), ncclSuccess);
    return messageOf(cuda::runRankProcesses(program.numRanks(), [&](int64_t rank) -> Status {
      blas().hours.assign(8, 2);
      blas().hours[rank + 1] = 1;
      if (rank == 1 && onSecondRank)
        onSecondRank();
      setenv("KERF_CACHE_DIR", (folder + "/" + std::to_string(rank)).c_str(), 1);
      KERF_TRY(arena.run(program, 1, {rank, int(rank), id}));
      if (blas().lastAlgorithm == expected[rank])
        return {};
      return Error{"rank " + std::to_string(rank) + " uses " +
                   std::to_string(blas().lastAlgorithm)};
    }));
  }

  std::string cachedFile() const { return fs::directory_iterator(folder + "/matmuls")->path(); }

  std::string folder = testing::TempDir() + "kerf-XXXXXX";
  HostArena arena;
};

TEST_F(AlgorithmChoiceTest, TimesTheCandidatesOnceForEachLibrary) {
  EXPECT_EQ(run(), "2 timed");
  blas().hours = {3, 1, 4, 2};
  EXPECT_EQ(run(), "2");
  ++blas().version;
  EXPECT_EQ(run(), "1 timed");
}

TEST_F(AlgorithmChoiceTest, KeepsTf32Apart) {
  EXPECT_EQ(run(), "2 timed");
  blas().hours = {3, 1, 4, 2};
  arena.tf32 = true;
  EXPECT_EQ(run(), "1 timed");
  EXPECT_EQ(run(), "1");
  arena.tf32 = false;
  EXPECT_EQ(run(), "2");
}

TEST_F(AlgorithmChoiceTest, LeavesWhatIsLoadedAlone) {
  const rt::Program program = product();
  const int64_t out = std::get<rt::Matmul>(program.step[0].operation).out.offset;
  const double loaded = 7;
  cuda::Gpu gpu(program, nullptr, {}, 1);
  double found = 0;
  ASSERT_EQ(messageOf(gpu.allocateArena(out + 64)), "ok");
  ASSERT_EQ(messageOf(gpu.upload(out, &loaded, sizeof loaded)), "ok");
  ASSERT_EQ(messageOf(gpu.beginSteps()), "ok");
  ASSERT_EQ(messageOf(gpu.download(out, &found, sizeof found)), "ok");
  EXPECT_GT(blas().products, 0);
  EXPECT_EQ(found, loaded);
}

TEST_F(AlgorithmChoiceTest, TimesOnRandomNumbersOfTheOperandsType) {
  // Each matrix has its own 2,048 bytes, and the bias comes last.
  constexpr int64_t side = 8, count = 2 * side * side, room = 2048;
  for (const rt::DType dtype : {rt::DType::F16, rt::DType::BF16, rt::DType::F32, rt::DType::F64}) {
    auto matrix = [](int64_t place) { return rt::Strided{place * room, {side * side, side, 1}}; };
    rt::Program program;
    program.step = {{rt::Matmul{dtype, 2, side, side, side, matrix(0), matrix(1), matrix(2),
                                rt::Strided{3 * room, {0, 0, 1}}}}};
    cuda::Gpu gpu(program, nullptr, {}, 1);
    ASSERT_EQ(messageOf(gpu.allocateArena(4 * room)), "ok");
    auto read = [&](int64_t place, int64_t elements) {
      std::vector<char> bytes(room);
      std::vector<double> values(elements);
      EXPECT_EQ(messageOf(gpu.download(place * room, bytes.data(), room)), "ok");
      rt::convert(dtype, bytes.data(), 1, rt::DType::F64, values.data(), elements);
      return values;
    };
    using namespace testing;
    for (const auto &values : {read(0, count), read(1, count)}) {
      EXPECT_THAT(values, Each(DoubleNear(0, 1)));
      EXPECT_THAT(values, AllOf(Contains(Lt(-0.5)), Contains(Gt(0.5))));
      EXPECT_GT(std::set(values.begin(), values.end()).size(), count / 2);
    }
    EXPECT_NE(read(0, count), read(1, count));
    // Unwritten memory is NaN: none has reached the product, and none past the bias was filled.
    EXPECT_THAT(read(2, count), Each(DoubleNear(0, side + 1)));
    EXPECT_THAT(read(3, side + 1).back(), IsNan());
  }
}

TEST_F(AlgorithmChoiceTest, CanBeTurnedOff) {
  EXPECT_EQ(run(), "2 timed");
  setenv("KERF_TUNE_MATMULS", "0", 1);
  EXPECT_EQ(run(), "0");
  setenv("KERF_TUNE_MATMULS", "no", 1);
  EXPECT_EQ(run(), "KERF_TUNE_MATMULS is 'no'");
}

TEST_F(AlgorithmChoiceTest, TimesAgainIfTheLibraryRefusesTheCachedOne) {
  EXPECT_EQ(run(), "2 timed");
  blas().hours = {2, 1};
  EXPECT_EQ(run(), "1 timed");
}

TEST_F(AlgorithmChoiceTest, ReplacesADamagedFile) {
  EXPECT_EQ(run(), "2 timed");
  std::string good;
  std::getline(std::ifstream(cachedFile()), good);
  auto changed = [&](const std::string &from, const std::string &to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  for (const std::string &bad :
       {std::string(), good.substr(0, 50), std::string("[1]"), changed("[4096", "[1024"),
        changed("[4096", "[\"x\""), changed("\"kerf_matmul\":1", "\"kerf_matmul\":2")}) {
    ASSERT_EQ(messageOf(writeFile(cachedFile(), bad)), "ok");
    EXPECT_EQ(run(), "2 timed") << bad;
    EXPECT_EQ(run(), "2");
  }
}

TEST_F(AlgorithmChoiceTest, DoesWithoutAFolder) {
  ASSERT_EQ(messageOf(writeFile(folder + "/matmuls", "not a folder")), "ok");
  EXPECT_EQ(run(), "2 timed");
  EXPECT_EQ(run(), "2 timed");
}

TEST_F(AlgorithmChoiceTest, ReadsVersion1) {
  fs::copy(KERF_FORMAT_SAMPLES "/matmuls.v1", folder + "/matmuls");
  blas().hours = {1, 2, 3};
  EXPECT_EQ(run(), "2");
}

TEST_F(AlgorithmChoiceTest, RanksFollowTheFirstIfTheyHaveItsLibrary) {
  rt::Program program = product();
  program.mesh = {{"dp", 3}};
  EXPECT_EQ(runRanks(program, {1, 1, 1}), "ok");
  EXPECT_EQ(runRanks(program, {1, 0, 1}, [] { ++blas().version; }), "ok");
}

TEST_F(AlgorithmChoiceTest, ARankThatCannotFollowIsAnError) {
  rt::Program program = product();
  program.mesh = {{"dp", 2}};
  EXPECT_THAT(runRanks(program, {1, 1}, [] { blas().hours = {1}; }),
              testing::HasSubstr("cuBLASLt refuses the algorithm that rank 0 chose"));
}

TEST_F(AlgorithmChoiceTest, StagesAgreeOnTheProductsThatTheyShare) {
  const rt::Program program = {.mesh = {{"pp", 3}, {"dp", 2}},
                               .parts = {product(4), product(2), product(4)},
                               .partAxis = rt::RankAxis{2, 3}};
  EXPECT_EQ(runRanks(program, {1, 1, 3, 3, 1, 1}), "ok");
}

} // namespace
} // namespace kerf
