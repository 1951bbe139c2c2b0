// Saving in Nanotron's layout keeps the promises of kerf's own.

#include "FakeTraining.h"
#include "kerf/Formats/Export/Export.h"

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <set>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>

/// The process dies before this many more names have changed in a folder. Negative for never.
static std::atomic<int> changesToLive = -1;

static void beforeChange() {
  if (changesToLive-- == 0)
    raise(SIGKILL);
}

// These three take the place of the C library's in this program.
extern "C" int rename(const char *from, const char *to) noexcept {
  beforeChange();
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
extern "C" int unlink(const char *path) noexcept {
  if (access(path, F_OK) == 0)
    beforeChange();
  return unlinkat(AT_FDCWD, path, 0);
}
/// No test loses power, and some save hundreds of times.
extern "C" int fsync(int) { return 0; }

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::AnyOf;
using testing::Each;

class NanotronSaveTest : public FakeTraining {
protected:
  NanotronSaveTest() { useTp(2, 1); }

  /// Both factors of `tp` split the fused weight.
  void useTp(int64_t rows, int64_t columns, const std::string &layout = "nanotron") {
    useMesh(rows, columns);
    program.mesh = {{"tp", rows * columns}};
    program.checkpointLayout = layout;
  }
  Result<Measured> resume(int64_t steps) {
    request.train.resume = request.train.save;
    Result<Measured> measured = train(steps);
    request.train.resume.clear();
    return measured;
  }
  std::set<std::string> namesIn(const std::string &name) const {
    std::set<std::string> names;
    for (const auto &entry : fs::directory_iterator(pathOf(name)))
      names.insert(entry.path().filename());
    return names;
  }
  /// Goes by the files in Nanotron's layout alone.
  std::vector<float> published(const std::string &step, const std::string &name) const {
    EXPECT_EQ(errorOf(exportCheckpoint(pathOf("saved/" + step), pathOf("exported"))), "");
    return valuesIn("exported", name);
  }
  std::string exportError() { return errorOf(exportCheckpoint(pathOf("saved"), pathOf("out"))); }

  const std::string gainShard = "model/model_gain_pp-rank-0-of-1_tp-rank-1-of-2.safetensors";
};

TEST_F(NanotronSaveTest, ResumesOnAnyMeshInEitherLayout) {
  useMesh(1, 1);
  ASSERT_EQ(errorOf(train(3)), "");
  const std::vector<float> straight = saved("fused"), frozen = saved("frozen");
  const std::tuple<int, int, const char *> plans[] = {
      {1, 1, "nanotron"}, {2, 3, "nanotron"}, {7, 2, "nanotron"}, {4, 1, "kerf"}};
  for (auto [rowsBefore, columnsBefore, layoutBefore] : plans)
    for (auto [rows, columns, layout] : plans) {
      useTp(rowsBefore, columnsBefore, layoutBefore);
      ASSERT_EQ(errorOf(train(1)), "");
      useTp(rows, columns, layout);
      afterStep = [](FakeDevice &device) {
        if (device.rank == 0)
          EXPECT_EQ(*device.at<float>("exp_avg/fused"), device.steps + 1);
      };
      ASSERT_EQ(errorOf(resume(3)), "");
      afterStep = nullptr;
      EXPECT_EQ(saved("fused"), straight);
      EXPECT_EQ(saved("frozen"), frozen);
      if (program.checkpointLayout == "nanotron")
        EXPECT_EQ(published("3", "fused"), straight);
    }
}

TEST_F(NanotronSaveTest, HoldsEachElementOnceAndNoPadding) {
  useTp(4, 2);
  ASSERT_EQ(errorOf(train(1)), "");
  int64_t elements = 0;
  for (const std::string &name : namesIn("saved/1/model"))
    elements += *denseBytes(DType::U8,
                            TensorFile::open(pathOf("saved/1/model/" + name))->find("data")->shape);
  EXPECT_EQ(elements, 35 + 5 + 2);
  EXPECT_EQ(namesIn("saved/1/model").size(), 6 + 3 + 1) << "no file for a copy or for padding";
  Result<TensorFile> state = TensorFile::open(pathOf("saved/kerf-shards-1/rank-0.safetensors"));
  for (const auto &[name, tensor] : state->tensors)
    EXPECT_THAT(name, AnyOf("checksums", HasSubstr("exp_avg/")));

  Result<TensorFile> shard = TensorFile::open(
      pathOf("saved/1/model/model_fused_pp-rank-0-of-1_tp-rank-5-of-8.safetensors"));
  EXPECT_THAT(shard->find("data")->shape, ElementsAre(1, 3));
  EXPECT_EQ(shard->metadata["unsharded_shape"], "(5, 7)");
  EXPECT_EQ(shard->metadata["local_global_slices_pairs"],
            "None,None,None|0,1,None#4,5,None|2,3,None;None,None,None|1,3,None#4,5,None|5,7,None");
}

TEST_F(NanotronSaveTest, PartsMayBeSplitAlongDifferentDimensionsOrReversed) {
  useMesh(1, 1);
  ASSERT_EQ(errorOf(train(1)), "");
  const std::vector<float> straight = saved("fused");
  useTp(2, 1);
  for (Binding &binding : program.bindings)
    if (binding.start == std::vector<int64_t>{0, 3}) {
      std::swap(binding.dims[0].axes, binding.dims[1].axes);
      binding.start[1] = 6;
      binding.dims[0].step = -1;
    }
  ASSERT_EQ(errorOf(train(1)), "");
  EXPECT_EQ(published("1", "fused"), straight);
}

TEST_F(NanotronSaveTest, NoChangedByteOfAWeightIsLoaded) {
  ASSERT_EQ(errorOf(train(1)), "");
  const std::string shard = "saved/1/" + gainShard, whole = contentsOf(shard);
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    put(shard, changed);
    ASSERT_THAT(exportError(), AnyOf(HasSubstr(gainShard), HasSubstr("the shards of 'gain'")))
        << at;
  }
  put(shard, whole);
  ASSERT_EQ(errorOf(resume(2)), "");
  put("saved/2/" + gainShard, whole);
  EXPECT_THAT(errorOf(resume(3)), HasSubstr(gainShard + "' is damaged: it has the wrong checksum"));
  fs::remove(pathOf("saved/2/" + gainShard));
  EXPECT_THAT(exportError(), HasSubstr(gainShard + "' is missing"));
}

