/* The one interface between an emitted program and the runtime that runs it. */

#ifndef KERF_C_PROGRAM_H
#define KERF_C_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes with each release in which a structure below does. The description carries a version of
 * its own. */
#define KERF_PROGRAM_ABI_VERSION 1

typedef struct KerfKernel {
  const char *name;
  size_t numArguments;
  /* Queues the kernel on a cudaStream_t and returns a cudaError_t. `arguments[i]` is the address of
     the i-th device pointer, as for cudaLaunchKernel. */
  int (*launch)(void **arguments, void *stream);
} KerfKernel;

/* Tells each block of a batch kernel which launch it is a part of. `words` is in device memory, and
   holds a directory and then an entry for each launch, in the order of their blocks. Word
   `block >> shift` is the index of that block's entry, or of an earlier one. */
typedef struct KerfBatchTable {
  const uint32_t *words;
  uint32_t shift, entryWords;
} KerfBatchTable;

/* The words of an entry. The arena offsets of the launch's buffers come last, in units of
   KERF_OFFSET_UNIT bytes, so that each takes one register. */
#define KERF_OFFSET_UNIT 256
enum { KerfEntryFirstBlock, KerfEntryEndBlock, KerfEntryMember, KerfEntryOffsets };

typedef struct KerfBatchMember {
  uint32_t kernel; /* Index into the program's kernels. */
  uint32_t blocks; /* Of the batch kernel, for one launch. */
} KerfBatchMember;

/* A kernel that runs any number of independent launches of its members. */
typedef struct KerfBatch {
  const char *name;
  size_t numMembers;
  const KerfBatchMember *members;
  /* Queues `blocks` blocks on a cudaStream_t and returns a cudaError_t. */
  int (*launch)(KerfBatchTable table, char *arena, uint32_t blocks, void *stream);
} KerfBatch;

typedef struct KerfProgram {
  uint32_t abiVersion;     /* Comes first in every version. */
  const char *description; /* The arena, the bindings and the step, as JSON. */
  size_t numKernels;
  const KerfKernel *kernels; /* In the order in which the description lists them. */
  size_t numBatches;
  const KerfBatch *batches;
} KerfProgram;

/* Defined by the emitted file. */
const KerfProgram *kerfProgram(void);

#ifdef __cplusplus
}
#endif

#endif /* KERF_C_PROGRAM_H */
