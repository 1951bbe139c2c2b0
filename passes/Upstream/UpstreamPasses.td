#ifndef KERF_UPSTREAM_PASSES_TD
#define KERF_UPSTREAM_PASSES_TD

include "mlir/Pass/PassBase.td"

// The passes that read upstream ops do not load their dialects: a model that has none stays quick.
class Upstream_Pass<string flag> : Pass<flag, "::mlir::ModuleOp"> {
  let dependentDialects = ["::kerf::KerfDialect", "::kerf::dist::DistDialect"];
}

def AdoptUpstreamPass : Upstream_Pass<"kerf-adopt-upstream"> {
  let summary = "Bring linalg, tensor, arith and math ops into a form that can be partitioned";
  let description = [{
    Scalars, `tensor` ops and the ops that only move data become `kerf` ops. The other ops stay.
    Their bodies take as operands what they captured, and an iota in the place of `linalg.index`.
    A sum or maximum starts from its identity, and its initial value is applied afterwards.
  }];
}

def RaiseUpstreamPass : Upstream_Pass<"kerf-raise-upstream"> {
  let summary = "Rewrite as kerf ops the upstream ops that are better partitioned so";
  let description = [{
    Those are the ops with a dimension that a reshape cuts, those that depend on no argument, those
    that padding could trap, and the reductions that could not be split as they are. An op that has
    no such form stays.
  }];
  let options = [Option<"all", "all", "bool", "false", "Raise every op that can be raised">];
}

def ToUpstreamPass : Pass<"kerf-to-upstream", "::mlir::ModuleOp"> {
  let summary = "Write one rank's program in upstream dialects only";
  let description = [{
    `kerf` ops become `linalg`, `tensor`, `arith` and `math` ops, and collectives become `shard`
    ops. Ops of other dialects stay. Pipelines and microbatches are refused.

    With `mpi`, the collectives become `mpi.send` and `mpi.recv`, which MLIR can lower to LLVM.
  }];
  let options = [Option<"mpi", "mpi", "std::string", "",
                        "Call this MPI library in the place of shard ops: openmpi or mpich">];
}

#endif // KERF_UPSTREAM_PASSES_TD