TEST_F(NanotronSaveTest, AKillAtAnyPointLeavesAWholeCheckpoint) {
  // A seed tells two checkpoints of one step apart.
  auto save = [&](const char *layout, int64_t ranks, int64_t seed, int64_t step) {
    useTp(ranks, 1, layout);
    request.train.seed = seed;
    return errorOf(train(step));
  };
  for (auto [before, after, step] : {std::tuple("nanotron", "nanotron", 2),
                                     {"nanotron", "nanotron", 1},
                                     {"kerf", "nanotron", 1},
                                     {"nanotron", "kerf", 1}}) {
    ASSERT_EQ(save(after, 1, 2, step), "");
    const std::vector<float> next = saved("fused");
    int olds = 0, news = 0;
    for (int status = SIGKILL; status != 0;) {
      SCOPED_TRACE(testing::Message() << before << after << step << ", kill " << olds + news);
      ASSERT_TRUE(WIFSIGNALED(status));
      fs::remove_all(pathOf("saved"));
      ASSERT_EQ(save(before, 2, 1, 1), "");
      const std::vector<float> old = saved("fused");
      if (fork() == 0) {
        changesToLive = olds + news;
        _exit(save(after, 1, 2, step).empty() ? 0 : 1);
      }
      wait(&status);
      ASSERT_EQ(saved("fused"), saved("fused") == old && news == 0 ? old : next);
      ++(saved("fused") == old ? olds : news);

      // Nanotron finds a whole step too. Only while one replaces itself may it find none.
      const std::string latest = contentsOf("saved/latest.txt");
      if (step == 2 || fs::exists(pathOf("saved/" + latest + "/checkpoint_metadata.json")))
        if (step == 2 || fs::exists(pathOf("saved/" + latest + "/model")))
          ASSERT_THAT(published(latest, "fused"), AnyOf(old, next));

      ASSERT_EQ(errorOf(resume(3)), "");
      ASSERT_EQ(namesIn("saved").size(), program.checkpointLayout == "kerf" ? 2 : 4);
    }
    EXPECT_GE(olds, 3);
    EXPECT_GE(news, 3);
  }
}

TEST_F(NanotronSaveTest, AFullDiskOrABadLossLeavesThePreviousCheckpoint) {
  ASSERT_EQ(errorOf(train(1)), "");
  const std::set<std::string> names = namesIn("saved");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  for (auto [room, file] : {std::pair<rlim_t, const char *>(100, "model_"), {1000, "manifest"}}) {
    const rlimit full = {room, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &full);
    const std::string error = errorOf(resume(2));
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_THAT(error, AllOf(HasSubstr(file), HasSubstr("saved' still holds step 1")));
    EXPECT_EQ(namesIn("saved"), names);
  }
  for (const char *name : {"loss", "gain"}) {
    afterStep = [&](FakeDevice &device) { *device.at<float>(name) = INFINITY; };
    EXPECT_THAT(errorOf(resume(2)), HasSubstr("still holds step 1"));
    EXPECT_EQ(namesIn("saved"), names);
  }
  EXPECT_THAT(published("1", "gain"), Each(2));
}

TEST_F(NanotronSaveTest, AFailedSaveIsClearedOnlyOnceEveryRankHasStoppedWriting) {
  afterStep = [](FakeDevice &device) {
    if (device.rank == 0)
      *device.at<float>("fused") = INFINITY;
  };
  // The loss and the norm are read first. The rest is the save, in which rank 1 lags.
  int downloads = 0;
  beforeDownload = [&](FakeDevice &device) {
    if (device.rank == 0 || ++downloads != 3)
      return;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    EXPECT_TRUE(fs::exists(pathOf("saved/kerf-shards-1")));
  };
  EXPECT_THAT(errorOf(train(1)), HasSubstr("the weight 'fused' is no longer finite"));
  EXPECT_GE(downloads, 3);
  EXPECT_FALSE(fs::exists(pathOf("saved")));
}

