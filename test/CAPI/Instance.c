// kerf-instance SCENARIO TARGET MESH [FOLDER] calls a program with host buffers, and prints its
// errors.

#include "Harness.h"
#include "kerf-c/Compiler.h"

static void list(KerfInstance *instance) {
  const char *roles[] = {"weight", "input", "output", "state", "gradient"};
  const KerfEntry *entries = NULL;
  size_t count = 0;
  MUST(kerfInstanceList(instance, &entries, &count));
  for (const KerfEntry *entry = entries; entry < entries + count; ++entry)
    for (const KerfTensor *own = entry->tensors; own < entry->tensors + entry->numTensors; ++own) {
      printf("%s: %s %s %s", entry->name, roles[own->role], own->name, own->dtype);
      for (size_t d = 0; d < own->dimensions; ++d)
        printf(" %ld", (long)own->shape[d]);
      printf(" (%zu)\n", own->bytes);
    }
}

static void copyWeights(KerfInstance *from, KerfInstance *to) {
  const KerfEntry *entries = NULL;
  size_t count = 0;
  MUST(kerfInstanceList(from, &entries, &count));
  for (const KerfTensor *own = entries->tensors; own < entries->tensors + entries->numTensors;
       ++own)
    if (own->role == KerfWeight) {
      const KerfBuffer wide = {malloc(2 * own->bytes), 2 * own->bytes, "F64"};
      MUST(kerfInstanceRead(from, own->name, &wide));
      MUST(kerfInstanceWrite(to, own->name, &wide));
      free(wide.data);
    }
}

static KerfInstance *instantiateModule(void) {
  const KerfHandler handler = {NULL, NULL};
  MlirContext context = mlirContextCreate();
  KerfOptions options = kerfOptionsCreate();
  kerfOptionsSetMesh(options, mlirStringRefCreateFromCString("fsdp=3"));
  MlirModule module =
      kerfImportModel(context, mlirStringRefCreateFromCString("mlp/model.pt2"), options, handler);
  KerfInstance *instance = NULL;
  EXPECT(kerfInstanceCreateForModule(module, "cpu", NULL, &instance) && !instance);
  kerfPlanDestroy(kerfCompileModule(module, options, handler));
  MUST(kerfInstanceCreateForModule(module, "cpu", NULL, &instance));
  mlirModuleDestroy(module);
  kerfOptionsDestroy(options);
  mlirContextDestroy(context);
  return instance;
}

static void forward(const char *target, const char *mesh) {
  KerfInstance *first = compileMlp(target, mesh, NULL), *second = NULL;
  list(first);
  float x[MlpInputs] = {0}, y[MlpOutputs];
  REFUSED(kerfInstanceRun(first, NULL));
  MUST(kerfInstanceLoad(first, NULL));
  REFUSED(kerfInstanceLoad(first, "mlp/inputs.safetensors"));
  REFUSED(kerfInstanceRun(first, NULL));
  REFUSED(kerfInstanceRun(first, "evaluate"));
  REFUSED(kerfInstanceBind(first, "output_1", &(KerfBuffer){y, sizeof y}));
  REFUSED(kerfInstanceBind(first, "x", &(KerfBuffer){y, sizeof y}));
  REFUSED(kerfInstanceBind(first, "x", &(KerfBuffer){x, sizeof x, "I32"}));
  REFUSED(kerfInstanceBind(first, "x", &(KerfBuffer){NULL, sizeof x}));
  REFUSED(kerfInstanceBind(first, "x", &(KerfBuffer){x, sizeof x, .isOnDevice = 1}));
  REFUSED(kerfInstanceRead(first, "output_0", &(KerfBuffer){y, sizeof y}));
  REFUSED(kerfInstanceSet(first, "lr", "1"));
  REFUSED(kerfInstanceSave(first, "nowhere"));
  REFUSED(kerfInstanceRun(second, NULL));
  REFUSED(kerfInstanceCompile("mlp/model.pt2", "gpu", NULL, NULL, &second));
  REFUSED(
      kerfInstanceCompile("mlp/model.pt2", target, (const char *[]){"--mes", NULL}, NULL, &second));
  checkMlp(first);
  MUST(kerfInstanceRead(first, "output_0", &(KerfBuffer){y, sizeof y}));
  EXPECT(areMlpOutputs(y));

  // Others live beside it, on any target and mesh, and get their weights from memory.
  second = instantiateModule();
  KerfInstance *third = compileMlp(target, mesh, NULL);
  copyWeights(first, second);
  copyWeights(second, third);
  checkMlp(second);
  checkMlp(first);
  kerfInstanceDestroy(first);
  checkMlp(third);
  kerfInstanceDestroy(second);
  kerfInstanceDestroy(third);
}

