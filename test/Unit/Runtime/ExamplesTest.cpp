// Reading chosen examples, and recognising data and frozen weights from samples.

#include "Train/Examples.h"
#include "FakeTraining.h"
#include "kerf/Formats/Checkpoint/FrozenWeights.h"
#include "kerf/Formats/WholeTensors.h"

#include <numeric>

namespace kerf::rt {
namespace {

class ExamplesTest : public FakeTraining {
protected:
  /// Row i has the tokens i, i + 1, i + 2 and i + 3, and its labels are the next ones.
  std::string putRows(const std::string &name, int64_t first, int64_t count) {
    std::vector<int64_t> numbers(count + 4);
    std::iota(numbers.begin(), numbers.end(), first);
    auto from = [&](const int64_t &start) {
      return StoredTensor{DType::I64, {count, 4}, {1, 1}, reinterpret_cast<const char *>(&start)};
    };
    const std::string path = put(name, "");
    EXPECT_EQ(
        errorOf(writeTensors(
            path, {{"ids", from(numbers[0]), DType::I64}, {"labels", from(numbers[1]), DType::I64}},
            {})),
        "");
    return path;
  }
  Result<std::unique_ptr<Examples>> open(const std::string &path,
                                         Examples::Purpose purpose = Examples::Evaluation) {
    if (purpose == Examples::Training)
      request.train.tokenType.reset();
    return Examples::open(path, request.train, program, purpose);
  }
  static std::vector<int64_t> firstTokens(const Examples &data, const std::vector<int64_t> &rows) {
    const Result<Batch> batch = data.read(rows);
    if (!batch.ok())
      return {};
    const std::vector<int64_t> ids = valuesAt<int64_t>(batch->at("ids").data, 12);
    return {ids[0], ids[4], ids[8]};
  }
};

TEST_F(ExamplesTest, ReadsAnyExamplesOfAnyKindOfData) {
  EXPECT_THAT(firstTokens(**open(request.train.data), {9, 0, 0}), ElementsAre('K', 'a', 'a'));
  for (int64_t rows : {2, 3, 4}) {
    const auto data = open(putRows("rows.safetensors", 10, rows));
    ASSERT_EQ(errorOf(data), "");
    EXPECT_EQ((*data)->count, rows);
    EXPECT_EQ((*data)->batchSize, 3);
    EXPECT_THAT(firstTokens(**data, {1, 0, 1}), ElementsAre(11, 10, 11));
    EXPECT_THAT(firstTokens(**data, {0, 0, rows}), ElementsAre());
  }
}

TEST_F(ExamplesTest, TrainingNeedsAWholeBatch) {
  putRows("set/a.safetensors", 0, 1);
  putRows("set/b.safetensors", 1, 0);
  putRows("set/c.safetensors", 1, 1);
  EXPECT_THAT(errorOf(open(pathOf("set"), Examples::Training)),
              HasSubstr("has 2 rows in all, but a batch takes 3"));
  putRows("set/d.safetensors", 2, 1);
  EXPECT_THAT(firstTokens(**open(pathOf("set"), Examples::Training), {0, 1, 2}),
              ElementsAre(0, 1, 2));
}

TEST_F(ExamplesTest, KnowsTheChecksumOfVersion3) {
  const auto data = open(putRows("rows.safetensors", 0, 5));
  EXPECT_TRUE((*data)->continues({.dataChecksum = checksumText(contentsOf("rows.safetensors"))}));
  EXPECT_FALSE((*data)->continues({.dataChecksum = checksumText("other")}));
  EXPECT_FALSE((*data)->continues((*open(putRows("other.safetensors", 1, 5)))->start));
}

TEST_F(ExamplesTest, ASampleDoesNotDependOnTheFiles) {
  putRows("set/a.safetensors", 0, 7);
  putRows("set/b.safetensors", 7, 499'993);
  const auto whole = open(putRows("whole.safetensors", 0, 500'000));
  EXPECT_TRUE((*whole)->continues((*open(pathOf("set")))->start));
}

TEST(FingerprintTest, DependsOnTheValuesAndNotOnTypeOrStrides) {
  constexpr int64_t size = 300;
  std::vector<float> rows(size * size);
  std::vector<double> columns(size * size);
  for (int64_t i = 0; i < size * size; ++i)
    columns[i % size * size + i / size] = rows[i] = i;
  const StoredTensor narrow{
      DType::F32, {size, size}, {size, 1}, reinterpret_cast<const char *>(rows.data())};
  const StoredTensor wide{
      DType::F64, {size, size}, {1, size}, reinterpret_cast<const char *>(columns.data())};
  for (const bool readsAll : {false, true})
    EXPECT_EQ(*fingerprintOf(narrow, readsAll), *fingerprintOf(wide, readsAll));
  rows[1100] = 0;
  EXPECT_NE(*fingerprintOf(narrow, true), *fingerprintOf(wide, true));
  rows.back() = 0;
  EXPECT_NE(*fingerprintOf(narrow, false), *fingerprintOf(wide, false));
}

} // namespace
} // namespace kerf::rt
