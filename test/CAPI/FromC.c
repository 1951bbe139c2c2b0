// Calls the C API as the tests beside this file ask, and prints what it answers.

#include "kerf-c/Attributes.h"
#include "kerf-c/Compiler.h"
#include "kerf-c/Dialects.h"

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/Pass.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *condition, int line) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s does not hold\n", line, condition);
  exit(2);
}

static MlirStringRef text(const char *string) { return mlirStringRefCreateFromCString(string); }

static bool is(MlirStringRef string, const char *wanted) {
  return mlirStringRefEqual(string, text(wanted));
}

static void print(MlirStringRef string, void *file) { fwrite(string.data, 1, string.length, file); }

static void printMessage(MlirDiagnosticSeverity severity, MlirStringRef message,
                         MlirStringRef remedy, void *errors) {
  *(int *)errors += severity == MlirDiagnosticError;
  printf("%s: %.*s [%.*s]\n", severity == MlirDiagnosticError ? "error" : "warning",
         (int)message.length, message.data, (int)remedy.length, remedy.data);
}

static MlirLogicalResult printDiagnostic(MlirDiagnostic diagnostic, void *file) {
  mlirDiagnosticPrint(diagnostic, print, file);
  fputc('\n', file);
  return mlirLogicalResultSuccess();
}

static void printAttribute(MlirAttribute attribute) {
  mlirAttributePrint(attribute, print, stdout);
  putchar('\n');
}

static void testDialects(MlirContext context) {
  const MlirDialectHandle handles[] = {mlirGetDialectHandle__kerf__(),
                                       mlirGetDialectHandle__dist__(),
                                       mlirGetDialectHandle__exec__()};
  const char *ops[] = {"kerf.einsum", "dist.all_reduce", "exec.program"};
  for (int at = 0; at < 3; ++at) {
    EXPECT(!mlirContextIsRegisteredOperation(context, text(ops[at])));
    MlirDialect dialect = mlirDialectHandleLoadDialect(handles[at], context);
    EXPECT(mlirStringRefEqual(mlirDialectGetNamespace(dialect),
                              mlirDialectHandleGetNamespace(handles[at])));
    EXPECT(mlirContextIsRegisteredOperation(context, text(ops[at])));
  }
  print(kerfGetVersion(), stdout);
}

static void testAttributes(MlirContext context) {
  const MlirLocation here = mlirLocationUnknownGet(context);
  const MlirStringRef names[] = {text("dp"), text("tp"), text("tp")};
  const int64_t sizes[] = {2, 8, 1};
  MlirAttribute mesh = kerfMeshAttrGet(here, 2, names, sizes);
  printAttribute(mesh);
  EXPECT(kerfAttributeIsAMesh(mesh) && !kerfAttributeIsALayout(mesh));
  EXPECT(kerfMeshAttrGetNumAxes(mesh) == 2 && kerfMeshAttrGetAxisSize(mesh, 1) == 8);
  EXPECT(is(kerfMeshAttrGetAxisName(mesh, 1), "tp"));

  const MlirAttribute axes[] = {kerfAxisAttrGet(here, names[0], 0, 1),
                                kerfAxisAttrGet(here, names[1], 2, 4),
                                kerfAxisAttrGet(here, names[1], 4, 1)};
  const MlirAttribute dims[] = {kerfAxesAttrGet(here, 2, axes), kerfAxesAttrGet(here, 0, NULL)};
  MlirAttribute pending = kerfAxesAttrGet(here, 1, axes + 2), none = mlirAttributeGetNull();
  MlirAttribute layout = kerfLayoutAttrGet(here, 2, dims, pending, KerfReductionMax);
  printAttribute(layout);
  EXPECT(kerfAttributeIsALayout(layout) && kerfLayoutAttrGetRank(layout) == 2);
  EXPECT(kerfLayoutAttrGetReduction(layout) == KerfReductionMax);
  EXPECT(mlirAttributeEqual(kerfLayoutAttrGetPending(layout), pending));
  MlirAttribute first = kerfLayoutAttrGetDim(layout, 0), part = kerfAxesAttrGetAxis(first, 1);
  EXPECT(kerfAttributeIsAAxes(first) && kerfAxesAttrGetNumAxes(first) == 2);
  EXPECT(kerfAttributeIsAAxis(part) && is(kerfAxisAttrGetName(part), "tp"));
  EXPECT(kerfAxisAttrGetSize(part) == 2 && kerfAxisAttrGetStride(part) == 4);
  EXPECT(mlirAttributeEqual(kerfLayoutAttrGet(here, 1, dims + 1, none, KerfReductionMax),
                            mlirAttributeParseGet(context, text("#dist.layout<[_]>"))));

  EXPECT(mlirAttributeIsNull(kerfMeshAttrGet(here, 3, names, sizes)));
  EXPECT(mlirAttributeIsNull(kerfAxisAttrGet(here, text("t p"), 0, 1)));
  EXPECT(mlirAttributeIsNull(kerfAxisAttrGet(here, names[0], 2, 0)));
  EXPECT(mlirAttributeIsNull(kerfAxesAttrGet(here, 1, &none)));
  EXPECT(mlirAttributeIsNull(kerfLayoutAttrGet(here, 1, axes, none, KerfReductionSum)));
}

static bool runPipeline(MlirContext context, const char *source, const char *pipeline) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  kerfRegisterAllDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
  kerfRegisterAllPasses();
  kerfRegisterAllPasses();

  MlirModule module = mlirModuleCreateParseFromFile(context, text(source));
  EXPECT(!mlirModuleIsNull(module));
  MlirPassManager passes = mlirPassManagerCreate(context);
  EXPECT(mlirLogicalResultIsSuccess(mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes),
                                                          text(pipeline), print, stderr)));
  MlirLogicalResult ran = mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module));
  mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  return mlirLogicalResultIsSuccess(ran);
}