TEST_F(NanotronSaveTest, LeavesOtherFilesAlone) {
  request.train.saveEvery = 2;
  const std::vector<std::string> mine = {"saved/2/tokenizer.json", "saved/3/" + gainShard,
                                         "saved/04/" + gainShard, "saved/9"};
  for (const std::string &name : mine)
    put(name, "mine");
  ASSERT_EQ(errorOf(train(2)), "");
  ASSERT_EQ(errorOf(train(2)), "");
  put("saved/2/model/model_gain_old.safetensors", "mine");
  EXPECT_THAT(saved("gain"), Each(3));
  EXPECT_THAT(errorOf(train(2)), HasSubstr("model_gain_old.safetensors', which is no part of"));
  ASSERT_EQ(errorOf(resume(5)), "");
  for (const std::string &name : mine)
    EXPECT_EQ(contentsOf(name), "mine") << name;
  EXPECT_THAT(namesIn("saved/2/model"), ElementsAre("model_gain_old.safetensors"));
  EXPECT_THAT(namesIn("saved"), ElementsAre("04", "2", "3", "5", "9", "kerf-shards-4", "latest.txt",
                                            "manifest.json"));

  // A copy of the shard folder is an old save's, but does not take the weights with it.
  fs::copy(pathOf("saved/kerf-shards-4"), pathOf("saved/kerf-shards-40"));
  ASSERT_EQ(errorOf(resume(5)), "");
  EXPECT_THAT(saved("gain"), Each(6));
}

TEST_F(NanotronSaveTest, WhatIsInTheWayStopsTheRunBeforeItsFirstStep) {
  afterStep = [](FakeDevice &) { ADD_FAILURE() << "a step ran"; };
  request.train.saveEvery = 2;
  for (const char *name : {"latest.txt", "2", "3/model_config.json", "3/model/notes"}) {
    fs::remove_all(pathOf("saved"));
    const std::string path = put(std::string("saved/") + name, "mine");
    EXPECT_THAT(errorOf(train(3)), HasSubstr("would replace '" + path + "'"));
  }
  afterStep = [&](FakeDevice &device) {
    if (device.rank == 0)
      put("saved/1/model/notes", "mine");
  };
  EXPECT_THAT(errorOf(train(1)), HasSubstr("1/model/notes', which is no part of"));
}

TEST_F(NanotronSaveTest, AStepThatNanotronAddsIsNeitherHiddenNorReplaced) {
  ASSERT_EQ(errorOf(train(1)), "");
  fs::copy(pathOf("saved/1"), pathOf("saved/8"), fs::copy_options::recursive);
  put("saved/latest.txt", "8");
  EXPECT_THAT(exportError(), HasSubstr("holds two checkpoints: kerf's of step 1, and"));
  for (const char *layout : {"nanotron", "kerf"}) {
    useTp(2, 1, layout);
    EXPECT_THAT(errorOf(train(2)), HasSubstr("that no manifest there lists"));
  }
  fs::remove(pathOf("saved/manifest.json"));
  EXPECT_THAT(saved("gain"), Each(2));
  EXPECT_THAT(errorOf(resume(2)), HasSubstr("give it as --weights"));

  fs::remove(pathOf("saved/latest.txt"));
  ASSERT_EQ(errorOf(train(2)), "");
  EXPECT_THAT(published("1", "gain"), Each(2));
}

TEST_F(NanotronSaveTest, RefusesWhatHasNoPath) {
  for (const std::string &name :
       {std::string("../up"), std::string("/root"), std::string("a..b"), std::string(".a"),
        std::string(300, 'n'), std::string("w_pp-rank-0-of-1_tp-rank-0-of-1")}) {
    useTp(2, 1);
    std::ranges::find(program.bindings, "frozen", &Binding::name)->name = name;
    EXPECT_THAT(errorOf(train(1)), HasSubstr("makes a path of each weight's name, but")) << name;
  }
  useTp(2, 1);
  program.mesh = {{"dp", 2}};
  EXPECT_THAT(errorOf(train(1)), HasSubstr("only over 'tp', but 'fused' is split over 'dp'"));
  EXPECT_FALSE(fs::exists(pathOf("saved")));
}

TEST_F(NanotronSaveTest, NoOutputGoesAmongTheWeights) {
  ASSERT_EQ(errorOf(train(1)), "");
  for (const std::string &path : {std::string("latest.txt"), std::string("2"), "1/" + gainShard}) {
    request.train.metrics = pathOf("saved/" + path);
    EXPECT_THAT(errorOf(resume(2)), HasSubstr("which belongs to the checkpoint")) << path;
    EXPECT_THAT(errorOf(exportCheckpoint(pathOf("saved"), request.train.metrics)),
                HasSubstr("is a part of the checkpoint"));
  }
}

} // namespace
} // namespace kerf::rt
