// Moves the sizes and offsets that have become known from upstream ops' operands into their types
// and attributes.

#include "FixedSizes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace kerf::foreign {

/// Rewrites a list that is split over an attribute and operands. An entry may stay unknown.
static Sizes fixList(ArrayRef<int64_t> list, MutableOperandRange operands,
                     const KnownValues &known) {
  Sizes fixed(list);
  SmallVector<Value> open;
  unsigned next = 0;
  for (int64_t &entry : fixed)
    if (ShapedType::isDynamic(entry)) {
      const Value operand = operands[next++].get();
      entry = known.integer(operand).value_or(ShapedType::kDynamic);
      if (ShapedType::isDynamic(entry))
        open.push_back(operand);
    }
  operands.assign(open);
  return fixed;
}

template <typename Slice>
static void fixWindow(Slice op, const KnownValues &known) {
  op.setStaticOffsets(fixList(op.getStaticOffsets(), op.getOffsetsMutable(), known));
  op.setStaticSizes(fixList(op.getStaticSizes(), op.getSizesMutable(), known));
  op.setStaticStrides(fixList(op.getStaticStrides(), op.getStridesMutable(), known));
}

static Sizes fixExtractSlice(tensor::ExtractSliceOp op, const KnownValues &known) {
  // The open sizes of the result are those of the window, in order, whichever it drops.
  Sizes shape(op.getType().getShape());
  auto next = op.getSizes().begin();
  for (int64_t &size : shape)
    if (ShapedType::isDynamic(size) && next != op.getSizes().end())
      size = known.integer(*next++).value_or(ShapedType::kDynamic);
  fixWindow(op, known);
  return shape;
}

static Sizes fixPad(tensor::PadOp op, const KnownValues &known) {
  op.setStaticLow(fixList(op.getStaticLow(), op.getLowMutable(), known));
  op.setStaticHigh(fixList(op.getStaticHigh(), op.getHighMutable(), known));
  return Sizes(
      tensor::PadOp::inferResultType(op.getSourceType(), op.getStaticLow(), op.getStaticHigh())
          .getShape());
}

/// The shape of the op's one result, which is open where it is not known.
static std::optional<Sizes> fixTensorOp(Operation *op, const KnownValues &known) {
  using namespace tensor;
  auto own = [&] { return shapeOf(op->getResult(0)); };
  return TypeSwitch<Operation *, std::optional<Sizes>>(op)
      .Case<EmptyOp, tensor::SplatOp>(
          [&](auto made) { return fixList(own(), made.getDynamicSizesMutable(), known); })
      .Case([&](GenerateOp made) { return fixList(own(), made.getDynamicExtentsMutable(), known); })
      .Case([&](ExtractSliceOp slice) { return fixExtractSlice(slice, known); })
      .Case([&](InsertSliceOp insert) {
        fixWindow(insert, known);
        return Sizes(insert.getDestType().getShape());
      })
      .Case([&](PadOp pad) { return fixPad(pad, known); })
      .Case([&](ExpandShapeOp expand) {
        Sizes shape = fixList(expand.getStaticOutputShape(), expand.getOutputShapeMutable(), known);
        expand.setStaticOutputShape(shape);
        return shape;
      })
      .Case([&](CollapseShapeOp collapse) {
        return Sizes(CollapseShapeOp::inferCollapsedType(collapse.getSrcType(),
                                                         collapse.getReassociationIndices())
                         .getShape());
      })
      .Case([&](tensor::ConcatOp concat) {
        Sizes shape(shapeOf(concat.getInputs()[0]));
        for (Value part : concat.getInputs().drop_front())
          shape[concat.getDim()] += shapeOf(part)[concat.getDim()];
        for (unsigned index : llvm::reverse(llvm::seq(concat->getNumOperands())))
          if (shapeOf(concat.getOperand(index))[concat.getDim()] == 0 &&
              concat->getNumOperands() > 1)
            concat->eraseOperand(index);
        return shape;
      })
      .Case([&](tensor::ReshapeOp reshape) {
        return known.integers(reshape.getShape()).value_or(Sizes(own()));
      })
      .Default(std::nullopt);
}

/// The operand whose shape `result` has.
static Value findLike(OpResult result) {
  Operation *op = result.getOwner();
  if (auto tied = dyn_cast<DestinationStyleOpInterface>(op))
    return tied.getTiedOpOperand(result)->get();
  // These end in their destinations too, but a stand-in for their dialect has no interfaces.
  if (op->getName().getDialectNamespace() == "tm_tensor" &&
      op->getNumOperands() >= op->getNumResults())
    return op->getOperands().take_back(op->getNumResults())[result.getResultNumber()];
  if ((op->hasTrait<OpTrait::Elementwise>() || isa<tensor::BitcastOp>(op)) &&
      op->getNumOperands() > 0)
    return op->getOperands().back();
  return nullptr;
}

Result<SmallVector<Value>> fixUpstreamSizes(Operation *op, const KnownValues &known) {
  auto isRanked = llvm::IsaPred<RankedTensorType>;
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<UnrankedTensorType>) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<UnrankedTensorType>))
    return sizesDependOnData(op);
  if (auto cast = dyn_cast<tensor::CastOp>(op)) {
    KERF_TRY(withShape(cast, shapeOf(cast.getSource())));
    return SmallVector<Value>{cast.getSource()};
  }
  std::optional<Sizes> shape = fixTensorOp(op, known);
  for (OpResult result : op->getResults()) {
    if (!hasOpenSizes(result.getType()))
      continue;
    if (Value like = findLike(result); like && isRanked(like.getType()))
      shape = Sizes(shapeOf(like));
    if (!shape || ShapedType::isDynamicShape(*shape))
      return sizesDependOnData(op);
    KERF_LET(type, withShape(result, *std::exchange(shape, std::nullopt)));
    result.setType(type);
  }
  return SmallVector<Value>(op->getResults());
}

} // namespace kerf::foreign
