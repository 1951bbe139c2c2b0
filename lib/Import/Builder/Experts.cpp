// A mixture's routed experts as one kerf.experts.

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Products.h"

namespace kerf::nn {

Tensor experts(const Tensor &x, const Tensor &chosen, const Tensor &shares, ArrayRef<Tensor> layers,
               const rt::Gating &gating, bool transposed) {
  auto isFilled = [](const Tensor &tensor) { return tensor && !tensor.isEmpty(); };
  if (!isFilled(x) || !isFilled(chosen) || !isFilled(shares) || !llvm::all_of(layers, isFilled))
    return x.fail("the tokens, the choices and the layers of experts may not be empty");
  const Tensor weights = convert(shares, x.element());
  std::string problem;
  const Tensor result = x.builder().emit(x.shape(), x.element(), [&](TensorBuilder &ops) -> Value {
    auto op = ExpertsOp::create(
        ops.builder, ops.location, x.value(), chosen.value(), weights.value(),
        llvm::map_to_vector(layers, std::mem_fn(&Tensor::value)), gating, transposed);
    const mlir::ScopedDiagnosticHandler handler(op.getContext(),
                                                [&](Diagnostic &error) { problem = error.str(); });
    (void)op.verifyInvariants();
    return op;
  });
  return problem.empty() ? result : x.fail(problem);
}

} // namespace kerf::nn
