// What the programs that call kerf-c/Instance.h share. They run in test/Models.

#ifndef KERF_TEST_CAPI_HARNESS_H
#define KERF_TEST_CAPI_HARNESS_H

#include "kerf-c/Instance.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(...) expect(__VA_ARGS__, #__VA_ARGS__, __LINE__)
#define MUST(...) must(__VA_ARGS__, __LINE__)
#define REFUSED(...) refused(__VA_ARGS__, __LINE__)

static inline void expect(bool holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s does not hold\n", line, condition);
  exit(2);
}

static inline void must(const KerfError *error, int line) {
  if (!error)
    return;
  fprintf(stderr, "line %d: %s [%s]\n", line, error->message, error->remedy);
  exit(2);
}

static inline void refused(const KerfError *error, int line) {
  expect(error != NULL, "an error", line);
  printf("error: %s [%s]\n", error->message, error->remedy);
}

/// The data of a safetensors file, from its start.
static inline void readData(const char *path, void *data, size_t bytes) {
  FILE *file = fopen(path, "rb");
  int64_t header = 0;
  EXPECT(file && fread(&header, sizeof header, 1, file) == 1);
  EXPECT(fseek(file, header, SEEK_CUR) == 0 && fread(data, 1, bytes, file) == bytes);
  fclose(file);
}

static inline bool isNear(double a, double b, double tolerance) {
  return a - b <= tolerance && b - a <= tolerance;
}

enum { MlpInputs = 8 * 16 * 32, MlpOutputs = 8 * 16 * 24 };

/// Whether these are PyTorch's outputs for mlp/inputs.safetensors.
static inline bool areMlpOutputs(const float *values) {
  float expected[MlpOutputs];
  readData("mlp/expected.safetensors", expected, sizeof expected);
  for (int i = 0; i < MlpOutputs; ++i)
    if (!isNear(values[i], expected[i], 2e-5))
      return false;
  return true;
}

static inline KerfInstance *compileMlp(const char *target, const char *mesh,
                                       const KerfPlacement *placement) {
  KerfInstance *instance = NULL;
  MUST(kerfInstanceCompile("mlp/model.pt2", target, (const char *[]){"--mesh", mesh, NULL},
                           placement, &instance));
  return instance;
}

/// Runs a loaded MLP from and to host memory.
static inline void checkMlp(KerfInstance *instance) {
  float x[MlpInputs], y[MlpOutputs] = {0};
  readData("mlp/inputs.safetensors", x, sizeof x);
  MUST(kerfInstanceBind(instance, "x", &(KerfBuffer){x, sizeof x}));
  MUST(kerfInstanceBind(instance, "output_0", &(KerfBuffer){y, sizeof y}));
  MUST(kerfInstanceRun(instance, NULL));
  EXPECT(areMlpOutputs(y));
  MUST(kerfInstanceBind(instance, "x", NULL));
  MUST(kerfInstanceBind(instance, "output_0", NULL));
}

/// GPT-2's batch, and the recipe of gpt2/training.json.
typedef struct Training {
  KerfInstance *instance;
  int64_t batch[2][8 * 16];
  float loss;
} Training;

static inline void openTraining(Training *training, const char *target, const char *mesh,
                                const KerfPlacement *placement) {
  MUST(kerfInstanceCompile("gpt2/model.pt2", target,
                           (const char *[]){"--train", "--mesh", mesh, NULL}, placement,
                           &training->instance));
  readData("gpt2/batch.safetensors", training->batch, sizeof training->batch);
  const char *names[] = {"input_ids", "labels"};
  for (int i = 0; i < 2; ++i)
    MUST(kerfInstanceBind(training->instance, names[i],
                          &(KerfBuffer){training->batch[i], sizeof training->batch[i]}));
  MUST(kerfInstanceBind(training->instance, "loss", &(KerfBuffer){&training->loss, sizeof(float)}));
}

static inline void setRecipe(KerfInstance *instance) {
  const char *recipe[][2] = {{"lr", "0.01"},
                             {"weight_decay", "0.1"},
                             {"clip_norm", "1"},
                             {"betas", "0.9,0.95"},
                             {"eps", "1e-6"}};
  for (int i = 0; i < 5; ++i)
    MUST(kerfInstanceSet(instance, recipe[i][0], recipe[i][1]));
}

/// Runs an entry, whose loss must be PyTorch's for the steps that the weights have had.
static inline void checkLoss(Training *training, const char *entry) {
  const double losses[] = {4.882512, 4.479425, 3.820980, 3.353301, 2.913557};
  int64_t steps = -1;
  MUST(kerfInstanceCountSteps(training->instance, &steps));
  MUST(kerfInstanceRun(training->instance, entry));
  EXPECT(steps >= 0 && steps < 5 && isNear(training->loss, losses[steps], 2e-4));
}

#endif // KERF_TEST_CAPI_HARNESS_H
