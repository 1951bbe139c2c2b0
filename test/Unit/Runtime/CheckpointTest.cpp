// What a checkpoint holds, and what becomes of it when something goes wrong.

#include "FakeTraining.h"
#include "kerf/Formats/Export/Export.h"

#include <cmath>
#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>

namespace kerf::rt {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;

class CheckpointTest : public FakeTraining {
protected:
  Result<Measured> resume(int64_t steps) {
    request.train.resume = request.train.save;
    return train(steps);
  }
  void rename(const std::string &from, const std::string &to) {
    for (Binding &binding : program.bindings)
      if (binding.name.ends_with(from))
        binding.name.replace(binding.name.size() - from.size(), from.size(), to);
  }
  std::string exportError() { return errorOf(exportCheckpoint(pathOf("saved"), pathOf("out"))); }
};

TEST_F(CheckpointTest, ResumesOnAnyOtherMesh) {
  ASSERT_EQ(errorOf(train(4)), "");
  const std::vector<float> straight = saved("fused"), frozen = saved("frozen");
  const std::pair<int, int> meshes[] = {{1, 1}, {2, 3}, {4, 1}, {7, 2}};
  for (auto before : meshes)
    for (auto after : meshes) {
      request.train.resume.clear();
      useMesh(before.first, before.second);
      ASSERT_EQ(errorOf(train(1)), "");
      useMesh(after.first, after.second);
      afterStep = [](FakeDevice &device) {
        if (device.rank == 0)
          EXPECT_EQ(*device.at<float>("exp_avg/fused"), device.steps + 1);
      };
      Result<Measured> measured = resume(4);
      afterStep = nullptr;
      ASSERT_EQ(errorOf(measured), "");
      EXPECT_EQ(measured->losses.size(), 3);
      EXPECT_EQ(saved("fused"), straight);
      EXPECT_EQ(saved("frozen"), frozen);
    }
}

TEST_F(CheckpointTest, HoldsEachElementOnceAndNoPadding) {
  useMesh(4, 2);
  ASSERT_EQ(errorOf(train(1)), "");
  int64_t elements = 0, files = 0;
  for (const auto &entry : fs::directory_iterator(pathOf("saved/kerf-shards-1"))) {
    ++files;
    Result<TensorFile> shard = TensorFile::open(entry.path());
    for (const auto &[name, tensor] : shard->tensors)
      elements += name == "checksums" ? 0 : *denseBytes(DType::U8, tensor.shape);
  }
  EXPECT_EQ(elements, 2 * (35 + 5) + 2);
  EXPECT_EQ(files, 6) << "the last two ranks hold only padding";
}

TEST_F(CheckpointTest, NoChangedByteOfAShardIsLoaded) {
  useMesh(2, 1);
  ASSERT_EQ(errorOf(train(1)), "");
  const std::string shard = "saved/kerf-shards-1/rank-1.safetensors", whole = contentsOf(shard);
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] ^= 1;
    put(shard, changed);
    ASSERT_THAT(errorOf(resume(2)), HasSubstr("the shard '" + pathOf(shard) + "' is damaged"))
        << at;
  }
  put(shard, whole.substr(1));
  EXPECT_THAT(exportError(), HasSubstr("is damaged: it has " + std::to_string(whole.size() - 1)));
  fs::remove(pathOf(shard));
  EXPECT_THAT(exportError(), HasSubstr("cannot read the shard '" + pathOf(shard) + "'"));
  EXPECT_FALSE(fs::exists(pathOf("out")));
}

TEST_F(CheckpointTest, AShardOfAnotherStepIsRefused) {
  ASSERT_EQ(errorOf(train(1)), "");
  const std::string old = contentsOf("saved/kerf-shards-1/rank-0.safetensors");
  ASSERT_EQ(errorOf(resume(2)), "");
  put("saved/kerf-shards-2/rank-0.safetensors", old);
  EXPECT_THAT(exportError(), HasSubstr("its checksums are not those that the manifest lists"));
}

