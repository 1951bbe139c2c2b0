#include "FakeTraining.h"

#include "kerf/Formats/Export/Export.h"
#include "kerf/Formats/Shard.h"

#include <cmath>
#include <condition_variable>
#include <thread>

namespace kerf::rt {
namespace {

constexpr int64_t bufferSpacing = 256;

/// A barrier that the first failure breaks.
struct Meeting {
  Status meet() {
    std::unique_lock lock(mutex);
    const int64_t goal = (arrivals++ / ranks + 1) * ranks;
    changed.notify_all();
    changed.wait(lock, [&] { return arrivals >= goal || !status.ok(); });
    return arrivals >= goal ? Status() : status;
  }
  void fail(const Error &error) {
    std::scoped_lock lock(mutex);
    status = status.ok() ? error : status;
    changed.notify_all();
  }

  int64_t ranks, arrivals = 0;
  Status status;
  std::mutex mutex;
  std::condition_variable changed;
};

} // namespace

Status FakeDevice::allocateArena(int64_t bytes) {
  arena.assign(bytes, '\xff');
  return {};
}

Status FakeDevice::upload(int64_t offset, const void *source, int64_t bytes) {
  std::memcpy(&arena[offset], source, bytes);
  return {};
}

Status FakeDevice::download(int64_t offset, void *destination, int64_t bytes) {
  if (beforeDownload)
    beforeDownload(*this);
  std::memcpy(destination, &arena[offset], bytes);
  return {};
}

Result<uint8_t> FakeDevice::largestOverRanks(uint8_t value) {
  offers[rank] = value;
  KERF_TRY(meet());
  value = std::ranges::max(offers);
  KERF_TRY(meet());
  return value;
}

char *FakeDevice::bufferOf(const std::string &name) {
  return &arena[std::ranges::find(program->bindings, name, &Binding::name)->offset];
}

Status FakeDevice::runStep() {
  const float *weight = nullptr;
  for (const Binding &binding : program->bindings) {
    auto *buffer = reinterpret_cast<float *>(&arena[binding.offset]);
    const int64_t count = bufferBytes(binding) / sizeof(float);
    if (binding.role == Role::Gradient)
      std::transform(weight, weight + count, buffer, [](float value) { return value - 1; });
    if (binding.role != Role::State &&
        (binding.role != Role::Parameter || binding.name == "frozen"))
      continue;
    std::vector<float> next(count, NAN);
    KERF_TRY(forEachRun(binding, rank, rowMajorStrides(binding.shape), [&](const ShardRun &run) {
      for (int64_t i = run.inBuffer; i < run.inBuffer + run.count; ++i)
        next[i] = buffer[i] + 1;
      return Status();
    }));
    std::ranges::copy(next, buffer);
    weight = buffer;
  }
  *at<float>("loss") = ++steps;
  *at<float>("grad_norm") = 0.5;
  if (afterStep)
    afterStep(*this);
  return meet();
}

void FakeTraining::SetUp() {
  FolderTest::SetUp();
  request.train.data = put("tokens", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQ");
  request.train.tokenType = TokenDType::UInt8;
  request.train.save = pathOf("saved");
  request.train.quiet = request.train.overwrite = true;
}

void FakeTraining::useMesh(int64_t rows, int64_t columns) {
  program = {.mesh = {{"rows", rows}, {"columns", columns}}, .trains = true};
  const RankAxes down = {{columns, rows}}, across = {{1, columns}};
  auto add = [&](Binding binding) {
    binding.offset = program.arenaBytes;
    program.arenaBytes += bufferSpacing;
    program.bindings.push_back(std::move(binding));
  };
  auto addTrained = [&](Binding weight) {
    add(weight);
    weight.role = Role::Gradient;
    add(weight);
    weight.role = Role::State;
    weight.name = "exp_avg/" + weight.name;
    add(weight);
  };
  auto weight = [](const char *name, std::vector<int64_t> shape, std::vector<int64_t> start,
                   std::vector<BoundDim> dims, Initial initial) {
    return Binding{Role::Parameter, name, {},     DType::F32, std::move(shape), std::move(start),
                   std::move(dims), 0,    initial};
  };
  addTrained(
      weight("fused", {5, 7}, {0, 0}, {{5, 0, 1, down}, {3, 1, 1, across}}, Initial::Normal));
  addTrained(
      weight("fused", {5, 7}, {0, 3}, {{4, 1, 1, across}, {5, 0, 1, down}}, Initial::Normal));
  addTrained(weight("gain", {5}, {0}, {{5, 0, 1, down}}, Initial::Ones));
  add(weight("frozen", {2}, {0}, {{2, 0, 1, {}}}, Initial::Normal));
  for (const char *name : {"ids", "labels"})
    add({Role::Input, name, {}, DType::I64, {3, 4}, {0, 0}, {{3, 0, 1, down}, {4, 1, 1, {}}}});
  for (const char *name : {"loss", "grad_norm"})
    add({Role::Output, name, {}, DType::F32});
  for (const char *name :
       {setting::clipNorm, "1 - lr * (weight_decay or 0.01)", "lr / (1 - beta1 ^ step)",
        "1 / (1 - beta2 ^ step) ^ 0.5", setting::labelSmoothing, setting::eps})
    add({Role::Setting, name, {}, DType::F32});
  add({Role::Setting, setting::randomKey, {}, DType::I64});
}

Result<Measured> FakeTraining::train(int64_t steps) {
  request.train.steps = steps;
  KERF_LET(run, Run::prepare(program, request));
  Meeting meeting{program.numRanks()};
  std::vector<Measured> measured(program.numRanks());
  std::vector<uint8_t> offers(program.numRanks());
  std::vector<std::thread> threads;
  threads.reserve(measured.size());
  for (int64_t rank = 0; rank < program.numRanks(); ++rank)
    threads.emplace_back([&, rank] {
      FakeDevice device;
      device.program = &program;
      device.rank = rank;
      device.meet = [&] { return meeting.meet(); };
      device.offers = offers;
      device.afterStep = afterStep;
      device.beforeDownload = beforeDownload;
      if (Result<Measured> own = run.execute(rank, device); own.ok())
        measured[rank] = *own;
      else
        meeting.fail(own.error());
    });
  for (std::thread &thread : threads)
    thread.join();
  KERF_TRY(meeting.status);
  KERF_TRY(run.commit());
  return largestOf(measured);
}

std::vector<float> FakeTraining::valuesIn(const std::string &file, const std::string &name) const {
  Result<TensorFile> opened = TensorFile::open(pathOf(file));
  const StoredTensor *tensor = opened.ok() ? opened->find(name) : nullptr;
  EXPECT_NE(tensor, nullptr) << name << " " << errorOf(opened);
  return tensor ? valuesAt<float>(tensor->data, *denseBytes(DType::U8, tensor->shape))
                : std::vector<float>();
}

std::vector<float> FakeTraining::saved(const std::string &name) const {
  EXPECT_EQ(errorOf(exportCheckpoint(request.train.save, pathOf("exported"))), "");
  return valuesIn("exported", name);
}

} // namespace kerf::rt
