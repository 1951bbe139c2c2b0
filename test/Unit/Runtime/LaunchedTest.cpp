#include "Files.h"

#include "kerf/Formats/TensorFile.h"
#include "kerf/Runtime/OutputFile.h"
#include "kerf/Runtime/Peers.h"

namespace kerf::rt {
namespace {

using Variables = std::map<std::string, std::string>;

Variables operator+(Variables first, const Variables &second) {
  first.insert(second.begin(), second.end());
  return first;
}

const Variables batchScript = {
    {"SLURM_JOB_ID", "77"}, {"SLURM_PROCID", "0"}, {"SLURM_LOCALID", "0"}, {"SLURM_NTASKS", "16"}};
const Variables srun = Variables{{"SLURM_PROCID", "9"},
                                 {"SLURM_LOCALID", "1"},
                                 {"SLURM_STEP_ID", "2"},
                                 {"SLURM_STEP_NUM_TASKS", "16"},
                                 {"SLURM_STEP_NUM_NODES", "2"}} +
                       batchScript;
const Variables mpirun = {{"OMPI_COMM_WORLD_RANK", "3"},
                          {"OMPI_COMM_WORLD_SIZE", "4"},
                          {"OMPI_COMM_WORLD_LOCAL_RANK", "3"},
                          {"OMPI_COMM_WORLD_LOCAL_SIZE", "4"},
                          {"PMIX_NAMESPACE", "5"}};
const Variables torchrun = {{"TORCHELASTIC_RUN_ID", "none"},
                            {"RANK", "5"},
                            {"WORLD_SIZE", "8"},
                            {"LOCAL_RANK", "1"},
                            {"GROUP_WORLD_SIZE", "2"},
                            {"MASTER_ADDR", "a"},
                            {"MASTER_PORT", "29500"},
                            {"TORCHELASTIC_RESTART_COUNT", "0"}};

std::string launchedWith(const Variables &variables) {
  for (const auto &[name, value] : variables)
    setenv(name.c_str(), value.c_str(), 1);
  const auto found = findLaunchedRank();
  for (const auto &[name, value] : variables)
    unsetenv(name.c_str());
  if (!found.ok() || !*found)
    return found.ok() ? "alone" : errorOf(found);
  const LaunchedRank &own = **found;
  return std::to_string(own.rank) + "/" + std::to_string(own.ranks) + " local " +
         std::to_string(own.localRank) + (own.isOneHost ? " one host " : " many hosts ") + own.job;
}

TEST(LaunchedTest, ReadsEachLaunchersVariables) {
  EXPECT_EQ(launchedWith(srun), "9/16 local 1 many hosts srun-77-2");
  EXPECT_EQ(launchedWith(mpirun), "3/4 local 3 one host mpirun-5-");
  EXPECT_EQ(launchedWith(torchrun), "5/8 local 1 many hosts torchrun-none-a-29500-0");
}

TEST(LaunchedTest, TheInnermostLauncherCounts) {
  EXPECT_EQ(launchedWith(srun + torchrun), launchedWith(torchrun));
  EXPECT_EQ(launchedWith(srun + mpirun), launchedWith(mpirun));
}

TEST(LaunchedTest, AShellOrAScriptIsNoRank) {
  EXPECT_EQ(launchedWith({{"RANK", "1"}, {"WORLD_SIZE", "2"}}), "alone");
  EXPECT_EQ(launchedWith(batchScript), "alone");
  EXPECT_EQ(launchedWith(Variables{{"SLURM_STEP_NUM_TASKS", "1"}} + batchScript), "alone");
}

TEST(LaunchedTest, RefusesABadNumber) {
  EXPECT_EQ(launchedWith(Variables{{"RANK", "8"}} + torchrun),
            "error: torchrun should have set RANK to a number from 0 to 7, but it is '8'\n"
            "note: to run without a launcher, unset TORCHELASTIC_RUN_ID\n");
  EXPECT_THAT(launchedWith({{"OMPI_COMM_WORLD_SIZE", "2"}}), HasSubstr("but it is not set"));
}

/// Rank 1 writes to the wire, and then rank 0 reads it.
class Replay final : public Peers {
public:
  Replay(int64_t rank, std::string &wire) : Peers({.rank = rank, .ranks = 2}, 1000), wire(wire) {}

private:
  Status sendBytes(int64_t, const char *data, int64_t bytes) override {
    wire.append(data, bytes);
    return {};
  }
  Status receiveBytes(int64_t, char *data, int64_t bytes) override {
    if (std::ssize(wire) < bytes)
      return Error{"the wire is cut"};
    wire.erase(0, wire.copy(data, bytes));
    return {};
  }
  std::string &wire;
};

class RemoteOutputTest : public FolderTest {
protected:
  /// Each of two ranks has half of `count` numbers, which are all its rank plus 1.
  Status writeAs(int64_t rank, int64_t count) {
    const Program program = {
        .bindings = {{Role::Output, "y", {}, DType::I8, {count}, {0}, {{count, 0, 1, {{1, 2}}}}}}};
    KERF_LET(file, OutputFile::create(pathOf("out"), program, /*isRemote=*/rank != 0));
    KERF_TRY(file.write(program.bindings[0], rank, std::string(count / 2, char(rank + 1)).data()));
    Replay peers(rank, wire);
    return file.commit(&peers);
  }

  std::string wire;
};

TEST_F(RemoteOutputTest, RankZeroWritesEveryShare) {
  const int64_t half = 17 << 20; // More than one parcel.
  ASSERT_EQ(errorOf(writeAs(1, 2 * half)), "");
  EXPECT_EQ(numFiles(), 0);
  ASSERT_EQ(errorOf(writeAs(0, 2 * half)), "");
  EXPECT_TRUE(contentsOf("out").ends_with(std::string(half, 1) + std::string(half, 2)));
}

TEST_F(RemoteOutputTest, ALostRankLeavesNoFile) {
  ASSERT_EQ(errorOf(writeAs(1, 8)), "");
  wire.pop_back();
  EXPECT_EQ(errorOf(writeAs(0, 8)),
            "error: rank 0 stopped in the exchange of the outputs: the wire is cut\n");
  EXPECT_EQ(numFiles(), 0);
}

TEST_F(RemoteOutputTest, RefusesAShareOfAnotherModel) {
  ASSERT_EQ(errorOf(writeAs(1, 16)), "");
  EXPECT_THAT(errorOf(writeAs(0, 8)), HasSubstr("the ranks disagree on the shapes of the outputs"));
  EXPECT_EQ(numFiles(), 0);
}

} // namespace
} // namespace kerf::rt
