// A kernel and the ops of its body.

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/Model.h"

#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"

namespace kerf::exec {

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  Properties &properties = state.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> arguments;
  if (parser.parseSymbolName(properties.sym_name) ||
      parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren, /*allowType=*/true) ||
      parser.parseKeyword("space") || parser.parseCustomAttributeWithFallback(properties.space))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("row")) &&
      parser.parseAttribute(properties.row, parser.getBuilder().getI64Type()))
    return failure();
  Region *body = state.addRegion();
  if (parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*body, arguments))
    return failure();
  if (body->empty())
    body->emplaceBlock();
  return success();
}

void KernelOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  llvm::interleaveComma(getBody()->getArguments(), printer,
                        [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ") space ";
  printer.printStrippedAttrOrType(getSpaceAttr());
  if (getRow())
    printer << " row " << getRow();
  printer.printOptionalAttrDictWithKeyword((*this)->getDiscardableAttrDictionary().getValue());
  printer << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

bool KernelOp::writes(unsigned argument) {
  return llvm::any_of(getBody()->getArgument(argument).getUsers(), llvm::IsaPred<StoreOp>);
}

bool KernelOp::reads(unsigned argument) {
  return llvm::any_of(getBody()->getArgument(argument).getUsers(), llvm::IsaPred<LoadOp>);
}

static bool isUpdatedInPlace(KernelOp kernel, BlockArgument argument) {
  auto stores = llvm::filter_to_vector(argument.getUsers(), llvm::IsaPred<StoreOp>);
  auto store = cast<StoreOp>(stores[0]);
  for (auto [size, stride] : llvm::zip(kernel.getSpace(), store.getStrides()))
    if (size > 1 && stride == 0)
      return false;
  return kernel.getRow() == 0 && stores.size() == 1 &&
         llvm::all_of(argument.getUsers(), [&](Operation *user) {
           auto load = dyn_cast<LoadOp>(user);
           return !load || (load.getStrides() == store.getStrides() &&
                            load.getOffset() == store.getOffset() && !load.getShift() &&
                            load->isBeforeInBlock(store));
         });
}

bool computesInHalf(Operation *op) {
  return !isa<arith::ConstantOp, arith::SelectOp, arith::ExtFOp, arith::TruncFOp, arith::BitcastOp>(
             op) &&
         (llvm::any_of(op->getOperandTypes(), isHalf) ||
          llvm::any_of(op->getResultTypes(), isHalf));
}

static LogicalResult verifyElement(Operation *op, Type element) {
  Result<rt::DType> dtype = toDType(element);
  return dtype.ok() ? success() : emitError(op->getLoc(), dtype.error());
}

LogicalResult KernelOp::verifyRegions() {
  ArrayRef<int64_t> space = getSpace();
  if (space.empty() || space.size() > 64 || *llvm::min_element(space) < 1)
    return emitOpError("needs a space of 1 to 64 positive sizes");
  if (getRow() < 0 || getRow() > int64_t(space.size()))
    return emitOpError("has rows of more dimensions than its space");
  for (BlockArgument argument : getBody()->getArguments()) {
    if (!isa<MemRefType>(argument.getType()))
      return emitOpError("takes only buffers");
    if (failed(verifyElement(*this, getElementTypeOrSelf(argument))))
      return failure();
    unsigned number = argument.getArgNumber();
    if (writes(number) && reads(number) && !isUpdatedInPlace(*this, argument))
      return emitOpError() << "both reads and writes argument " << number << ", and not in place";
  }
  for (Operation &op : *getBody()) {
    if (!isa_and_nonnull<ExecDialect, arith::ArithDialect, math::MathDialect>(op.getDialect()) ||
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<ShapedType>))
      return op.emitOpError("cannot be in a kernel");
    for (Type type : op.getResultTypes())
      if (failed(verifyElement(&op, type)))
        return failure();
  }
  size_t scans = llvm::range_size(getBody()->getOps<ScanOp>());
  if (scans > 1 || (scans == 1 && (getRow() != 1 || !getBody()->getOps<ReduceOp>().empty())))
    return emitOpError("may have one scan, along rows of one dimension, and then no reduction");
  return success();
}

/// An access with no condition and no shift must stay inside its buffer.
static LogicalResult verifyAccess(Operation *op, Value buffer, ArrayRef<int64_t> strides,
                                  int64_t offset, bool isStatic) {
  ArrayRef<int64_t> space = op->getParentOfType<KernelOp>().getSpace();
  if (strides.size() != space.size())
    return op->emitOpError() << "needs " << space.size() << " strides";
  double last = offset;
  for (auto [size, stride] : llvm::zip_equal(space, strides)) {
    if (stride < 0)
      return op->emitOpError("has a negative stride");
    last += double(size - 1) * stride;
  }
  if (isStatic && (offset < 0 || last >= cast<MemRefType>(buffer.getType()).getNumElements()))
    return op->emitOpError("reaches outside its buffer");
  return success();
}

LogicalResult LoadOp::verify() {
  if (getMultiple() < 1)
    return emitOpError("needs a positive multiple");
  return verifyAccess(*this, getBuffer(), getStrides(), getOffset(),
                      !getShift() && !getCondition());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getBuffer(), getStrides(), getOffset(), true);
}

static LogicalResult verifyDim(Operation *op, int64_t dim) {
  if (dim < 0 || dim >= int64_t(op->getParentOfType<KernelOp>().getSpace().size()))
    return op->emitOpError() << "names dimension " << dim << ", which the space lacks";
  return success();
}

LogicalResult IndexOp::verify() { return verifyDim(*this, getDim()); }

LogicalResult WithinOp::verify() { return verifyDim(*this, getDim()); }

static LogicalResult verifyInRow(Operation *op) {
  if (op->getParentOfType<KernelOp>().getRow() == 0)
    return op->emitOpError("needs a kernel with rows");
  return success();
}

LogicalResult ReduceOp::verify() { return verifyInRow(*this); }

LogicalResult ScanOp::verify() { return verifyInRow(*this); }

} // namespace kerf::exec
