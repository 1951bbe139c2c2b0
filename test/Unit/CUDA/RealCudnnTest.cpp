// NVIDIA's own cuDNN judges the graphs, for GPUs that are only described to it. Nothing runs.

#include "CUDA/Attention/CudnnPlan.h"
#include "CUDA/Convolution/CudnnConvolutionGraph.h"

#include <gmock/gmock.h>

#include <dlfcn.h>

namespace kerf::cuda::cudnn {
namespace {

class RealCudnnTest : public testing::Test {
protected:
  // cuDNN offers no engine without a driver. It finds this one loaded under the driver's name.
  void SetUp() override { ASSERT_TRUE(dlopen(KERF_TEST_DRIVER, RTLD_NOW)) << dlerror(); }

  /// An H100, but for its compute capability, times 100, and its shared memory.
  Target describe(int capability, int sharedKiB) {
    const std::string json = R"({"deviceName": "described", "deviceVer": )" +
                             std::to_string(capability) + R"(, "maxSharedMemoryPerBlockOptin": )" +
                             std::to_string(sharedKiB << 10) + R"(,
        "cudaDeviceId": 0, "pciDeviceId": 0, "isTccDriver": 0, "driverVer": 13000,
        "multiProcessorCount": 132, "warpSize": 32, "maxCtasPerSM": 32, "supportCoopLaunch": 1,
        "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048,
        "maxBlockSize": [1024, 1024, 64], "maxGridSize": [2147483647, 65535, 65535],
        "regsPerBlock": 65536, "maxRegistersPerSM": 65536,
        "maxSharedMemoryPerBlock": 49152, "reservedSharedMemoryPerBlock": 1024,
        "totalGlobalMem": 85000000000, "l2CacheSize": 52428800,
        "smClockRateKHz": 1980000, "memClockRateKHz": 2619000})";
    const Result<Descriptor> made = descriptors.make(
        CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR, {{CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION,
                                               CUDNN_TYPE_CHAR, json.c_str(), json.size() + 1}});
    EXPECT_TRUE(made.ok()) << made.error().message;
    return {.properties = made.ok() ? *made : nullptr};
  }
  Target h100() { return describe(900, 227); }

  /// Two sequences of eight key heads, with the queries, keys and values in one buffer.
  static Shape layer(int64_t group, int64_t length, int64_t headSize) {
    Shape shape = {rt::DType::BF16, 2, 8, group, length, length, headSize, headSize, true};
    for (Operand operand : allOperands) {
      const int64_t width =
          8 * headSize * (operand == Out || operand == OutGrad ? group : group + 2);
      shape.strides[operand] = {length * width, headSize, width, 1};
    }
    shape.strides[Bias] = {};
    shape.strides[LogSumExp] = packedStrides(shape.sizes(LogSumExp));
    return shape;
  }

  /// Inference, the forward pass of training, the gradient, and the gradient with atomics.
  static std::vector<Shape> usesOf(Shape shape) {
    std::vector<Shape> uses = {shape};
    for (bool *flag : {&shape.hasLogSumExp, &shape.isGrad, &shape.usesAtomics}) {
      *flag = true;
      uses.push_back(shape);
    }
    return uses;
  }

  void expectEngines(const Shape &shape, Target target) {
    for (const Shape &use : usesOf(shape)) {
      const auto candidates = Plan::candidatesFor(use, target, descriptors);
      ASSERT_TRUE(candidates.ok()) << candidates.error().message;
      EXPECT_FALSE(candidates->empty()) << use.queries << " by " << use.headSize << ", use "
                                        << use.hasLogSumExp + use.isGrad + use.usesAtomics;
    }
  }

  Descriptors descriptors;
};

TEST_F(RealCudnnTest, HasExactEnginesForConvolutions) {
  using enum rt::ConvolutionResult;
  const rt::ConvolutionDim same = {56, 56, 3, 1, 1, 1}, uneven = {56, 28, 3, 2, 1, 0};
  const rt::Convolution shapes[] = {
      {.groups = 1, .channels = 64, .features = 64, .dims = {same, same}},
      {.groups = 1, .channels = 3, .features = 64, .dims = {uneven, uneven}},
      {.groups = 96, .channels = 1, .features = 1, .dims = {same, same}},
      {.groups = 4, .channels = 16, .features = 32, .dims = {same}},
      {.groups = 1, .channels = 8, .features = 8, .dims = {same, same, same}}};
  for (rt::Convolution op : shapes)
    for (rt::DType dtype : {rt::DType::F32, rt::DType::BF16})
      for (rt::ConvolutionResult result : {Forward, ImageGrad, KernelGrad}) {
        op.batch = 8, op.dtype = dtype, op.result = result;
        const auto engines = enginesFor(op, {}, h100(), descriptors);
        ASSERT_TRUE(engines.ok()) << engines.error().message;
        EXPECT_FALSE(engines->empty()) << op.channels << " channels, " << keywordOf(result);
      }
}

TEST_F(RealCudnnTest, HasEnginesForEveryMaskAndType) {
  for (rt::DType dtype : {rt::DType::BF16, rt::DType::F16})
    for (int64_t group : {1, 4})
      for (auto [causal, window] : {std::pair{false, 0}, {true, 0}, {true, 256}}) {
        Shape shape = layer(group, 1024, 128);
        shape.dtype = dtype;
        shape.causal = causal;
        shape.window = window;
        expectEngines(shape, h100());
      }
}

TEST_F(RealCudnnTest, HasEnginesForBiasesThatRepeat) {
  for (const Dims &strides : {Dims{1024, 0, 0, 1}, {1 << 20, 0, 1024, 1}, {0, 1 << 20, 1024, 1}}) {
    Shape shape = layer(4, 1001, 64);
    shape.strides[Bias] = strides;
    expectEngines(shape, h100());
  }
}

TEST_F(RealCudnnTest, HasEnginesForUnusualSizes) {
  for (auto [length, headSize] : {std::pair{9, 8}, {144, 64}, {1023, 80}, {8192, 256}})
    expectEngines(layer(2, length, headSize), h100());
}

TEST_F(RealCudnnTest, HasEnginesForEveryGeneration) {
  for (auto [capability, sharedKiB] : {std::pair{800, 163}, {860, 99}, {1000, 227}, {1200, 99}})
    expectEngines(layer(4, 1024, 128), describe(capability, sharedKiB));
}

TEST_F(RealCudnnTest, DoesNotAcceptJustAnything) {
  const Result<Plan> plan = Plan::build(layer(1, 1024, 12), h100());
  ASSERT_FALSE(plan.ok());
  EXPECT_EQ(plan.error().message, "cuDNN has no kernel for it on this GPU");
}

TEST_F(RealCudnnTest, CompilesALayerAndKeepsTheScoresUnlessItUsesAtomics) {
  constexpr int64_t scoreBytes = int64_t(2) * 32 * 4096 * 4096 * 2;
  for (const Shape &use : usesOf(layer(4, 4096, 128))) {
    if (!use.hasLogSumExp)
      continue;
    const Result<Plan> plan = Plan::build(use, h100());
    ASSERT_TRUE(plan.ok()) << plan.error().message;
    EXPECT_EQ(plan->workspaceBytes() / scoreBytes, use.isGrad && !use.usesAtomics);
  }
}

} // namespace
} // namespace kerf::cuda::cudnn
