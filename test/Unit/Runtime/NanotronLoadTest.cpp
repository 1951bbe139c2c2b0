// Reading a folder in Nanotron's layout that has no manifest, and so may be anything.

#include "Files.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Support/Json.h"

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;

/// Step 3, with the vector or matrix 'a.w'.
class NanotronLoadTest : public FolderTest {
protected:
  void SetUp() override {
    FolderTest::SetUp();
    put("latest.txt", "3\n");
    put("3/checkpoint_metadata.json", R"({"version": "1.5"})");
  }

  static std::string rank(int tp, int size = 2) {
    return "_pp-rank-0-of-1_tp-rank-" + std::to_string(tp) + "-of-" + std::to_string(size);
  }
  void shard(const std::string &suffix, const std::vector<int64_t> &shape,
             const std::vector<int32_t> &values, const std::string &whole, const std::string &pairs,
             const Json &changes = Json::object()) {
    Json header = {
        {"data", {{"dtype", "I32"}, {"shape", shape}, {"data_offsets", {0, 4 * values.size()}}}},
        {"__metadata__",
         {{"version", "1.5"}, {"unsharded_shape", whole}, {"local_global_slices_pairs", pairs}}}};
    header.merge_patch(changes);
    put("3/model/a/model_w" + suffix + ".safetensors", safetensors(header.dump(), bytesOf(values)));
  }
  /// The first half of a vector of 4.
  void firstHalf() { shard(rank(0), {2}, {0, 1}, "(4,)", "None,None,None#0,2,None"); }

  std::string error() const { return errorOf(TensorFile::open(folder)); }
  std::vector<int32_t> values() const {
    Result<TensorFile> file = TensorFile::open(folder);
    EXPECT_EQ(errorOf(file), "");
    if (!file.ok())
      return {};
    Result<StoredTensor> whole = file->find("a.w")->assembled();
    return valuesAt<int32_t>(whole->data, *denseBytes(DType::U8, whole->shape));
  }
};

TEST_F(NanotronLoadTest, JoinsChunksStridesAndEmptyShards) {
  const std::string shape = "(np.int64(2), 4)";
  shard(rank(0, 3), {2, 2}, {0, 2, 4, 6}, shape, "None,None,None|0,2,1#None,None,None|0,None,2");
  shard(rank(1, 3), {2, 2}, {5, 7, 1, 3}, shape,
        "0,1,None|None,None,None#1,2,None|1,4,2;1,2,None|None,None,None#0,1,None|1,5,2");
  shard(rank(2, 3), {2, 0}, {}, shape, "None,None,None|None,None,None#None,None,None|4,4,None");
  put("3/model/a/notes.txt", "");
  put("3/model/a.bak/model_w.safetensors", "");
  put("3/optimizer/optimizer_pp-0-of-1_tp-0-of-3_exp-0-of-1.pt", "never read");
  EXPECT_THAT(values(), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));

  const Binding lastColumns{
      Role::Parameter, "a.w", {}, DType::I64, {2, 4}, {0, 0}, {{2, 0, 1, {}}, {4, 1, 1, {{1, 2}}}}};
  std::vector<int64_t> share(4);
  EXPECT_EQ(errorOf(readShard(lastColumns, 1, *TensorFile::open(pathOf("3"))->find("a.w"),
                              reinterpret_cast<char *>(share.data()))),
            "");
  EXPECT_THAT(share, ElementsAre(2, 3, 6, 7));
}

TEST_F(NanotronLoadTest, ReadsScalarsAndTheShardsOfExperts) {
  shard("", {}, {7}, "", "", {{"__metadata__", nullptr}});
  EXPECT_THAT(values(), ElementsAre(7));
  fs::remove_all(pathOf("3/model"));
  shard(rank(0, 1) + "_exp-rank-0-of-2", {1}, {8}, "(2,)", "None,None,None#0,1,None");
  shard(rank(0, 1) + "_exp-rank-1-of-2", {1}, {9}, "(2,)", "None,None,None#1,2,None");
  EXPECT_THAT(values(), ElementsAre(8, 9));
}

