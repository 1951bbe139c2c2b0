/* Imports a model, compiles it for a mesh, and says what was planned.
 *
 *   KerfOptions options = kerfOptionsCreate();
 *   kerfOptionsSetMesh(options, mlirStringRefCreateFromCString("dp=2,tp=2"));
 *   MlirModule module = kerfImportModel(context, path, options, handler);
 *   KerfPlan plan = kerfCompileModule(module, options, handler);
 *   kerfPlanPrintJson(plan, print, NULL);
 *
 * A function that fails gives its handler one error. Strings are copied. While a call works in a
 * context, no other thread may use that context. To call a model, see kerf-c/Instance.h.
 */

#ifndef KERF_C_COMPILER_H
#define KERF_C_COMPILER_H

#include "kerf-c/Instance.h"

#include "mlir-c/Diagnostics.h"
#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes errors and warnings. The remedy may be empty, and both strings end with the call. With a
 * null callback they are printed to standard error. */
typedef struct KerfHandler {
  void (*callback)(MlirDiagnosticSeverity severity, MlirStringRef message, MlirStringRef remedy,
                   void *userData);
  void *userData;
} KerfHandler;

typedef struct KerfOptions {
  void *ptr;
} KerfOptions;

MLIR_CAPI_EXPORTED KerfOptions kerfOptionsCreate(void);
MLIR_CAPI_EXPORTED void kerfOptionsDestroy(KerfOptions options);

/* Sets any option of importing or compiling, or the cluster. `key` is the flag of docs/commands.md
 * as a config spells it, such as "stop_on_nan". `value` is what would follow the flag, or "true" or
 * "false" for a switch. An unknown key or a wrong value is an error, and changes nothing. */
MLIR_CAPI_EXPORTED MlirLogicalResult kerfOptionsSet(KerfOptions options, MlirStringRef key,
                                                    MlirStringRef value, KerfHandler handler);

/* The setters below are each the flag of that name. Their mistakes are reported by the call that
 * uses the value. */

/* Without one, the mesh is the module's own, or else one rank. */
MLIR_CAPI_EXPORTED void kerfOptionsSetMesh(KerfOptions options, MlirStringRef mesh);
MLIR_CAPI_EXPORTED void kerfOptionsSetLayoutMap(KerfOptions options, MlirStringRef path);
MLIR_CAPI_EXPORTED void kerfOptionsSetPrecision(KerfOptions options, MlirStringRef precision);
MLIR_CAPI_EXPORTED void kerfOptionsSetSequenceParallel(KerfOptions options, bool enabled);
MLIR_CAPI_EXPORTED void kerfOptionsSetBackend(KerfOptions options, MlirStringRef name);
MLIR_CAPI_EXPORTED void kerfOptionsSetBackendOption(KerfOptions options, MlirStringRef key,
                                                    MlirStringRef value);

MLIR_CAPI_EXPORTED void kerfOptionsSetSchedule(KerfOptions options, MlirStringRef schedule);
MLIR_CAPI_EXPORTED void kerfOptionsAddSplitPoint(KerfOptions options, MlirStringRef modulePath);
MLIR_CAPI_EXPORTED void kerfOptionsSetStagesPerRank(KerfOptions options, int64_t count);
MLIR_CAPI_EXPORTED void kerfOptionsSetMicrobatches(KerfOptions options, int64_t count);

/* Importing reads this one too. */
MLIR_CAPI_EXPORTED void kerfOptionsSetTrain(KerfOptions options, bool enabled);
MLIR_CAPI_EXPORTED void kerfOptionsSetRecompute(KerfOptions options, MlirStringRef mode);
MLIR_CAPI_EXPORTED void kerfOptionsSetReshardAfterForward(KerfOptions options, MlirStringRef when);
MLIR_CAPI_EXPORTED void kerfOptionsSetFreeze(KerfOptions options, MlirStringRef pattern);
MLIR_CAPI_EXPORTED void kerfOptionsSetNoDecay(KerfOptions options, MlirStringRef pattern);

/* Only importing reads these. The sizes bind those that the model leaves open. */
MLIR_CAPI_EXPORTED void kerfOptionsSetDropout(KerfOptions options, bool enabled);
MLIR_CAPI_EXPORTED void kerfOptionsSetBatchSize(KerfOptions options, int64_t size);
MLIR_CAPI_EXPORTED void kerfOptionsSetSeqLen(KerfOptions options, int64_t size);
MLIR_CAPI_EXPORTED void kerfOptionsSetInputShape(KerfOptions options, MlirStringRef name,
                                                 intptr_t rank, const int64_t *shape);

/* Adds the backends of a shared library, for the whole process. */
MLIR_CAPI_EXPORTED MlirLogicalResult kerfLoadBackendPlugin(MlirStringRef path, KerfHandler handler);

/* Reads any model that `kerf` reads. The caller owns the module, which is null after an error. */
MLIR_CAPI_EXPORTED MlirModule kerfImportModel(MlirContext context, MlirStringRef path,
                                              KerfOptions options, KerfHandler handler);

/* Turns a model into one rank's function, with its collectives. After an error, here and below, the
 * module is fit only to be printed and destroyed. */
MLIR_CAPI_EXPORTED MlirLogicalResult kerfPartitionModule(MlirModule module, KerfOptions options,
                                                         KerfHandler handler);

/* What a compiled program holds, sends and computes. It outlives the module. */
typedef struct KerfPlan {
  void *ptr;
} KerfPlan;

static inline bool kerfPlanIsNull(KerfPlan plan) { return !plan.ptr; }

/* Turns a model into an exec program. The caller owns the plan, which is null after an error. The
 * module is changed in place, so a model that cannot have microbatches is an error here, where the
 * command would try again with one. */
MLIR_CAPI_EXPORTED KerfPlan kerfCompileModule(MlirModule module, KerfOptions options,
                                              KerfHandler handler);
MLIR_CAPI_EXPORTED void kerfPlanDestroy(KerfPlan plan);

/* As `kerf plan --json` and `kerf plan` print it. */
MLIR_CAPI_EXPORTED void kerfPlanPrintJson(KerfPlan plan, MlirStringCallback callback,
                                          void *userData);
MLIR_CAPI_EXPORTED void kerfPlanPrintTables(KerfPlan plan, MlirStringCallback callback,
                                            void *userData);

/* Writes the CMake project of a compiled module, as `kerf compile` does. Its program reads every
 * format. */
MLIR_CAPI_EXPORTED MlirLogicalResult kerfWriteCudaProject(MlirModule module, MlirStringRef folder,
                                                          KerfHandler handler);

/* Makes an instance of a compiled module, which may then be destroyed. The rest is as for
 * kerfInstanceCompile. Its checkpoints cannot tell the model from another with the same weights. */
MLIR_CAPI_EXPORTED const KerfError *kerfInstanceCreateForModule(MlirModule module,
                                                                const char *target,
                                                                const KerfPlacement *placement,
                                                                KerfInstance **instance);

/* Runs a compiled forward pass from one safetensors file to another, with a thread for each rank.
 * If `weights` is empty, they are the model's own. */
MLIR_CAPI_EXPORTED MlirLogicalResult kerfRunOnCpu(MlirModule module, MlirStringRef weights,
                                                  MlirStringRef inputs, MlirStringRef outputs,
                                                  KerfHandler handler);

#ifdef __cplusplus
}
#endif

#endif /* KERF_C_COMPILER_H */
