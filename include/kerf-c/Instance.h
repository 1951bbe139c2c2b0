/* Runs a compiled program from the caller's process, on the CPU or on GPUs.
 *
 *   KerfInstance *model;
 *   kerfInstanceCreate(kerfProgram(), NULL, &model);
 *   kerfInstanceLoad(model, "model.safetensors");
 *   kerfInstanceBind(model, "input_ids", &(KerfBuffer){ids, sizeof ids});
 *   kerfInstanceBind(model, "logits", &(KerfBuffer){logits, sizeof logits});
 *   kerfInstanceRun(model, NULL);
 *   kerfInstanceDestroy(model);
 *
 * Tensors are whole and row-major, whatever the mesh. A call is complete when it returns, and none
 * ends the process. An instance takes one call at a time, from any thread. If the ranks are
 * processes, all of them make the same calls in the same order.
 *
 * Any library that has these functions takes the instances of any other. See docs/c-interface.md.
 */

#ifndef KERF_C_INSTANCE_H
#define KERF_C_INSTANCE_H

#include "kerf-c/Program.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct KerfInstance KerfInstance;

/* A call returns null, or one of these, which lasts until the thread's next call. */
typedef struct KerfError {
  const char *message;
  const char *remedy; /* May be empty. */
} KerfError;

/* Where the ranks are. With all fields zero, this process runs every rank, each on a thread. One of
 * `nccl`, `mpi` and `broadcast` makes it a single rank of the caller's job. kerf works on a copy of
 * a communicator, and never destroys the caller's. */
typedef struct KerfPlacement {
  void *nccl;      /* CUDA: an ncclComm_t, which also gives the rank and the GPU. */
  const void *mpi; /* CPU: the address of an MPI_Comm. */
  /* CUDA: gives every rank the `data` of rank 0, as MPI_Bcast does, and returns 0. kerf then makes
     its own communicator. Only the creation calls it. */
  int (*broadcast)(void *data, size_t bytes, void *context);
  void *context;
  int32_t rank, ranks; /* With `broadcast`. */

  int32_t gpu;           /* That of this process's first rank. Its others take the next. */
  int32_t tf32;          /* CUDA: not 0 for --tf32. */
  int32_t threads;       /* CPU: for each rank. 0 shares the cores out. */
  double timeoutSeconds; /* CUDA: how long to wait for the other ranks. 0 is 600. */
} KerfPlacement;

/* In the library of an emitted project, whose own `kerfProgram()` it takes. `placement` may be
 * null. After an error, here and below, `*instance` is null. */
const KerfError *kerfInstanceCreate(const KerfProgram *program, const KerfPlacement *placement,
                                    KerfInstance **instance);

/* In libKerfCAPI: compiles any model that `kerf` reads. `target` is "cpu", "cuda" or "emulated".
 * `flags` are words of `kerf compile`, such as "--mesh", "tp=2", "--train", and end with a null. */
const KerfError *kerfInstanceCompile(const char *model, const char *target,
                                     const char *const *flags, const KerfPlacement *placement,
                                     KerfInstance **instance);

/* Takes null too. */
void kerfInstanceDestroy(KerfInstance *instance);

typedef enum KerfRole { KerfWeight, KerfInput, KerfOutput, KerfState, KerfGradient } KerfRole;

typedef struct KerfTensor {
  const char *name;
  const char *dtype; /* As safetensors spells it: "F32", "BF16", "I64", "BOOL". */
  const int64_t *shape;
  size_t dimensions, bytes;
  KerfRole role;
} KerfTensor;

/* An entry point. All of them share the weights and the state, which the first one lists. */
typedef struct KerfEntry {
  const char *name; /* "main", and then "evaluate" in training, or "prefill" in decoding. */
  const KerfTensor *tensors;
  size_t numTensors;
} KerfEntry;

/* The list lasts as long as the instance. */
const KerfError *kerfInstanceList(KerfInstance *instance, const KerfEntry **entries, size_t *count);

/* Sets a hyper-parameter, or an option of loading or saving, for the calls that follow. `key` is
 * the flag as a config spells it, such as "weight_decay". `value` is what would follow the flag, or
 * "true" or "false" for a switch. */
const KerfError *kerfInstanceSet(KerfInstance *instance, const char *key, const char *value);

/* Starts afresh from a file or a folder, or with null from the option "weights". If that is not set
 * either, a training program starts at random. The state becomes zeros. */
const KerfError *kerfInstanceLoad(KerfInstance *instance, const char *weights);
/* As --resume and --save, with the same checkpoints as `kerf train`. */
const KerfError *kerfInstanceResume(KerfInstance *instance, const char *folder);
const KerfError *kerfInstanceSave(KerfInstance *instance, const char *folder);
/* The training steps that the weights have had. */
const KerfError *kerfInstanceCountSteps(KerfInstance *instance, int64_t *steps);

/* The caller's memory for a whole tensor. */
typedef struct KerfBuffer {
  void *data;
  size_t bytes;
  const char *dtype;  /* Null for the tensor's own. Only host memory is converted. */
  int32_t isOnDevice; /* Not 0 for memory of the instance's first GPU. */
} KerfBuffer;

/* Each run then reads an input from the buffer, or writes an output to it. Null undoes that. */
const KerfError *kerfInstanceBind(KerfInstance *instance, const char *name,
                                  const KerfBuffer *buffer);
/* The cudaStream_t after whose work device buffers are read and written. At first it is null, the
 * default stream. */
const KerfError *kerfInstanceSetStream(KerfInstance *instance, void *stream);

/* Null is "main": a forward pass, a training step or a step of decoding. */
const KerfError *kerfInstanceRun(KerfInstance *instance, const char *entry);

/* A weight, a state, or an output or a gradient of the last run. */
const KerfError *kerfInstanceRead(KerfInstance *instance, const char *name,
                                  const KerfBuffer *buffer);
/* A weight or a state. Writing every weight takes the place of a load. */
const KerfError *kerfInstanceWrite(KerfInstance *instance, const char *name,
                                   const KerfBuffer *buffer);

#ifdef __cplusplus
}
#endif

#endif /* KERF_C_INSTANCE_H */