/// Leaves the checkpoint of step 2 in `folder`.
static void train(const char *target, const char *mesh, const char *folder) {
  Training own;
  openTraining(&own, target, mesh, NULL);
  KerfInstance *instance = own.instance;
  list(instance);
  REFUSED(kerfInstanceSet(instance, "weight_decy", "0.1"));
  REFUSED(kerfInstanceSet(instance, "lr", "-1"));
  setRecipe(instance);
  MUST(kerfInstanceLoad(instance, NULL));
  MUST(kerfInstanceSet(instance, "lr_schedule", "cosine"));
  REFUSED(kerfInstanceRun(instance, NULL));
  MUST(kerfInstanceSet(instance, "lr_schedule", "constant"));
  int64_t copy[8 * 16];
  memcpy(copy, own.batch[0], sizeof copy);
  MUST(kerfInstanceBind(instance, "labels", &(KerfBuffer){copy, sizeof copy}));
  REFUSED(kerfInstanceRun(instance, NULL));
  MUST(kerfInstanceBind(instance, "labels", &(KerfBuffer){own.batch[1], sizeof copy}));
  for (int step = 0; step < 2; ++step) {
    checkLoss(&own, NULL);
    MUST(kerfInstanceSave(instance, folder));
  }

  // A bad token, on the last rank only, costs an evaluation nothing, and a step its weights.
  own.batch[0][127] = 101;
  REFUSED(kerfInstanceRun(instance, "evaluate"));
  own.batch[0][127] = copy[127];
  checkLoss(&own, "evaluate");
  checkLoss(&own, NULL);
  own.batch[0][127] = 101;
  REFUSED(kerfInstanceRun(instance, NULL));
  own.batch[0][127] = copy[127];
  REFUSED(kerfInstanceSave(instance, folder));
  MUST(kerfInstanceResume(instance, folder));
  checkLoss(&own, NULL);
  checkLoss(&own, NULL);

  MUST(kerfInstanceLoad(instance, NULL));
  REFUSED(kerfInstanceSave(instance, folder));
  kerfInstanceDestroy(instance);
}

/// Takes the hyper-parameters from the checkpoint, and trains it to step 5.
static void resume(const char *target, const char *mesh, const char *folder) {
  Training own;
  openTraining(&own, target, mesh, NULL);
  MUST(kerfInstanceResume(own.instance, folder));
  for (int64_t steps = 0; steps < 5; MUST(kerfInstanceCountSteps(own.instance, &steps)))
    checkLoss(&own, NULL);
  MUST(kerfInstanceSave(own.instance, folder));
  kerfInstanceDestroy(own.instance);
}

/// Prints four tokens for each of the two prompts of 12.
static void decode(const char *target, const char *mesh) {
  KerfInstance *instance = NULL;
  MUST(kerfInstanceCompile("hf/llama", target,
                           (const char *[]){"--decode", "--batch-size=2", "--seq-len=16",
                                            "--prefill-chunk=12", "--mesh", mesh, NULL},
                           NULL, &instance));
  REFUSED(kerfInstanceLoad(instance, "hf/mistral"));
  MUST(kerfInstanceLoad(instance, NULL));
  int64_t prompts[2][12], positions[2][12], last[2], place[2] = {11, 11}, chosen[2][64];
  readData("hf/llama/inputs.safetensors", prompts, sizeof prompts);
  for (int row = 0; row < 2; ++row) {
    for (int at = 0; at < 12; ++at)
      positions[row][at] = at < 11 ? at : -1;
    last[row] = prompts[row][11];
  }
  MUST(kerfInstanceBind(instance, "input_ids", &(KerfBuffer){prompts, sizeof prompts}));
  MUST(kerfInstanceBind(instance, "positions", &(KerfBuffer){positions, sizeof positions}));
  MUST(kerfInstanceRun(instance, "prefill"));
  MUST(kerfInstanceWrite(instance, "input_ids", &(KerfBuffer){last, sizeof last}));
  MUST(kerfInstanceWrite(instance, "positions", &(KerfBuffer){place, sizeof place}));
  for (int step = 0; step < 4; ++step)
    MUST(kerfInstanceRun(instance, NULL));
  MUST(kerfInstanceRead(instance, "chosen", &(KerfBuffer){chosen, sizeof chosen}));
  for (int i = 0; i < 8; ++i)
    printf("%ld\n", (long)chosen[i / 4][11 + i % 4]);
  kerfInstanceDestroy(instance);
}

int main(int argc, char **argv) {
  EXPECT(argc >= 4);
  if (strcmp(argv[1], "forward") == 0)
    forward(argv[2], argv[3]);
  else if (strcmp(argv[1], "decode") == 0)
    decode(argv[2], argv[3]);
  else
    (strcmp(argv[1], "train") == 0 ? train : resume)(argv[2], argv[3], argv[4]);
  return 0;
}