TEST_F(NanotronLoadTest, RefusesBadSlices) {
  firstHalf();
  for (auto [pairs, message] :
       {std::pair("", "which are not LOCAL#GLOBAL"),
        {"0,2,None#2,4,None#0,2,None", "which are not LOCAL#GLOBAL"},
        {"0,2,None#2,4", "the slice '2,4', which is not a rising start,stop,step"},
        {"0,2,None#-2,None,None", "is not a rising"},
        {"0,2,None#4,2,None", "is not a rising"},
        {"0,2,None#2,4,0", "is not a rising"},
        {"0,2,None#2,99999999999999999999,None", "is not a rising"},
        {"0,2,None#3,5,None", "the slice '3,5,None', which leaves a tensor of 4"},
        {"1,3,None#2,4,None", "which leaves a tensor of 2"},
        {"0,2,None|0,1,None#2,4,None", "for a tensor of 2"},
        {"0,1,None#2,4,None", "pairs slices of different sizes"},
        {"0,2,None#2,4,None;0,2,None#2,4,None", "more elements than its 2"},
        {"0,1,None#2,3,None;0,1,None#3,4,None", "has local slices that overlap"},
        {"0,1,None#2,3,None;1,2,None#2,3,None", "has global slices that overlap"},
        {"0,2,None#1,3,None", "tp-rank-1-of-2.safetensors' overlap"},
        {"0,1,None#2,3,None", "hold 3 of its 4 elements\n"}}) {
    shard(rank(1), {2}, {2, 3}, "(4,)", pairs);
    EXPECT_THAT(error(), HasSubstr(message)) << pairs;
  }
}

TEST_F(NanotronLoadTest, RefusesBadHeaders) {
  firstHalf();
  EXPECT_THAT(error(), HasSubstr("hold 2 of its 4 elements, and there is none from tp rank 1"));
  for (auto [changes, message] :
       {std::pair(R"({"__metadata__": null})", "has no 'version' in its metadata"),
        {R"({"__metadata__": {"version": "one"}})", "has 'one' for its version"},
        {R"({"__metadata__": {"version": "1.10"}})", "but this kerf reads up to '1.5'"},
        {R"({"__metadata__": {"unsharded_shape": 4}})", "has no 'unsharded_shape'"},
        {R"({"__metadata__": {"unsharded_shape": "[4]"}})", "has '[4]' for its unsharded_shape"},
        {R"x({"__metadata__": {"unsharded_shape": "(4, 1)"}})x", "is 2, but has '(4, 1)'"},
        {R"x({"__metadata__": {"unsharded_shape": "(5,)"}})x", "are of weights of 4 and 5"},
        {R"({"data": {"dtype": "F32"}})", "are I32 and F32"},
        {R"({"data": {"dtype": "F8_E4M3"}})", "which kerf does not support"},
        {R"({"data": {"shape": [3]}})", "is damaged"},
        {R"({"data": null, "other": {"dtype": "I32", "shape": [2], "data_offsets": [0, 8]}})",
         "has no tensor 'data'"}}) {
    shard(rank(1), {2}, {2, 3}, "(4,)", "None,None,None#2,4,None", Json::parse(changes));
    EXPECT_THAT(error(), HasSubstr(message)) << changes;
  }
}

TEST_F(NanotronLoadTest, AHugeShapeAllocatesNothing) {
  shard(rank(0), {2}, {0, 1}, "(1000000000000000,)", "None,None,None#0,2,None");
  EXPECT_THAT(error(), HasSubstr("hold 2 of its 1000000000000000 elements"));
}

TEST_F(NanotronLoadTest, RefusesTheShardsOfTwoMeshes) {
  firstHalf();
  shard(rank(2, 4), {1}, {2}, "(4,)", "None,None,None#2,3,None");
  shard(rank(3, 4), {1}, {3}, "(4,)", "None,None,None#3,4,None");
  EXPECT_THAT(error(), HasSubstr("are from different meshes"));
}

TEST_F(NanotronLoadTest, RefusesBadFolders) {
  EXPECT_THAT(error(), HasSubstr("3', which latest.txt names, is not a step of Nanotron's"));
  fs::create_directory(pathOf("3/model"));
  EXPECT_THAT(error(), HasSubstr("has no file like model_weight.safetensors"));
  fs::create_directory_symlink(folder, pathOf("3/model/circle"));
  EXPECT_THAT(error(), HasSubstr("circle' is a link to a folder"));
  put("3/checkpoint_metadata.json", R"({"version": "2.0"})");
  EXPECT_THAT(error(), HasSubstr("is of Nanotron's version '2.0'"));
  for (const char *text : {"", "../3", "-3", "3 4"}) {
    put("latest.txt", text);
    EXPECT_THAT(error(), HasSubstr("latest.txt' does not hold the number of a step")) << text;
  }
}

} // namespace
} // namespace kerf::rt