TEST_F(CheckpointTest, NoChangedDigitOfTheManifestIsBelieved) {
  useMesh(2, 1);
  ASSERT_EQ(errorOf(train(1)), "");
  const std::string whole = contentsOf("saved/manifest.json");
  for (size_t at = 0; at < whole.size(); ++at) {
    if (!std::isdigit(whole[at]))
      continue;
    std::string changed = whole;
    changed[at] ^= 1;
    put("saved/manifest.json", changed);
    ASSERT_THAT(exportError(), testing::ContainsRegex("manifest.json|of version 5")) << at;
  }
}

TEST_F(CheckpointTest, AKillAtAnyPointOfASaveLeavesAWholeCheckpoint) {
  useMesh(2, 1);
  ASSERT_EQ(errorOf(train(1)), "");
  int kills = 0;
  for (int status = SIGKILL; status != 0; kills += status != 0) {
    ASSERT_TRUE(WIFSIGNALED(status));
    EXPECT_THAT(saved("gain"), Each(2)) << "after kill " << kills;
    if (fork() == 0) {
      int downloads = 0;
      beforeDownload = [&](FakeDevice &device) {
        if (device.rank == 1 && downloads++ == kills)
          raise(SIGKILL);
      };
      _exit(resume(2).ok() ? 0 : 1);
    }
    wait(&status);
  }
  EXPECT_EQ(kills, 10) << "one for each of six pieces, and for the loss and the norm of two steps";
  EXPECT_THAT(saved("gain"), Each(3));
  EXPECT_EQ(std::distance(fs::directory_iterator(pathOf("saved")), {}), 2);
}

TEST_F(CheckpointTest, AFullDiskLeavesThePreviousCheckpoint) {
  ASSERT_EQ(errorOf(train(1)), "");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const auto shardBytes = fs::file_size(pathOf("saved/kerf-shards-1/rank-0.safetensors"));
  for (auto [room, file] : {std::pair(shardBytes - 1, "rank-0"), {shardBytes, "manifest"}}) {
    const rlimit full = {room, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &full);
    const std::string error = errorOf(resume(2));
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_THAT(error, AllOf(HasSubstr("cannot write"), HasSubstr(file),
                             HasSubstr("saved' still holds step 1")));
    EXPECT_THAT(saved("gain"), Each(2));
    EXPECT_FALSE(fs::exists(pathOf("saved/kerf-shards-2")));
  }
}

TEST_F(CheckpointTest, NothingThatIsNotFiniteIsSaved) {
  useMesh(2, 1);
  request.train.saveEvery = 1;
  for (auto [name, step, message] : {std::tuple("loss", 4, "the loss is infinite at step 4"),
                                     {"grad_norm", 4, "the gradient's norm is infinite at step 4"},
                                     {"gain", 3, "the weight 'gain' is no longer finite"}}) {
    afterStep = [&](FakeDevice &device) {
      if (device.steps == step)
        *device.at<float>(name) = INFINITY;
    };
    EXPECT_THAT(errorOf(train(5)), AllOf(HasSubstr(message), HasSubstr("still holds step 2")));
    EXPECT_THAT(saved("gain"), Each(3));
  }
}

TEST_F(CheckpointTest, TheLastSaveReplacesACheckpointOnlyAfterAFiniteLoss) {
  useMesh(2, 1);
  ASSERT_EQ(errorOf(train(1)), "");
  afterStep = [](FakeDevice &device) {
    if (device.steps == 3)
      *device.at<float>("loss") = NAN;
  };
  EXPECT_THAT(errorOf(resume(3)),
              AllOf(HasSubstr("the loss is NaN after step 3"), HasSubstr("still holds step 1")));
  EXPECT_THAT(saved("gain"), Each(2));
  EXPECT_FALSE(fs::exists(pathOf("saved/kerf-shards-2")));

  afterStep = nullptr;
  Result<Measured> measured = resume(3);
  ASSERT_EQ(errorOf(measured), "");
  EXPECT_THAT(saved("gain"), Each(4));
  EXPECT_THAT(measured->losses, ElementsAre(1, 2));
  EXPECT_EQ(measured->bytesSentPerRank, 8);
}

