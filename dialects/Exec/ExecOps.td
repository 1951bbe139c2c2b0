#ifndef EXEC_OPS_TD
#define EXEC_OPS_TD

include "Exec/ExecInterfaces.td"
include "Exec/KernelOps.td"

def Exec_ProgramOp : Exec_Op<"program",
    [IsolatedFromAbove, NoTerminator, NoRegionArguments, SingleBlock, HasParent<"::mlir::ModuleOp">]> {
  let summary = "One step of one rank, in order";
  let description = [{
    `arena` is the size in bytes of the one allocation, once it is planned. The verifier replays the
    step. It rejects a read of a buffer that was never written or has been overwritten, and any use
    of a collective's bytes before its wait.

    Under a pipeline, `rank` is the coordinate on `pp` of the ranks that run it.
  }];
  let hasRegionVerifier = 1;
  let arguments = (ins OptionalAttr<Kerf_Int>:$arena, OptionalAttr<Kerf_Int>:$rank);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "(`rank` $rank^)? (`arena` $arena^)? attr-dict-with-keyword $region";
}

defvar Exec_InProgram = ParentOneOf<["ProgramOp", "TaskOp"]>;
defvar Exec_Instruction = DeclareOpInterfaceMethods<Exec_InstructionOpInterface>;

class Exec_ProgramBodyOp<string mnemonic, list<Trait> traits = [], Trait parent = Exec_InProgram>
    : Exec_Op<mnemonic, traits # [parent]> {
  let hasVerifier = 1;
}

def Exec_BufferOp : Exec_ProgramBodyOp<"buffer", [], HasParent<"ProgramOp">> {
  let summary = "A part of the arena";
  let description = [{
    | Role | Holds | Attributes |
    |---|---|---|
    | `scratch` | A value, from its first use to its last | |
    | `parameter`, `input`, `output` | This rank's share of the tensor `name` | `shape` over all ranks (if not the buffer's own), `layout`, `view`, `aliases` |
    | `literal` | A constant | `contents` |
    | `rank` | The rank's number, an i64 | |
    | `check` | An i64: 0, or an index outside `range` that `name` held | `range` |
    | `state`, `gradient`, `setting` | In training, as the `kerf` attributes of those names say | As for a parameter, which may then have `initial` |

    In a pipeline, each microbatch has its own contents of a `per_microbatch` buffer, `shifts[m]`
    bytes from the buffer's place. Microbatches that are never alive together share bytes. Outside a
    task or an exchange, such a buffer is microbatch 0's. `copy` is as `dist.copy`.

    ```mlir
    %w = exec.buffer parameter "fc.weight" at 0 {shape = array<i64: 64, 32>} : memref<2048xf32>
    ```
  }];
  let arguments = (ins Exec_BufferRole:$role, OptionalAttr<StrAttr>:$name, OptionalAttr<Kerf_Int>:$offset,
                       OptionalAttr<DenseI64ArrayAttr>:$shape, OptionalAttr<Dist_LayoutAttr>:$layout,
                       OptionalAttr<Kerf_ViewAttr>:$view, OptionalAttr<StrArrayAttr>:$aliases,
                       OptionalAttr<ElementsAttr>:$contents, OptionalAttr<DenseI64ArrayAttr>:$range,
                       OptionalAttr<StrAttr>:$initial, UnitAttr:$copy, UnitAttr:$per_microbatch,
                       OptionalAttr<DenseI64ArrayAttr>:$shifts);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "$role ($name^)? (`at` $offset^)? attr-dict `:` type($result)";
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "BufferRole":$role), [{
    build($_builder, $_state, type, role, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
          nullptr, false, false, nullptr);
  }]>];
  let extraClassDeclaration = [{
    int64_t getBytes();
    /// Where the contents for `microbatch` lie, once the arena is planned.
    std::optional<int64_t> offsetFor(int64_t microbatch);
  }];
}

