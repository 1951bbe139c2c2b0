// exec.convolution: a convolution or one of its gradients, by the target's library.

#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

namespace {

/// The op's views, by the names that they have in a forward pass.
struct Tensors {
  explicit Tensors(ConvolutionOp op)
      : image(op.getLhs()), kernel(op.getRhs()), output(op.getOut()) {
    if (op.getGives() == ConvolutionResult::ImageGrad)
      std::swap(image, output);
    else if (op.getGives() == ConvolutionResult::KernelGrad)
      std::swap(kernel, output);
  }

  Value image, kernel, output;
};

} // namespace

static rt::ConvolutionResult toRuntime(ConvolutionResult result) {
  switch (result) {
  case ConvolutionResult::Forward:
    return rt::ConvolutionResult::Forward;
  case ConvolutionResult::ImageGrad:
    return rt::ConvolutionResult::ImageGrad;
  case ConvolutionResult::KernelGrad:
    return rt::ConvolutionResult::KernelGrad;
  }
  llvm_unreachable("the attribute holds one of the cases");
}

/// The call, with every offset 0.
static rt::Convolution describe(ConvolutionOp op) {
  const Tensors views(op);
  const ArrayRef<int64_t> image = memrefOf(views.image).getShape(),
                          output = memrefOf(views.output).getShape(),
                          kernel = memrefOf(views.kernel).getShape();
  const SmallVector<int64_t> steps = stridesOf(views.kernel);
  rt::Convolution call{.result = toRuntime(op.getGives()),
                       .dtype = dtypeOf(views.image),
                       .batch = image[0],
                       .groups = kernel[0],
                       .channels = kernel[2],
                       .features = kernel[1],
                       .kernel = {0, {steps.begin(), steps.end()}}};
  for (auto [dim, stride, dilation, pad] :
       llvm::enumerate(op.getStrides(), op.getDilations(), op.getPads()))
    call.dims.push_back({image[1 + dim], output[1 + dim], kernel[3 + dim], stride, dilation, pad});
  return call;
}

LogicalResult ConvolutionOp::verify() {
  const size_t dims = getStrides().size();
  for (Value view : getOperands())
    if (memrefOf(view).getShape().size() != dims + 3 || getDilations().size() != dims ||
        getPads().size() != dims ||
        memrefOf(view).getElementType() != getOut().getType().getElementType())
      return emitOpError("needs views of one type, and a stride, a dilation and a pad for all but "
                         "three of their dimensions");
  const Tensors views(*this);
  const rt::Convolution call = describe(*this);
  for (auto [view, inner] : {std::pair(views.image, call.channels), {views.output, call.features}})
    if (const ArrayRef<int64_t> shape = memrefOf(view).getShape();
        shape[0] != call.batch || shape.take_back(2) != ArrayRef({call.groups, inner}) ||
        !isRowMajor(view))
      return emitOpError("needs row-major views of [n,rows,g,c] and [n,positions,g,f], for a "
                         "kernel of [g,f,c,taps]");
  if (!call.isValid())
    return emitOpError("needs floats, one to three windows that cover the image, and a kernel "
                       "without gaps");
  return success();
}

double ConvolutionOp::getFlops() { return describe(*this).flops(); }

CostModel ConvolutionOp::getCostModel() { return {CostModel::Kind::Matmul, dtypeOf(getOut())}; }

void ConvolutionOp::emit(InstructionBuilder &builder) {
  const Tensors views(*this);
  rt::Convolution call = describe(*this);
  call.image = offsetOf(views.image);
  call.output = offsetOf(views.output);
  call.kernel = stridedOf(views.kernel);
  builder.set(std::move(call));
}

} // namespace kerf::exec
