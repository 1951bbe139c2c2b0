// exec.experts and exec.experts_grad, which are one call of the runtime.

#include "kerf/Dialect/Gating.h"
#include "kerf/Dialect/Instructions.h"

namespace kerf::exec {

/// The call without its offsets.
template <typename Op>
static rt::Experts describe(Op op) {
  const ArrayRef<int64_t> gate = memrefOf(op.getLayers()[0]).getShape();
  const size_t count = op.getLayers().size();
  rt::Experts call{{.tokens = op.getInput().getType().getDimSize(0),
                    .choices = op.getChosen().getType().getDimSize(1),
                    .experts = gate[0],
                    .width = op.getInput().getType().getDimSize(1),
                    .hidden = gate[op.getTransposed() ? 2 : 1],
                    .roundRows = op.getRoundRows()}};
  call.dtype = dtypeOf(op.getInput());
  call.gating = gatingOf(op);
  call.transposed = op.getTransposed();
  call.layers.resize(count > 3 ? count / 2 : count);
  return call;
}

static bool fits(Value view, ArrayRef<int64_t> shape, Type element) {
  return memrefOf(view).getShape() == shape && memrefOf(view).getElementType() == element &&
         isRowMajor(view);
}

template <typename Op>
static LogicalResult verifyExperts(Op op, ValueRange likeInput, ValueRange likeShares,
                                   ValueRange layerGrads) {
  ValueRange layers = op.getLayers();
  if (!llvm::is_contained({2, 3, 4, 6}, int(layers.size())) || memrefOf(layers[0]).getRank() != 3 ||
      op.getInput().getType().getRank() != 2 || op.getChosen().getType().getRank() != 2 ||
      (!layerGrads.empty() && layerGrads.size() != layers.size()))
    return op.emitOpError("needs matrices of tokens and of choices, and two or three layers");
  const rt::Experts call = describe(op);
  if (!call.isValid())
    return op.emitOpError() << "needs f16, bf16 or f32, at most " << rt::Experts::mostEntries
                            << " choices on a rank, and a round of at most as many rows";
  Builder types(op.getContext());
  const Type element = op.getInput().getType().getElementType();
  bool holds = fits(op.getChosen(), {call.tokens, call.choices}, types.getI64Type());
  for (Value view : likeInput)
    holds &= fits(view, {call.tokens, call.width}, element);
  for (Value view : likeShares)
    holds &= fits(view, {call.tokens, call.choices}, element);
  for (ValueRange stacks : {layers, layerGrads})
    for (auto [index, view] : llvm::enumerate(stacks)) {
      const bool isDown = (index + 1) % call.layers.size() == 0;
      SmallVector<int64_t> shape{call.experts, call.hidden, call.width};
      if (index >= call.layers.size())
        shape = {call.experts, isDown ? call.width : call.hidden};
      else if (isDown != call.transposed)
        std::swap(shape[1], shape[2]);
      holds &= fits(view, shape, element);
    }
  if (!holds)
    return op.emitOpError("needs row-major views in the shapes that kerf.experts has");
  if (!fits(op.getScratch(), call.partsOfScratch(call.dtype).end, types.getI8Type()) ||
      (op.getKept() &&
       !fits(op.getKept(), call.innerLayers() * call.innerBytes(call.dtype), types.getI8Type())))
    return op.emitOpError("has a scratch or a kept buffer of the wrong size");
  return success();
}

/// The rows that a rank's experts get if the routing is even.
template <typename Op>
static double evenRows(Op op, const rt::Experts &call) {
  return double(call.entries()) * double(call.experts) /
         double(std::max(op.getTotal(), call.experts));
}

/// For each matmul, its rows go in and out, beside what the operands are.
template <typename Op>
static double bytesWithRows(Op op, double matmuls) {
  const rt::Experts call = describe(op);
  return bytesOfOperands(op) - double(memrefOf(op.getScratch()).getNumElements()) +
         matmuls * evenRows(op, call) * double((call.width + call.hidden) * byteWidth(call.dtype));
}

template <typename Op>
static double flopsOfMatmuls(Op op, double matmuls) {
  const rt::Experts call = describe(op);
  return 2 * matmuls * evenRows(op, call) * double(call.width) * double(call.hidden);
}

static std::vector<rt::ExpertLayer> placeLayers(ValueRange views, size_t count) {
  std::vector<rt::ExpertLayer> layers;
  for (auto [index, view] : llvm::enumerate(views))
    if (index < count)
      layers.push_back({offsetOf(view)});
    else
      layers[index - count].bias = offsetOf(view);
  return layers;
}

template <typename Op>
static rt::Experts place(Op op, Value out) {
  rt::Experts call = describe(op);
  call.layers = placeLayers(op.getLayers(), call.layers.size());
  call.input = offsetOf(op.getInput());
  call.chosen = offsetOf(op.getChosen());
  call.shares = offsetOf(op.getShares());
  call.out = offsetOf(out);
  call.scratch = offsetOf(op.getScratch());
  if (op.getKept())
    call.kept = offsetOf(op.getKept());
  return call;
}

LogicalResult ExpertsOp::verify() {
  return verifyExperts(*this, {getInput(), getOut()}, getShares(), {});
}

double ExpertsOp::getFlops() {
  return flopsOfMatmuls(*this, double(describe(*this).layers.size()));
}

double ExpertsOp::getBytes() { return bytesWithRows(*this, double(describe(*this).layers.size())); }

CostModel ExpertsOp::getCostModel() { return {CostModel::Kind::Matmul, dtypeOf(getInput())}; }

void ExpertsOp::emit(InstructionBuilder &builder) { builder.set(place(*this, getOut())); }

LogicalResult ExpertsGradOp::verify() {
  return verifyExperts(*this, {getInput(), getOutGrad(), getInputGrad()},
                       {getShares(), getSharesGrad()}, getLayerGrads());
}

static double countMatmuls(ExpertsGradOp op) {
  const double layers = double(describe(op).layers.size());
  return layers + (op.getLayerGrads().empty() ? 0 : layers) + (op.getKept() ? 0 : layers - 1);
}

double ExpertsGradOp::getFlops() { return flopsOfMatmuls(*this, countMatmuls(*this)); }

double ExpertsGradOp::getBytes() { return bytesWithRows(*this, countMatmuls(*this)); }

CostModel ExpertsGradOp::getCostModel() { return {CostModel::Kind::Matmul, dtypeOf(getInput())}; }

void ExpertsGradOp::emit(InstructionBuilder &builder) {
  rt::Experts call = place(*this, getInputGrad());
  call.gradients = {offsetOf(getOutGrad()), offsetOf(getSharesGrad()),
                    placeLayers(getLayerGrads(), call.layers.size())};
  builder.set(std::move(call));
}

} // namespace kerf::exec