TEST_F(CheckpointTest, NoOutputGoesAmongTheShards) {
  ASSERT_EQ(errorOf(train(1)), "");
  fs::create_directory_symlink(pathOf("saved/kerf-shards-1"), pathOf("link"));
  for (std::string *output : {&request.train.metrics, &request.train.saveGrads}) {
    for (const char *path : {"saved/kerf-shards-1/rank-0.safetensors", "link/rank-0.safetensors",
                             "saved/kerf-shards-2"}) {
      *output = pathOf(path);
      EXPECT_THAT(errorOf(resume(2)), HasSubstr("which belongs to the checkpoint")) << path;
    }
    output->clear();
  }
  request.train.metrics = pathOf("saved/metrics.jsonl");
  EXPECT_EQ(errorOf(resume(2)), "");
}

TEST_F(CheckpointTest, LeavesOtherFilesAlone) {
  put("saved/kerf-shards-2.bak/rank-0.safetensors", "copy");
  put("saved/notes.txt", "mine");
  put("saved/kerf-shards-9/notes.txt", "mine");
  request.train.saveEvery = 1;
  ASSERT_EQ(errorOf(train(2)), "");
  EXPECT_EQ(contentsOf("saved/notes.txt") + contentsOf("saved/kerf-shards-9/notes.txt"),
            "minemine");
  EXPECT_EQ(contentsOf("saved/kerf-shards-2.bak/rank-0.safetensors"), "copy");
  EXPECT_FALSE(fs::exists(pathOf("saved/kerf-shards-1")));

  put("saved/manifest.json", R"({"name": "a web page"})");
  EXPECT_THAT(errorOf(train(2)), HasSubstr("is not the manifest of a kerf checkpoint"));
  EXPECT_EQ(contentsOf("saved/manifest.json"), R"({"name": "a web page"})");
  request.train.save = pathOf("saved/notes.txt");
  EXPECT_THAT(errorOf(train(2)), HasSubstr("notes.txt' is not a folder"));
}

TEST_F(CheckpointTest, TwoRunsCannotShareAFolder) {
  std::string second;
  afterStep = [&](FakeDevice &) {
    afterStep = nullptr;
    second = errorOf(train(1));
  };
  EXPECT_EQ(errorOf(train(1)), "");
  EXPECT_THAT(second, HasSubstr("another run is saving its checkpoints in"));
}

TEST_F(CheckpointTest, RefusesAnotherModel) {
  ASSERT_EQ(errorOf(train(2)), "");
  EXPECT_THAT(errorOf(resume(1)), HasSubstr("is at step 2, so --steps 1 leaves none to run"));
  rename("gain", "gains");
  EXPECT_THAT(errorOf(resume(3)),
              HasSubstr("lacks the weight 'gains'\nnote: did you mean 'gain'?"));

  useMesh(1, 1);
  auto frozen = std::ranges::find(program.bindings, "frozen", &Binding::name);
  frozen->shape = {3};
  EXPECT_THAT(errorOf(resume(3)), HasSubstr("'frozen' as 2 F32, but the model needs 3 F32"));
  frozen->shape = {2};
  frozen->role = Role::Gradient;
  EXPECT_THAT(errorOf(resume(3)), HasSubstr("has the weight 'frozen', which the model lacks"));
  frozen->role = Role::Parameter;
  Binding state = *frozen;
  state.role = Role::State;
  state.name = "exp_avg/frozen";
  program.bindings.push_back(state);
  EXPECT_THAT(errorOf(resume(3)), HasSubstr("has no optimizer state for 'frozen'"));
}

TEST_F(CheckpointTest, FindsATiedWeightUnderAnotherOfItsNames) {
  ASSERT_EQ(errorOf(train(2)), "");
  rename("gain", "head");
  std::ranges::find(program.bindings, "head", &Binding::name)->aliases = {"gain"};
  ASSERT_EQ(errorOf(resume(3)), "");
  EXPECT_THAT(saved("head"), ElementsAre(4, 4, 4, 4, 4));
}

} // namespace
} // namespace kerf::rt
