// The shapes of StableHLO's results, from its operands and attributes.

#include "FixedSizes.h"
#include "Syntax/AttributeText.h"

#include "kerf/Import/Limits.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf::foreign {

bool hasOpenSizes(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

Error sizesDependOnData(Operation *op) {
  return {"the sizes of " + quote(op->getName().getStringRef()) +
              " do not follow from the sizes of the inputs",
          "kerf fixes shapes at compile time, so pad such a tensor to its largest size"};
}

Result<Type> withShape(Value result, ArrayRef<int64_t> shape) {
  auto open = dyn_cast<RankedTensorType>(result.getType());
  const std::string subject = "with these inputs, " +
                              quote(result.getDefiningOp()->getName().getStringRef()) +
                              " gives the shape " + formatShape({shape.data(), shape.size()});
  if (!open || llvm::any_of(shape, [](int64_t size) { return size < 0; }) ||
      failed(verifyCompatibleShape(shape, open.getShape())))
    return Error{llvm::formatv("{0}, which is no {1}", subject, result.getType()),
                 "give inputs of other sizes, or export the model with fixed ones"};
  double elements = 1;
  for (int64_t size : shape)
    elements *= double(std::max<int64_t>(size, 1));
  if (elements > double(limits::elements))
    return Error{llvm::formatv("{0}, which is past the limit of 2^{1} elements", subject,
                               llvm::Log2_64(limits::elements))};
  return Type(RankedTensorType::get(shape, open.getElementType()));
}

/// A missing entry has the default. So has a wrong one, which the check of the result then finds.
static int64_t entry(ArrayRef<int64_t> list, int64_t index, int64_t otherwise) {
  return index >= 0 && index < std::ssize(list) ? list[index] : otherwise;
}

static Sizes without(ArrayRef<int64_t> shape, ArrayRef<int64_t> dims, ArrayRef<int64_t> more = {}) {
  Sizes kept;
  for (auto [dim, size] : llvm::enumerate(shape))
    if (!llvm::is_contained(dims, dim) && !llvm::is_contained(more, dim))
      kept.push_back(size);
  return kept;
}

/// In floating point, where no attribute can overflow it.
static double dilated(int64_t size, double dilation) {
  return size == 0 ? 0 : double(size - 1) * dilation + 1;
}

static int64_t bounded(double size) {
  return int64_t(std::clamp(size, -1.0, 2.0 * double(limits::elements)));
}

static int64_t countWindows(Operation *op, int64_t dim, int64_t size, int64_t window,
                            StringRef inputDilations, StringRef windowDilations) {
  auto option = [&](StringRef name, int64_t index, int64_t otherwise) {
    return double(entry(integersOf(op, name), index, otherwise));
  };
  const double room = dilated(size, option(inputDilations, dim, 1)) +
                      option("padding", 2 * dim, 0) + option("padding", 2 * dim + 1, 0) -
                      dilated(window, option(windowDilations, dim, 1));
  return room < 0 ? 0 : bounded(room / std::max(option("window_strides", dim, 1), 1.0) + 1);
}

static Sizes inferConvolution(Operation *op, const ConvolutionDimensions &dims) {
  const ArrayRef<int64_t> input = shapeOf(op->getOperand(0)), kernel = shapeOf(op->getOperand(1));
  Sizes shape(dims.outputSpatial.size() + 2);
  shape[dims.outputBatch] =
      entry(input, dims.inputBatch, 0) / std::max<int64_t>(integerOf(op, "batch_group_count"), 1);
  shape[dims.outputFeature] = entry(kernel, dims.kernelOutputFeature, 0);
  for (auto [index, dim] : llvm::enumerate(dims.outputSpatial))
    shape[dim] =
        countWindows(op, int64_t(index), entry(input, dims.inputSpatial[index], 0),
                     entry(kernel, dims.kernelSpatial[index], 0), "lhs_dilation", "rhs_dilation");
  return shape;
}

static Sizes inferProduct(Operation *op, const Fields &dims) {
  const ArrayRef<int64_t> left = shapeOf(op->getOperand(0)), right = shapeOf(op->getOperand(1));
  Sizes shape;
  for (int64_t dim : dims.list("lhs_batching_dimensions"))
    shape.push_back(entry(left, dim, 0));
  shape.append(
      without(left, dims.list("lhs_batching_dimensions"), dims.list("lhs_contracting_dimensions")));
  shape.append(without(right, dims.list("rhs_batching_dimensions"),
                       dims.list("rhs_contracting_dimensions")));
  return shape;
}

static Sizes inferGather(Operation *op, const Fields &dims) {
  const Sizes batch = without(shapeOf(op->getOperand(1)), dims.integer("index_vector_dim"));
  const Sizes window = without(integersOf(op, "slice_sizes"), dims.list("collapsed_slice_dims"),
                               dims.list("operand_batching_dims"));
  Sizes shape;
  int64_t inBatch = 0, inWindow = 0;
  for (size_t dim : llvm::seq(batch.size() + window.size()))
    shape.push_back(llvm::is_contained(dims.list("offset_dims"), dim) ? entry(window, inWindow++, 0)
                                                                      : entry(batch, inBatch++, 0));
  return shape;
}

/// For the ops whose result has the open sizes of an operand, in their places.
static Result<Sizes> inferFromOperands(Operation *op, unsigned result) {
  Sizes shape(shapeOf(op->getResult(result)));
  ValueRange operands = op->getOperands();
  if (op->getNumResults() > 1 && operands.size() >= op->getNumResults())
    operands = operands.drop_front(result);
  auto like = llvm::find_if(operands, [&](Value own) { return rankOf(own) == std::ssize(shape); });
  const ArrayRef<int64_t> from = shapeOf(like == operands.end() ? operands.front() : *like);
  for (auto [dim, size] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(size)) {
      if (dim >= from.size())
        return sizesDependOnData(op);
      size = from[dim];
    }
  return shape;
}

Result<Sizes> inferShape(Operation *op, unsigned result) {
  const StringRef name = op->getName().stripDialect();
  if (op->getNumOperands() == 0 || name == "custom_call" || name == "manual_computation" ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return sizesDependOnData(op);
  const ArrayRef<int64_t> input = shapeOf(op->getOperand(0));
  const bool isBinary = op->getNumOperands() == 2;
  Sizes shape;
  if (name == "transpose") {
    for (int64_t dim : integersOf(op, "permutation"))
      shape.push_back(entry(input, dim, 0));
  } else if (name == "concatenate") {
    for (auto [dim, size] : llvm::enumerate(input)) {
      double total = 0;
      for (Value part : op->getOperands())
        total += double(entry(shapeOf(part), int64_t(dim), 0));
      shape.push_back(int64_t(dim) == integerOf(op, "dimension") ? bounded(total) : size);
    }
  } else if (name == "pad") {
    for (int64_t dim : llvm::seq(std::ssize(input))) {
      auto padding = [&](StringRef kind) { return double(entry(integersOf(op, kind), dim, 0)); };
      shape.push_back(bounded(dilated(input[dim], padding("interior_padding") + 1) +
                              padding("edge_padding_low") + padding("edge_padding_high")));
    }
  } else if (name == "triangular_solve" && isBinary) {
    shape = Sizes(shapeOf(op->getOperand(1)));
  } else if (name == "dot" && isBinary) {
    shape = without(input, std::ssize(input) - 1);
    shape.append(without(shapeOf(op->getOperand(1)), 0));
  } else if (name == "reduce") {
    shape = without(input, integersOf(op, "dimensions"));
  } else if (name == "reduce_window") {
    for (int64_t dim : llvm::seq(std::ssize(input)))
      shape.push_back(countWindows(op, dim, input[dim],
                                   entry(integersOf(op, "window_dimensions"), dim, 1),
                                   "base_dilations", "window_dilations"));
  } else if (auto product = readFields(op->getAttr("dot_dimension_numbers"), "dot");
             product && isBinary) {
    shape = inferProduct(op, *product);
  } else if (auto gather = readFields(op->getAttr("dimension_numbers"), "gather");
             gather && isBinary) {
    shape = inferGather(op, *gather);
  } else if (auto convolution = readConvolution(op->getAttr("dimension_numbers"));
             convolution && isBinary) {
    shape = inferConvolution(op, *convolution);
  } else {
    return inferFromOperands(op, result);
  }
  return shape;
}

} // namespace kerf::foreign
