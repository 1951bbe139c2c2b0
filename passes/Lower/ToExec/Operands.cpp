#include "Operands.h"

#include "kerf/Dialect/ElementTypes.h"

#include "Views.h"

namespace kerf {

MatrixOperand::MatrixOperand(EinsumOp matmul, unsigned side) : matrix(matmul->getOperand(side)) {
  auto transpose = matrix.getDefiningOp<TransposeOp>();
  isTransposed = transpose && transpose.getOrder() == ArrayRef<int64_t>({0, 2, 1});
  matrix = isTransposed ? transpose.getInput() : matrix;
}

Value MatrixOperand::readLikewise(TensorBuilder &b, Value other) const {
  return isTransposed ? b.transpose(other, {0, 2, 1}) : other;
}

Operation *writerOf(Value matrix) {
  SmallVector<Operation *> views;
  for (; isView(matrix.getDefiningOp()); matrix = views.back()->getOperand(0))
    views.push_back(matrix.getDefiningOp());
  std::optional<Strides> strides = Strides::rowMajor(shapeOf(matrix));
  for (Operation *view : llvm::reverse(views))
    if (strides = stridesThrough(view, *strides); !strides)
      return view;
  return llvm::all_of(views, llvm::IsaPred<ReshapeOp, TransposeOp>) && takesAnyStrides(matrix)
             ? matrix.getDefiningOp()
             : nullptr;
}

bool isWrittenAnyway(Value matrix, Operation *reader, const Order &order) {
  Operation *writer = writerOf(matrix);
  return writer && order.sectionOf(writer) == order.sectionOf(reader);
}

namespace {

class Padder {
public:
  explicit Padder(func::FuncOp model) : order(model) {}

  void pad(EinsumOp matmul) {
    const MatrixOperand operands[] = {{matmul, 0}, {matmul, 1}};
    // Each of m, k and n, and the dimension that it is of each operand.
    for (auto dims : {Dims{1, none}, Dims{2, 1}, Dims{none, 2}}) {
      const int64_t size = dims[0] != none ? shapeOf(matmul.getLhs())[dims[0]] : shapeOf(matmul)[2];
      bool isAlongRows = dims[0] == none, isFree = true;
      for (auto [operand, dim] : llvm::zip_equal(operands, dims)) {
        isAlongRows |= dim != none && operand.storedDim(dim) == 2;
        isFree &= dim == none || isWrittenAnyway(operand.matrix, matmul, order) ||
                  padded.contains({operand.matrix, operand.storedDim(dim)});
      }
      if (size >= leastSize && size % multiple != 0 && isAlongRows && isFree)
        return padAlong(matmul, operands, dims);
    }
  }

private:
  using Dims = std::array<int64_t, 2>;
  /// From this size on, the padding adds less than 1% to the work.
  static constexpr int64_t none = -1, multiple = 8, leastSize = 1024;

  void padAlong(EinsumOp matmul, ArrayRef<MatrixOperand> operands, Dims dims) {
    OpBuilder builder(matmul);
    TensorBuilder b(builder, matmul.getLoc());
    SmallVector<Value, 2> factors(matmul->getOperands());
    for (auto [operand, dim, factor] : llvm::zip_equal(operands, dims, factors)) {
      if (dim == none)
        continue;
      const int64_t stored = operand.storedDim(dim);
      Value &whole = padded[{operand.matrix, stored}];
      if (!whole) {
        whole = b.resize(operand.matrix, stored,
                         llvm::alignTo(shapeOf(operand.matrix)[stored], multiple));
        markInPlace(whole.getDefiningOp());
      }
      factor = operand.readLikewise(b, whole);
    }
    Value result = b.einsum(matmulSpec, factors[0], factors[1]);
    for (int64_t dim : {1, 2})
      result = b.resize(result, dim, shapeOf(matmul)[dim]);
    matmul.getResult().replaceAllUsesWith(result);
  }

  Order order;
  DenseMap<std::pair<Value, int64_t>, Value> padded;
};

/// The slice that cuts a matmul's padding off, if `term` is that in another shape or type.
SliceOp trimBehind(Value term) {
  term = beforeReshapes(term);
  if (definedBy(term, Function::Cast))
    term = beforeReshapes(term.getDefiningOp()->getOperand(0));
  auto trim = term.getDefiningOp<SliceOp>();
  return trim && trim.getStart() == 0 && trim.getStep() == 1 ? trim : SliceOp();
}

/// Matmuls can add themselves to a running sum only if it has their padding too.
void padRunningSum(ElementwiseOp sum) {
  SliceOp before = trimBehind(sum->getOperand(0)), term = trimBehind(sum->getOperand(1));
  if (!before || !term || shapeOf(before) != shapeOf(term) ||
      shapeOf(before.getInput()) != shapeOf(term.getInput()))
    return;
  OpBuilder builder(sum);
  TensorBuilder b(builder, sum.getLoc());
  Value padded = b.apply(Function::Add, {b.cast(before.getInput(), elementTypeOf(sum)),
                                         b.cast(term.getInput(), elementTypeOf(sum))});
  markInPlace(padded.getDefiningOp());
  sum.replaceAllUsesWith(
      b.reshape(b.resize(padded, term.getDim(), shapeOf(term)[term.getDim()]), shapeOf(sum)));
}

} // namespace

void padMatmuls(func::FuncOp model) {
  auto matmuls = llvm::filter_to_vector(model.getOps<EinsumOp>(), [](EinsumOp matmul) {
    return matmul.getSpec() == matmulSpec && isHalf(elementTypeOf(matmul));
  });
  if (matmuls.empty())
    return;
  Padder padder(model);
  for (EinsumOp matmul : matmuls)
    padder.pad(matmul);
  for (ElementwiseOp sum : model.getOps<ElementwiseOp>())
    if (isInPlace(sum) && sum.getFunction() == Function::Add)
      padRunningSum(sum);
  eraseDeadOps(model);
}

} // namespace kerf
