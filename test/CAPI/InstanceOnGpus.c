// Brings its own device buffers, streams and ranks to a program on three emulated GPUs.

#include "Harness.h"

#include <cuda_runtime_api.h>
#include <nccl.h>
#include <pthread.h>

enum { Ranks = 3 };
static const char *const mesh = "dp=3"; // The batch of 8 leaves the last rank with padding.

const KerfError *kerfEmulateGpus(int count);

static KerfBuffer allocate(size_t bytes) {
  KerfBuffer buffer = {.bytes = bytes, .isOnDevice = 1};
  EXPECT(cudaMalloc(&buffer.data, bytes) == cudaSuccess);
  return buffer;
}

/// The emulator runs a stream only when something waits for it, so the input is still poison unless
/// kerf keeps to the stream's order.
static void checkOnDevice(KerfInstance *instance) {
  float x[MlpInputs], y[MlpOutputs];
  readData("mlp/inputs.safetensors", x, sizeof x);
  cudaStream_t stream = NULL;
  EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  MUST(kerfInstanceSetStream(instance, stream));
  const KerfBuffer input = allocate(sizeof x), output = allocate(sizeof y);
  MUST(kerfInstanceBind(instance, "x", &input));
  MUST(kerfInstanceBind(instance, "output_0", &output));
  // Later runs replay a graph, and read the buffer anew.
  for (int run = 0; run < 3; ++run) {
    EXPECT(run == 1 ? !cudaMemsetAsync(input.data, 0, sizeof x, stream)
                    : !cudaMemcpyAsync(input.data, x, sizeof x, cudaMemcpyHostToDevice, stream));
    MUST(kerfInstanceRun(instance, NULL));
    EXPECT(!cudaMemcpyAsync(y, output.data, sizeof y, cudaMemcpyDeviceToHost, stream));
    EXPECT(!cudaStreamSynchronize(stream));
    EXPECT(areMlpOutputs(y) == (run != 1));
  }
  MUST(kerfInstanceBind(instance, "x", NULL));
  MUST(kerfInstanceBind(instance, "output_0", NULL));
  EXPECT(!cudaFree(input.data) && !cudaFree(output.data));
}

static void driveAllRanks(void) {
  KerfInstance *instance = compileMlp("emulated", mesh, NULL);
  MUST(kerfInstanceLoad(instance, NULL));
  EXPECT(!cudaSetDevice(1));
  KerfBuffer elsewhere = allocate(MlpInputs * sizeof(float));
  REFUSED(kerfInstanceBind(instance, "x", &elsewhere));
  elsewhere.dtype = "F16";
  REFUSED(kerfInstanceBind(instance, "x", &elsewhere));
  checkMlp(instance);
  int gpu = -1;
  EXPECT(!cudaGetDevice(&gpu) && gpu == 1);
  EXPECT(!cudaFree(elsewhere.data) && !cudaSetDevice(0));
  checkOnDevice(instance);
  kerfInstanceDestroy(instance);
  REFUSED(kerfInstanceCompile("mlp/model.pt2", "emulated", (const char *[]){"--mesh", mesh, NULL},
                              &(KerfPlacement){.gpu = 1}, &instance));
}

static ncclUniqueId id;
static pthread_barrier_t meeting;

static int broadcast(void *data, size_t bytes, void *rank) {
  static char shared[sizeof id];
  if (*(int *)rank == 0)
    memcpy(shared, data, bytes);
  pthread_barrier_wait(&meeting);
  memcpy(data, shared, bytes);
  return 0;
}

/// A thread stands in for a process of the caller's job.
static void *driveOneRank(void *number) {
  const int rank = *(int *)number;
  ncclComm_t own = NULL;
  EXPECT(!cudaSetDevice(rank) && !ncclCommInitRank(&own, Ranks, id, rank));
  const KerfPlacement placements[] = {
      {.nccl = own},
      {.broadcast = broadcast, .context = number, .rank = rank, .ranks = Ranks, .gpu = rank}};
  for (int i = 0; i < 2; ++i) {
    KerfInstance *instance = compileMlp("emulated", mesh, &placements[i]);
    const KerfError *error = kerfInstanceLoad(instance, rank == 1 ? "absent.safetensors" : NULL);
    EXPECT(error && strstr(error->message, rank == 1 ? "absent" : "failed on another rank"));
    MUST(kerfInstanceLoad(instance, NULL));
    checkMlp(instance);
    checkOnDevice(instance);
    kerfInstanceDestroy(instance);
  }
  EXPECT(ncclCommDestroy(own) == ncclSuccess);
  return NULL;
}

int main(void) {
  MUST(kerfEmulateGpus(Ranks));
  driveAllRanks();

  EXPECT(!ncclGetUniqueId(&id) && !pthread_barrier_init(&meeting, NULL, Ranks));
  pthread_t threads[Ranks];
  int numbers[Ranks] = {0, 1, 2};
  for (int rank = 0; rank < Ranks; ++rank)
    EXPECT(!pthread_create(&threads[rank], NULL, driveOneRank, &numbers[rank]));
  for (int rank = 0; rank < Ranks; ++rank)
    pthread_join(threads[rank], NULL);

  size_t available = 0, total = 0;
  for (int gpu = 0; gpu < Ranks; ++gpu)
    EXPECT(!cudaSetDevice(gpu) && !cudaMemGetInfo(&available, &total) && available == total);
  return 0;
}
