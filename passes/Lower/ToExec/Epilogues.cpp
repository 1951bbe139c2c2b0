#include "Epilogues.h"

#include "kerf/Dialect/ElementTypes.h"

#include "Order.h"
#include "Views.h"

namespace kerf {
namespace {

/// The sum that a matmul, or some of its columns, goes into and nowhere else.
struct Sum {
  Value columns;
  Operation *add;
  Value addend;

  static std::optional<Sum> of(Value columns) {
    Value term = columns;
    while (term.hasOneUse() && isa<ReshapeOp>(*term.user_begin()))
      term = term.user_begin()->getResult(0);
    auto add = term.hasOneUse() ? dyn_cast<ElementwiseOp>(*term.user_begin()) : ElementwiseOp();
    if (!add || add.getFunction() != Function::Add)
      return std::nullopt;
    return Sum{columns, add, add->getOperand(add->getOperand(0) == term ? 1 : 0)};
  }

  /// The addend, if it is one row for all rows.
  Value bias() const {
    auto repeated = addend.getDefiningOp<BroadcastOp>();
    if (!repeated)
      return {};
    Value row = repeated.getInput();
    const int64_t first = rankOf(addend) - rankOf(row);
    const bool isTrailing = llvm::equal(repeated.getDims(), llvm::seq(first, rankOf(addend))) &&
                            shapeOf(row) == shapeOf(addend).drop_front(first);
    return isTrailing && typeOf(row).getNumElements() == shapeOf(columns)[2] ? row : Value();
  }
};

/// Whether the sum would be a kernel of its own.
bool standsAlone(const Sum &sum) {
  return llvm::all_of(readersOf(sum.add->getResult(0)), [](Operation *reader) {
    return isLibraryCall(reader) || reader->hasTrait<OpTrait::IsTerminator>();
  });
}

/// The matmul itself, or the slices of a joined one from left to right.
SmallVector<Value> columnsOf(EinsumOp matmul) {
  SmallVector<SliceOp> slices;
  for (Operation *user : matmul->getUsers()) {
    auto slice = dyn_cast<SliceOp>(user);
    if (!slice || slice.getDim() != 2 || slice.getStep() != 1)
      return {matmul};
    slices.push_back(slice);
  }
  llvm::sort(slices, [](SliceOp a, SliceOp b) { return a.getStart() < b.getStart(); });
  SmallVector<Value> columns;
  int64_t end = 0;
  for (SliceOp slice : slices) {
    if (slice.getStart() != std::exchange(end, end + shapeOf(slice)[2]))
      return {matmul};
    columns.push_back(slice);
  }
  return end == shapeOf(matmul)[2] ? columns : SmallVector<Value>{matmul};
}

/// Null if the matmul cannot add what `sums` do.
Value buildAddend(EinsumOp matmul, ArrayRef<Sum> sums, Order &order, TensorBuilder &b) {
  auto rows = llvm::map_to_vector(sums, std::mem_fn(&Sum::bias));
  if (llvm::is_contained(rows, Value())) {
    Value whole = beforeReshapes(sums[0].addend);
    Operation *source = whole.getDefiningOp();
    const bool isStored = !source || (isLibraryCall(source) && order.isBefore(source, matmul));
    return sums.size() == 1 && isStored ? b.reshape(whole, shapeOf(matmul)) : Value();
  }
  if (!order.hoist(rows, matmul))
    return {};
  for (Value &row : rows)
    row = b.reshape(row, typeOf(row).getNumElements());
  Value row = b.concat(rows, 0);
  if (rows.size() > 1)
    markInPlace(row.getDefiningOp());
  return b.broadcast(row, shapeOf(matmul), 2);
}

void takeOverSums(EinsumOp matmul, Order &order) {
  SmallVector<Sum> sums;
  for (Value columns : columnsOf(matmul)) {
    std::optional<Sum> sum = Sum::of(columns);
    if (!sum || order.sectionOf(sum->add) != order.sectionOf(matmul) || order.isUpdate(sum->add))
      return;
    sums.push_back(*sum);
  }
  // PyTorch adds a bias before it rounds to 16 bits, where the bare matmul may even overflow.
  const bool roundsOnce = isHalf(elementTypeOf(matmul)) &&
                          llvm::all_of(sums, [](const Sum &sum) { return bool(sum.bias()); });
  if (!roundsOnce && llvm::none_of(sums, standsAlone))
    return;
  OpBuilder builder(matmul);
  TensorBuilder b(builder, matmul.getLoc());
  Value addend = buildAddend(matmul, sums, order, b);
  if (!addend)
    return;

  builder.setInsertionPointAfter(matmul);
  auto total = ElementwiseOp::create(builder, matmul.getLoc(), matmul.getType(), Function::Add,
                                     ValueRange{matmul, addend});
  markInPlace(total);
  matmul.getResult().replaceAllUsesExcept(total, total);
  for (const Sum &sum : sums)
    sum.add->getResult(0).replaceAllUsesWith(
        sum.add->getOperand(sum.add->getOperand(0) == sum.addend ? 1 : 0));
}

} // namespace

void addEpilogues(func::FuncOp model) {
  Order order(model);
  for (EinsumOp matmul : llvm::to_vector(model.getOps<EinsumOp>()))
    if (matmul.getSpec() == matmulSpec)
      takeOverSums(matmul, order);
  eraseDeadOps(model);
  for (dist::AccumulateOp sum : model.getOps<dist::AccumulateOp>())
    if (matmulSummedBy(sum))
      markInPlace(sum);
}

} // namespace kerf
