// The body of a reduction or a scatter, as a function of whole tensors.

#ifndef KERF_PASSES_FOREIGN_STABLEHLO_COMBINER_H
#define KERF_PASSES_FOREIGN_STABLEHLO_COMBINER_H

#include "Node.h"

#include "kerf/Import/Indexing.h"

namespace kerf::hlo {

/// A result of a small body as text, with numbers for the arguments: "select(GT(0,1),0,1)".
std::string spell(Block &body, unsigned index);

/// What result number `index` does with the two arguments that are its own, if that is one op.
std::optional<Write> simpleKind(Block &body, unsigned index);

class Combiner {
public:
  /// The body takes two lists of `count` scalars, and returns one.
  Combiner(Node &n, unsigned region, int64_t count);
  explicit operator bool() const { return body != nullptr; }

  /// The parts of `count` operands, in the types that the body computes in, which may be wider.
  Tensors promote(int64_t firstOperand) const;
  Tensors operator()(ArrayRef<Tensor> left, ArrayRef<Tensor> right) const;
  /// Reduces `dims`, which ascend and are not empty of elements, with no initial value.
  Tensors reduce(Tensors values, ArrayRef<int64_t> dims) const;
  /// Scalars that change nothing. Where the body is not understood, `initial` must do.
  Tensors identity(ArrayRef<Tensor> initial) const;
  /// Brings in the initial values, unless they change nothing.
  Tensors finish(ArrayRef<Tensor> initial, const Tensors &values) const;

  /// Set if the body is one known op on a single input.
  std::optional<Write> kind;
  Block *body;

private:
  bool isUnsigned(unsigned argument) const;
  Tensor reduceSimply(const Tensor &x, ArrayRef<int64_t> dims) const;
  Tensors reduceToExtremum(ArrayRef<Tensor> values, ArrayRef<int64_t> dims, bool largest) const;

  Node &n;
};

/// `function` of each tensor.
template <typename Callable>
Tensors each(ArrayRef<Tensor> tensors, Callable function) {
  return Tensors(llvm::map_range(tensors, function));
}

/// `where`, for each pair.
Tensors choose(const Tensor &condition, ArrayRef<Tensor> ifTrue, ArrayRef<Tensor> ifFalse);

/// Reduces `dim` by combining neighbours until one element is left. The order of the elements is
/// kept, so `combine` need only be associative.
Tensors reducePairwise(Tensors values, int64_t dim,
                       function_ref<Tensors(ArrayRef<Tensor>, ArrayRef<Tensor>)> combine);

} // namespace kerf::hlo

#endif // KERF_PASSES_FOREIGN_STABLEHLO_COMBINER_H