/// False if `word` is not one of the options.
static bool setOption(KerfOptions options, const char *word, const char *value) {
  static const struct {
    const char *name;
    void (*setText)(KerfOptions, MlirStringRef);
    void (*setNumber)(KerfOptions, int64_t);
    void (*setSwitch)(KerfOptions, bool);
  } setters[] = {{"mesh", .setText = kerfOptionsSetMesh},
                 {"layout-map", .setText = kerfOptionsSetLayoutMap},
                 {"precision", .setText = kerfOptionsSetPrecision},
                 {"backend", .setText = kerfOptionsSetBackend},
                 {"schedule", .setText = kerfOptionsSetSchedule},
                 {"split-point", .setText = kerfOptionsAddSplitPoint},
                 {"recompute", .setText = kerfOptionsSetRecompute},
                 {"reshard-after-forward", .setText = kerfOptionsSetReshardAfterForward},
                 {"freeze", .setText = kerfOptionsSetFreeze},
                 {"no-decay", .setText = kerfOptionsSetNoDecay},
                 {"stages-per-rank", .setNumber = kerfOptionsSetStagesPerRank},
                 {"microbatches", .setNumber = kerfOptionsSetMicrobatches},
                 {"batch-size", .setNumber = kerfOptionsSetBatchSize},
                 {"seq-len", .setNumber = kerfOptionsSetSeqLen},
                 {"sequence-parallel", .setSwitch = kerfOptionsSetSequenceParallel},
                 {"train", .setSwitch = kerfOptionsSetTrain},
                 {"dropout", .setSwitch = kerfOptionsSetDropout}};
  for (size_t at = 0; at < sizeof setters / sizeof *setters; ++at) {
    if (strcmp(word, setters[at].name) != 0)
      continue;
    if (setters[at].setText)
      setters[at].setText(options, text(value));
    else if (setters[at].setNumber)
      setters[at].setNumber(options, strtoll(value, NULL, 10));
    else
      setters[at].setSwitch(options, strcmp(value, "on") == 0);
    return true;
  }
  return false;
}

/// Takes each word as a call, with the next words as its arguments, until one fails.
static bool follow(MlirContext context, char **words) {
  int errors = 0;
  const KerfHandler handler = {printMessage, &errors};
  KerfOptions options = kerfOptionsCreate();
  MlirModule module = {NULL};
  KerfPlan plan = {NULL};
  bool ok = true;
  while (ok && *words) {
    const char *word = *words++;
    if (strcmp(word, "import") == 0) {
      module = kerfImportModel(context, text(*words++), options, handler);
      ok = !mlirModuleIsNull(module);
    } else if (strcmp(word, "partition") == 0) {
      ok = mlirLogicalResultIsSuccess(kerfPartitionModule(module, options, handler));
    } else if (strcmp(word, "compile") == 0) {
      plan = kerfCompileModule(module, options, handler);
      ok = !kerfPlanIsNull(plan);
    } else if (strcmp(word, "plugin") == 0) {
      ok = mlirLogicalResultIsSuccess(kerfLoadBackendPlugin(text(*words++), handler));
    } else if (strcmp(word, "cuda") == 0) {
      ok = mlirLogicalResultIsSuccess(kerfWriteCudaProject(module, text(*words++), handler));
    } else if (strcmp(word, "run") == 0) {
      ok = mlirLogicalResultIsSuccess(
          kerfRunOnCpu(module, text(""), text(words[0]), text(words[1]), handler));
      words += 2;
    } else if (strcmp(word, "set") == 0) {
      ok = mlirLogicalResultIsSuccess(
          kerfOptionsSet(options, text(words[0]), text(words[1]), handler));
      words += 2;
    } else if (strcmp(word, "backend-option") == 0) {
      kerfOptionsSetBackendOption(options, text(words[0]), text(words[1]));
      words += 2;
    } else if (strcmp(word, "input-shape") == 0) {
      const int64_t shape[] = {strtoll(words[1], NULL, 10), strtoll(words[2], NULL, 10)};
      kerfOptionsSetInputShape(options, text(words[0]), 2, shape);
      words += 3;
    } else if (strcmp(word, "module-attribute") == 0) {
      mlirOperationSetAttributeByName(mlirModuleGetOperation(module), text(words[0]),
                                      mlirAttributeParseGet(context, text(words[1])));
      words += 2;
    } else if (strcmp(word, "print") == 0) {
      mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
    } else if (strcmp(word, "json") == 0) {
      kerfPlanPrintJson(plan, print, stdout);
    } else if (strcmp(word, "tables") == 0) {
      kerfPlanPrintTables(plan, print, stdout);
    } else {
      EXPECT(setOption(options, word, *words++));
    }
  }
  EXPECT(errors == (ok ? 0 : 1));
  kerfPlanDestroy(plan);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  kerfOptionsDestroy(options);
  return ok;
}

int main(int argc, char **argv) {
  EXPECT(argc > 1);
  MlirContext context = mlirContextCreate();
  mlirContextAttachDiagnosticHandler(context, printDiagnostic, stdout, NULL);
  bool ok = true;
  if (strcmp(argv[1], "dialects") == 0)
    testDialects(context);
  else if (strcmp(argv[1], "attributes") == 0)
    testAttributes(context);
  else if (strcmp(argv[1], "pipeline") == 0)
    ok = runPipeline(context, argv[2], argv[3]);
  else
    ok = follow(context, argv + 1);
  mlirContextDestroy(context);
  return ok ? 0 : 1;
}
