#ifndef EXEC_INTERFACES_TD
#define EXEC_INTERFACES_TD

include "mlir/IR/Interfaces.td"

def Exec_InstructionOpInterface : OpInterface<"InstructionOpInterface"> {
  let cppNamespace = "::kerf::exec";
  let description = "An op that becomes one instruction of the table that the runtime executes.";
  let methods = [
    InterfaceMethod<"Gives the builder the op's struct from kerf/Runtime/Calls. The arena is planned.",
      "void", "emit", (ins "::kerf::exec::InstructionBuilder &":$builder)>,
  ];
}

def Exec_LibraryInstructionOpInterface
    : OpInterface<"LibraryInstructionOpInterface", [Exec_InstructionOpInterface]> {
  let cppNamespace = "::kerf::exec";
  let description = [{
    All that the verifier, the passes and the planner know of a call to hand-written code. Each
    operand is a buffer or a view, and its `MemRead` or `MemWrite` says how the call uses it.
  }];
  let methods = [
    InterfaceMethod<"The flops of its matrix products, with no discount for a mask.",
      "double", "getFlops">,
    InterfaceMethod<"The bytes that go through memory.",
      "double", "getBytes", (ins), "", "return ::kerf::exec::bytesOfOperands($_op);">,
    InterfaceMethod<"How its flops and bytes become time.",
      "::kerf::exec::CostModel", "getCostModel">,
    InterfaceMethod<"Whether it also reads what an operand that it writes held before.",
      "bool", "updatesInPlace", (ins "::mlir::OpOperand &":$output), "", "return false;">,
    InterfaceMethod<"Whether its own verifier shows that outputs in one buffer share no element.",
      "bool", "keepsOutputsApart", (ins), "", "return false;">,
  ];
  let verify = "return ::kerf::exec::verifyEffects($_op);";
}

#endif // EXEC_INTERFACES_TD
