#include "Node.h"

namespace kerf::hlo {

void OperatorTable::add(StringRef names, const Operator::Converter &convert, Halves halves) {
  for (StringRef name : llvm::split(names, ' ')) {
    operators[name].real = convert;
    operators[name].halves = halves;
  }
}

void OperatorTable::addPointwise(StringRef names, const Operator::Converter &convert,
                                 Halves halves) {
  add(names, convert, halves);
  for (StringRef name : llvm::split(names, ' '))
    operators[name].isPointwise = true;
}

void OperatorTable::addComplex(StringRef names, const Operator::Converter &convert) {
  for (StringRef name : llvm::split(names, ' '))
    operators[name].complex = convert;
}

void OperatorTable::refuse(StringRef names, StringLiteral reason, StringLiteral remedy) {
  add(names, [=](Node &n) { return n.fail(reason, remedy); }, Halves::Together);
}

std::string tableName(Operation *op) {
  auto target = op->getAttrOfType<StringAttr>("call_target_name");
  return target && shortName(op) == "custom_call" ? "@" + target.str() : shortName(op).str();
}

const Operator *OperatorTable::find(Operation *op) {
  static const OperatorTable table = [] {
    OperatorTable all;
    for (auto *addOperators :
         {addComplexOperators, addElementwiseOperators, addFourierOperators, addGatherOperators,
          addLinearAlgebraOperators, addProductOperators, addRandomOperators, addReductionOperators,
          addScatterOperators, addShapeOperators, addSortOperators, addSpecialFunctions,
          addWindowOperators})
      addOperators(all);
    all.refuse("infeed outfeed send recv", "a program exchanges nothing with its host as it runs",
               "pass the data as an argument or a result");
    all.refuse("uniform_quantize uniform_dequantize", "kerf has no quantized types",
               "write the scaling and the rounding as arithmetic");
    all.refuse("while case if composite", "calls and control flow must be removed first",
               "run --kerf-preprocess, which does that");
    all.refuse("dynamic_pad dynamic_gather dynamic_conv real_dynamic_slice set_dimension_size",
               "its sizes are known only at run time", "lower the function for one set of shapes");
    all.refuse("@xla_ffi_python_cpu_callback @xla_ffi_python_gpu_callback @xla_python_cpu_callback "
               "@xla_ffi_partitioned_python_cpu_callback",
               "a program cannot call back into Python",
               "remove jax.debug.print and the other callbacks from the function");
    return all;
  }();
  auto found = table.operators.find(tableName(op));
  return found == table.operators.end() ? nullptr : &found->second;
}

} // namespace kerf::hlo
