#ifndef EXEC_ENUMS_TD
#define EXEC_ENUMS_TD

include "Kerf/KerfEnum.td"

def Exec_CollectiveKind : I32EnumAttr<"CollectiveKind", "a collective", [
  I32EnumAttrCase<"AllReduce", 0, "all_reduce">, I32EnumAttrCase<"AllGather", 1, "all_gather">,
  I32EnumAttrCase<"ReduceScatter", 2, "reduce_scatter">, I32EnumAttrCase<"AllToAll", 3, "all_to_all">,
  I32EnumAttrCase<"Permute", 4, "permute">]> {
  let cppNamespace = "::kerf::exec";
}

def Exec_ConvolutionResult : I32EnumAttr<"ConvolutionResult", "what a convolution gives", [
  I32EnumAttrCase<"Forward", 0, "forward">, I32EnumAttrCase<"ImageGrad", 1, "image_grad">,
  I32EnumAttrCase<"KernelGrad", 2, "kernel_grad">]> {
  let cppNamespace = "::kerf::exec";
}

def Exec_BufferRole : Kerf_Enum<"BufferRole", "what a buffer holds",
    ["scratch", "parameter", "input", "output", "literal", "rank", "check",
     "state", "gradient", "setting"]> {
  let cppNamespace = "::kerf::exec";
}

#endif // EXEC_ENUMS_TD
