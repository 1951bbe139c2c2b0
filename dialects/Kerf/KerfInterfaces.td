#ifndef KERF_INTERFACES_TD
#define KERF_INTERFACES_TD

include "mlir/IR/Interfaces.td"
include "mlir/IR/OpBase.td"

def Kerf_ShardingOpInterface : OpInterface<"ShardingOpInterface"> {
  let cppNamespace = "::kerf";
  let description = [{
    All that the partitioner knows of an op. Attach it to an op of another dialect as an external
    model. An op without it runs replicated, with a remark.
  }];
  let methods = [
    InterfaceMethod<"How the op's dimensions relate; see ShardingRule.h.",
      "::kerf::ShardingRule", "getShardingRule">,
    InterfaceMethod<[{
        Corrects an op that depends on an index, after its types have become one rank's.
        `offsetOf(factor)` is a `tensor<i64>` with the rank's first index on that factor, or null
        if the factor is not split. The builder stands just before the op.
      }], "void", "localize",
      (ins "::mlir::OpBuilder &":$builder, "::kerf::FactorOffsets":$offsetOf), "", "return;">,
  ];
}

def Kerf_FactorOpInterface : OpInterface<"FactorOpInterface"> {
  let cppNamespace = "::kerf";
  let description = [{
    An op whose dimensions may be split into their factors. An op without it keeps its shapes, and
    is surrounded by reshapes.
  }];
  let methods = [
    InterfaceMethod<[{
        Updates the attributes, before the types change, for each factor `f` of `rule` becoming
        `parts[f]` dimensions. That is 0 for a factor of size 1, and 1 for an atomic factor.
      }], "void", "splitFactors",
      (ins "const ::kerf::ShardingRule &":$rule, "::llvm::ArrayRef<unsigned>":$parts)>,
  ];
}

def Kerf_CompositeOpInterface : OpInterface<"CompositeOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "An op that simpler ones can express.";
  let methods = [
    InterfaceMethod<"Builds the same result from simpler ops.",
      "::mlir::Value", "decompose", (ins "::mlir::OpBuilder &":$builder)>,
  ];
}

def Kerf_GradientOpInterface : OpInterface<"GradientOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "An op through which training can pass a gradient.";
  let methods = [
    InterfaceMethod<[{
        Builds the gradient of a float operand from those of the results, or returns null if it
        is zero. It is asked only for the operands that need one; see Backward.h.
      }], "::mlir::Value", "gradient", (ins "::kerf::Backward &":$backward, "unsigned":$operand)>,
    InterfaceMethod<[{
        Whether `gradient` covers this instance of the op. If not, a composite is decomposed first.
      }], "bool", "hasGradient", (ins "::llvm::function_ref<bool(::mlir::Value)>":$isTrained),
      "", "return true;">,
    InterfaceMethod<[{
        Whether `gradient` computes a part of the op again in f32. That part is then kept apart from
        the forward pass's, which would otherwise be stored.
      }], "bool", "repeatsForward", (ins), "", "return false;">,
  ];
}

// See Barrier.h.
def Kerf_Barrier : NativeOpTrait<"Barrier"> {
  let cppNamespace = "::kerf";
}

def Kerf_CostOpInterface : OpInterface<"CostOpInterface"> {
  let cppNamespace = "::kerf";
  let description = [{
    What an op costs and what it fuses with; see OpKind.h. It affects a plan, and never whether the
    plan is right.
  }];
  let methods = [
    InterfaceMethod<"How the result's elements depend on the operands'.",
      "::kerf::OpKind", "getKind">,
    InterfaceMethod<"The flops of the op's matmuls on one rank.",
      "double", "getFlops", (ins "::kerf::LocalShapes":$localShapeOf), "",
      "return ::kerf::flopsByRule($_op, localShapeOf);">,
  ];
}

def Kerf_LegalizeOpInterface : OpInterface<"LegalizeOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "An op with one result, of which only some forms can be emitted.";
  let methods = [
    InterfaceMethod<"Whether this form can be emitted.", "bool", "isLegal">,
    InterfaceMethod<[{
        Builds the result from legal ops, or returns null to keep the op. It is asked once, on one
        rank's shapes, and the ops that it builds are not visited.
      }], "::mlir::Value", "legalize", (ins "::kerf::TensorBuilder &":$builder)>,
  ];
}

