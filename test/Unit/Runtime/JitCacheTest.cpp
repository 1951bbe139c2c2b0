#include "../BuildCache.h"
#include "JitFixture.h"
#include "ObjectCache.h"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include <sys/stat.h>

namespace kerf {
namespace {

namespace fs = std::filesystem;

class JitCacheTest : public JitTest {
protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    useCache(folder);
  }
  void TearDown() override {
    useCache(usual);
    fs::remove_all(folder);
  }

  static void useCache(const std::string &path) { setenv("KERF_CACHE_DIR", path.c_str(), 1); }

  /// Runs a kernel that stores `number`, and returns what it stored.
  int64_t store(int64_t number) {
    std::vector<int64_t> out(1);
    run(fill(R"((%out: memref<1xi64>) space [1] {
                  %number = arith.constant $0 : i64
                  exec.store %number, %out[1] : memref<1xi64>
                })",
             {std::to_string(number)}),
        out);
    return out[0];
  }

  std::vector<fs::path> entries() const {
    return {fs::directory_iterator(folder + "/cpu"), fs::directory_iterator()};
  }
  fs::path pathOf(const std::string &name) const { return folder + "/cpu/" + name + ".kernels"; }
  static std::string nameOf(size_t number) { return contentName({std::to_string(number)}); }

  static std::string read(const fs::path &path) {
    return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
  }
  static void write(const fs::path &path, const std::string &bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
  }

  const std::string usual = std::getenv("KERF_CACHE_DIR");
  std::string folder = testing::TempDir() + "kerf-cache-XXXXXX";
};

TEST_F(JitCacheTest, RunsTheCachedCode) {
  EXPECT_EQ(store(1), 1);
  const fs::path first = entries().at(0);
  const std::string code = cpu::findObject(first.stem())->getBuffer().str();
  fs::remove(first);
  EXPECT_EQ(store(2), 2);
  const fs::path second = entries().at(0);
  ASSERT_NE(first, second);
  cpu::keepObject(second.stem(), code);
  EXPECT_EQ(store(2), 1);
}

TEST_F(JitCacheTest, ReplacesADamagedEntry) {
  store(1);
  const std::string another = read(entries().at(0));
  fs::remove(entries().at(0));
  store(2);
  const fs::path path = entries().at(0);
  const std::string whole = read(path);
  std::string flipped = whole;
  flipped[whole.size() / 2] ^= 1;
  for (const std::string &damaged :
       {std::string(), whole.substr(0, 9), whole.substr(0, 100), whole + "x", flipped, another}) {
    write(path, damaged);
    EXPECT_EQ(store(2), 2);
    EXPECT_EQ(read(path), whole);
  }
  fs::remove(path);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_EQ(store(2), 2);
  EXPECT_TRUE(fs::is_regular_file(path));
}

TEST_F(JitCacheTest, RunsWhereNothingCanBeKept) {
  store(1);
  const fs::path path = entries().at(0);
  fs::remove(path);
  fs::create_directories(path / "occupied");
  EXPECT_EQ(store(1), 1);

  write(folder + "/file", "");
  useCache(folder + "/file");
  EXPECT_EQ(store(1), 1);
}

TEST_F(JitCacheTest, ConcurrentRunsSeeWholeEntries) {
  const std::string object(100'000, 'x');
  cpu::keepObject(nameOf(0), object);
  auto rewrite = [&] {
    for (int round = 0; round < 10; ++round) {
      cpu::keepObject(nameOf(0), object);
      const std::unique_ptr<llvm::MemoryBuffer> found = cpu::findObject(nameOf(0));
      EXPECT_TRUE(found && found->getBuffer() == object);
    }
  };
  std::thread other(rewrite);
  rewrite();
  other.join();
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(JitCacheTest, DropsWhatWasUsedLongestAgo) {
  cpu::keepObject(nameOf(0), "code");
  write(folder + "/cpu/notes.txt", "not an entry");
  const auto past = fs::file_time_type::clock::now() - std::chrono::hours(1);
  fs::last_write_time(folder + "/cpu/notes.txt", past);
  for (size_t i = 0; i < cpu::mostCachedObjects; ++i) {
    if (i > 0)
      write(pathOf(nameOf(i)), "");
    fs::last_write_time(pathOf(nameOf(i)), past + std::chrono::seconds(i));
  }
  ASSERT_TRUE(cpu::findObject(nameOf(0)));
  cpu::keepObject(nameOf(cpu::mostCachedObjects), "code");
  EXPECT_EQ(entries().size(), cpu::mostCachedObjects + 1);
  EXPECT_FALSE(fs::exists(pathOf(nameOf(1))));

  // Only the two that were just used are newer than this one, which fills the cache by itself.
  fs::resize_file(pathOf(nameOf(2)), cpu::mostCachedBytes);
  fs::last_write_time(pathOf(nameOf(2)), past + std::chrono::minutes(30));
  cpu::keepObject(nameOf(0), "code");
  EXPECT_THAT(entries(), testing::UnorderedElementsAre(pathOf(nameOf(0)),
                                                       pathOf(nameOf(cpu::mostCachedObjects)),
                                                       folder + "/cpu/notes.txt"));
}

} // namespace
} // namespace kerf
