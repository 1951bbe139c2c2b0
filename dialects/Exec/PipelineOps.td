// The ops that pipelines need. Part of ExecOps.td.

def Exec_TaskOp : Exec_Op<"task", [HasParent<"ProgramOp">, NoTerminator, NoRegionArguments, SingleBlock]> {
  let summary = "One phase of one stage, for any microbatch";
  let description = [{
    It does nothing until `exec.run` names it. No collective is in flight at its ends.

    ```mlir
    %forward = exec.task "0F" {
      exec.launch @scale(%x) into (%h) : memref<512xf32>, memref<512xf32>
    }
    ```
  }];
  let arguments = (ins StrAttr:$name);
  let results = (outs Exec_TaskType:$result);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$name attr-dict-with-keyword $region";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// How long it takes, in the unit of `estimateWork`.
    double estimateWork();
  }];
}

def Exec_RunOp : Exec_Op<"run", [HasParent<"ProgramOp">]> {
  let summary = "Runs a task on one microbatch's copies of the `per_microbatch` buffers";
  let description = [{
    ```mlir
    exec.run %forward microbatch 2
    ```
  }];
  let arguments = (ins Exec_TaskType:$task, Kerf_Int:$microbatch);
  let assemblyFormat = "$task `microbatch` $microbatch attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = "TaskOp getTaskOp();";
}

def Exec_ExchangeOp : Exec_Op<"exchange",
    [HasParent<"ProgramOp">, Exec_Instruction, AttrSizedOperandSegments]> {
  let summary = "Starts sends and receives between the ranks of `pp`, as one group";
  let description = [{
    The three lists have an entry for each buffer. Messages between two ranks are matched in order;
    the tags only show that this order is right. `why` has a sentence for each send. Like a
    collective, the group uses its buffers until its event is awaited.

    ```mlir
    %done = exec.exchange send(%h) receive(%g) peers [1, 1] tags [0, 1] microbatches [2, 1]
        : memref<512xf32>, memref<512xf32>
    ```
  }];
  let arguments = (ins Arg<Variadic<Exec_Buffer>, "", [MemRead]>:$sent,
                       Arg<Variadic<Exec_Buffer>, "", [MemWrite]>:$received, DenseI64ArrayAttr:$peers,
                       DenseI64ArrayAttr:$tags, DenseI64ArrayAttr:$microbatches,
                       OptionalAttr<StrArrayAttr>:$why);
  let results = (outs Exec_EventType:$event);
  let assemblyFormat = [{
    `send` `(` $sent `)` `receive` `(` $received `)` `peers` $peers `tags` $tags
    `microbatches` $microbatches attr-dict `:` type(operands)
  }];
  let hasVerifier = 1;
}