def Kerf_KernelOpInterface : OpInterface<"KernelOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "A primitive with one result, which kerf computes in its own fused kernels.";
  let methods = [
    InterfaceMethod<[{
        Builds the scalar code of the result's element at `index`; see KernelEmitter.h. Where
        `condition` is false, the index may be outside the tensor, and the element is not used.
      }], "::mlir::Value", "emitElement",
      (ins "::kerf::KernelEmitter &":$kernel, "::llvm::ArrayRef<::kerf::Coordinate>":$index,
           "::mlir::Value":$condition)>,
    InterfaceMethod<[{
        Whether `emitElement` reads this operand just as `KernelEmitter::operand` does. Only then
        can the operand's producer share the kernel's rows, or be an output of it.
      }], "bool", "readsAtOwnIndex", (ins "unsigned":$operand), "", "return false;">,
    InterfaceMethod<[{
        The dimensions of operand 0 that the op runs along, ascending. A reduction's result lacks
        them, and a scan's has its one.
      }], "::llvm::SmallVector<int64_t>", "getRowDims", (ins), "", "return {};">,
    InterfaceMethod<"Whether every kernel that reads the op had better compute it than load it.",
      "bool", "isCheap", (ins), "", "return false;">,
  ];
}

def Kerf_ViewOpInterface : OpInterface<"ViewOpInterface"> {
  let cppNamespace = "::kerf";
  let description = [{
    A primitive that only rearranges or repeats its one operand, so that a library call can read
    through it with no copy. It needs `KernelOpInterface` too.
  }];
  let methods = [
    InterfaceMethod<[{
        Where the result's elements lie, if the operand's lie at `input`. If it gives none, the
        operand is first copied into row-major order, which must do.
      }], "::std::optional<::kerf::Strides>", "stridesThrough", (ins "const ::kerf::Strides &":$input)>,
  ];
}

def Kerf_LibraryCallOpInterface : OpInterface<"LibraryCallOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "An op that a target's own routine runs. It works on memory, and never fuses.";
  let methods = [
    InterfaceMethod<"Builds the exec op; see CallEmitter.h.",
      "void", "emitCall", (ins "::kerf::CallEmitter &":$call)>,
    InterfaceMethod<"Whether the routine takes these types and sizes. If not, a composite is decomposed.",
      "bool", "fitsLibrary", (ins), "", "return true;">,
    InterfaceMethod<"Whether the routine can read an operand that lies at `view`. If not, it is copied.",
      "bool", "takesView", (ins "::mlir::OpOperand &":$operand, "const ::kerf::View &":$view), "",
      "return ::kerf::fillsBuffer(operand.get(), view);">,
    InterfaceMethod<[{
        Builds what takes the place of an operand that `takesView` refused, from copies and views.
        Null asks for a row-major copy.
      }], "::mlir::Value", "copyOperand",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::OpOperand &":$operand), "", "return {};">,
    InterfaceMethod<[{
        Whether the routine can write its results into parts of other buffers, at any strides that
        keep the last dimension contiguous.
      }], "bool", "writesViews", (ins), "", "return false;">,
    InterfaceMethod<"For a gradient: the operand whose call should leave it a residual, or null.",
      "::mlir::Value", "getResidualSource", (ins), "", "return {};">,
  ];
}

def Kerf_CollectiveOpInterface : OpInterface<"CollectiveOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "An op that the ranks of a group run together, from one whole buffer to another.";
  let methods = [
    InterfaceMethod<"Builds the exec op that starts it, and returns its event.",
      "::mlir::Value", "emitCollective",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Value":$input, "::mlir::Value":$output)>,
  ];
}

def Kerf_ExportOpInterface : OpInterface<"ExportOpInterface"> {
  let cppNamespace = "::kerf";
  let description = "An op that no upstream op resembles, but that kerf-to-upstream can express.";
  let methods = [
    InterfaceMethod<"Builds the results from simpler kerf ops and loop nests; see ExportBuilder.h.",
      "::llvm::SmallVector<::mlir::Value>", "exportUpstream", (ins "::kerf::ExportBuilder &":$builder)>,
  ];
}

// Short names for an op's list of traits. `hooks` are the optional methods that it defines.
class Kerf_GradientWith<list<string> hooks> : DeclareOpInterfaceMethods<Kerf_GradientOpInterface, hooks>;
class Kerf_CostWith<list<string> hooks> : DeclareOpInterfaceMethods<Kerf_CostOpInterface, hooks>;
class Kerf_KernelWith<list<string> hooks> : DeclareOpInterfaceMethods<Kerf_KernelOpInterface, hooks>;
class Kerf_LibraryCallWith<list<string> hooks>
    : DeclareOpInterfaceMethods<Kerf_LibraryCallOpInterface, hooks>;
defvar Kerf_Gradient = Kerf_GradientWith<[]>;
defvar Kerf_Cost = Kerf_CostWith<[]>;
defvar Kerf_Kernel = Kerf_KernelWith<[]>;
defvar Kerf_LibraryCall = Kerf_LibraryCallWith<[]>;
defvar Kerf_Composite = DeclareOpInterfaceMethods<Kerf_CompositeOpInterface>;
defvar Kerf_Legalize = DeclareOpInterfaceMethods<Kerf_LegalizeOpInterface>;
defvar Kerf_View = DeclareOpInterfaceMethods<Kerf_ViewOpInterface>;
defvar Kerf_Export = DeclareOpInterfaceMethods<Kerf_ExportOpInterface>;

#endif // KERF_INTERFACES_TD