def Exec_AdjoinOp : Exec_ProgramBodyOp<"adjoin", [Pure], HasParent<"ProgramOp">> {
  let summary = "Parameters that lie end to end in the arena, as one buffer to view";
  let description = [{
    That makes one matrix of the weights of several products. Each parameter but the last fills a
    multiple of 256 bytes.

    ```mlir
    %gate_up = exec.adjoin %gate, %up : (memref<2048xf32>, memref<2048xf32>) -> memref<4096xf32>
    ```
  }];
  let arguments = (ins Variadic<Exec_Buffer>:$parts);
  let results = (outs Exec_Buffer:$result);
  let assemblyFormat = "$parts attr-dict `:` functional-type(operands, results)";
}

def Exec_ViewOp : Exec_ProgramBodyOp<"view", [Pure]> {
  let summary = "A buffer seen through the shape, strides and offset of the result's type";
  let description = [{
    ```mlir
    %t = exec.view %w : memref<2048xf32> as memref<1x32x64xf32, strided<[0, 1, 32]>>
    ```
  }];
  let arguments = (ins Exec_Buffer:$buffer);
  let results = (outs Exec_View:$result);
  let assemblyFormat = "$buffer attr-dict `:` type($buffer) `as` type($result)";
}

def Exec_LaunchOp : Exec_Op<"launch",
    [Exec_InProgram, Exec_Instruction, AttrSizedOperandSegments,
     DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel, whose arguments are the inputs and then the outputs";
  let description = [{
    A launch that is `alongside` follows another, and belongs to its batch. The launches of a batch
    are independent: none writes a byte that another uses. So a target may run them as one.

    ```mlir
    exec.launch @normalize(%x) into (%y) : memref<4096xf32>, memref<4096xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel, Arg<Variadic<Exec_Buffer>, "", [MemRead]>:$inputs,
                       Arg<Variadic<Exec_Buffer>, "", [MemWrite]>:$outputs, UnitAttr:$alongside);
  let assemblyFormat = [{
    $kernel `(` $inputs `)` `into` ` ` `(` $outputs `)` (`alongside` $alongside^)? attr-dict `:` type(operands)
  }];
}

def Exec_RepeatOp : Exec_ProgramBodyOp<"repeat", [], HasParent<"ProgramOp">> {
  let summary = "Runs the ops from here to `exec.end_repeat` `count` times";
  let description = "A program has at most one such loop, and no collective is in flight at its ends.";
  let arguments = (ins Kerf_Int:$count);
  let assemblyFormat = "$count attr-dict";
}

def Exec_EndRepeatOp : Exec_Op<"end_repeat", [HasParent<"ProgramOp">]> {
  let summary = "Ends the loop that `exec.repeat` began";
  let assemblyFormat = "attr-dict";
}

def Exec_CollectiveOp : Exec_ProgramBodyOp<"collective", [Exec_Instruction]> {
  let summary = "Starts a collective on its group's stream";
  let description = [{
    It follows all earlier ops, and runs beside later ones until its event is awaited. Both
    buffers are in use until then. The members' pieces are contiguous, in the group's order.

    ```mlir
    %done = exec.collective all_reduce %p into %y over [tp] : memref<512xf32>, memref<512xf32>
    exec.wait %done
    ```
  }];
  let arguments = (ins Exec_CollectiveKind:$kind, Arg<Exec_Buffer, "", [MemRead]>:$input,
                       Arg<Exec_Buffer, "", [MemWrite]>:$output, Dist_AxesAttr:$axes,
                       OptionalAttr<Dist_AxesAttr>:$target,
                       DefaultValuedAttr<Kerf_Reduction, "::kerf::Reduction::Sum">:$reduction,
                       OptionalAttr<StrAttr>:$why);
  let results = (outs Exec_EventType:$event);
  let assemblyFormat = [{
    $kind $input `into` $output `over` $axes (`to` $target^)? (`by` $reduction^)? attr-dict
    `:` type($input) `,` type($output)
  }];
}

def Exec_WaitOp : Exec_Op<"wait", [Exec_InProgram, Exec_Instruction]> {
  let summary = "Orders all later ops after a collective or an exchange";
  let arguments = (ins Exec_EventType:$event);
  let assemblyFormat = "$event attr-dict";
}

include "Exec/LibraryOps.td"
include "Exec/PipelineOps.td"

#endif // EXEC_OPS_TD
