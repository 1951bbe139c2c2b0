#ifndef EXEC_BASE_TD
#define EXEC_BASE_TD

include "Dist/DistBase.td"
include "Exec/ExecEnums.td"

defvar Exec_Attributes = [
  Kerf_Discardable<"notes", Kerf_HoldsDictionary, [Kerf_OnOp],
    "On a program, its buffers and its ops: what profilers show beside their measurements">
];

def Exec_Dialect : Kerf_DialectWith<"exec", Exec_Attributes> {
  let cppNamespace = "::kerf::exec";
  let summary = "One rank's kernels, library calls and collectives over one arena";
  let introduction = [{
    A lowered module holds an `exec.kernel` for each distinct fusion group, and one
    `exec.program`, or under a pipeline one for each rank of `pp`. Both targets consume it as it is.
  }];
  let dependentDialects = ["::kerf::dist::DistDialect", "::mlir::math::MathDialect"];
  let useDefaultTypePrinterParser = 1;
}

class Exec_Op<string mnemonic, list<Trait> traits = []> : Op<Exec_Dialect, mnemonic, traits>;

def Exec_EventType : TypeDef<Exec_Dialect, "Event"> {
  let mnemonic = "event";
  let summary = "The completion of a collective";
}

def Exec_TaskType : TypeDef<Exec_Dialect, "Task"> {
  let mnemonic = "task";
  let summary = "A task that can be run";
}

def Exec_Buffer : ConfinedType<StaticShapeMemRefOf<[Kerf_Element]>,
    [HasAnyRankOfPred<[1]>, CPred<"::llvm::cast<::mlir::MemRefType>($_self).getLayout().isIdentity()">],
    "flat buffer", "::mlir::MemRefType">;
def Exec_View : StaticShapeMemRefOf<[Kerf_Element]>;

#endif // EXEC_BASE_TD
