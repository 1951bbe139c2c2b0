// The ops that only IR of version 1 has. Text, the generic form and bytecode all need an op to be
// registered before they can read it. Part of KerfOps.td.

def Kerf_Version1BarrierOp : Op<Kerf_Dialect, "barrier", [Pure, Kerf_SameType]> {
  let summary = "Version 1's form of `kerf.remat`, `kerf.fence`, `dist.bucket` and `dist.constraint`";
  let description = "The upgrade to version 2 replaces it before any of kerf's passes reads it.";
  let arguments = (ins Kerf_Tensor:$input, Kerf_Int:$id);
  let results = (outs Kerf_Tensor:$result);
  let assemblyFormat = "$input `id` $id attr-dict `:` type($result)";
  let hasVerifier = 1;
}
