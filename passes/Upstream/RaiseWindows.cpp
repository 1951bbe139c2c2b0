// The windows of convolutions and pools, from the indexing maps alone. A dimension that is read at
// `position * stride + offset * dilation` goes to the builder, along with the padding before it.

#include "LoopSpace.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Shaping.h"
#include "kerf/Import/Windows.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <map>

namespace kerf {

namespace {

struct Sliding {
  unsigned position, offset; ///< Loops. The result has the first, and lacks the second.
  nn::Window window;
};

/// A tensor without the constant that was concatenated to both ends of some dimensions.
struct Unpadded {
  Value tensor;
  SplatOp fill;
};

} // namespace

static std::optional<Sliding> matchSliding(linalg::LinalgOp op, AffineExpr expression) {
  auto sum = dyn_cast<AffineBinaryOpExpr>(expression);
  if (!sum || sum.getKind() != AffineExprKind::Add)
    return std::nullopt;
  const AffineMap result = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  Sliding sliding{};
  int positions = 0;
  for (AffineExpr term : {sum.getLHS(), sum.getRHS()}) {
    int64_t step = 1;
    if (auto product = dyn_cast<AffineBinaryOpExpr>(term);
        product && product.getKind() == AffineExprKind::Mul &&
        isa<AffineConstantExpr>(product.getRHS())) {
      step = cast<AffineConstantExpr>(product.getRHS()).getValue();
      term = product.getLHS();
    }
    auto loop = dyn_cast<AffineDimExpr>(term);
    if (!loop || step < 1)
      return std::nullopt;
    const bool isPosition = result.isFunctionOfDim(loop.getPosition());
    positions += isPosition;
    (isPosition ? sliding.position : sliding.offset) = loop.getPosition();
    (isPosition ? sliding.window.stride : sliding.window.dilation) = step;
  }
  sliding.window.size = op.getStaticLoopRanges()[sliding.offset];
  return positions == 1 ? std::optional(sliding) : std::nullopt;
}

/// The windows of an input, by its dimensions. None unless each loop reads one dimension at most.
static std::map<int64_t, Sliding> findWindows(linalg::LinalgOp op, OpOperand &input) {
  std::map<int64_t, Sliding> windows;
  llvm::SmallDenseSet<unsigned> loops;
  const AffineMap map = op.getMatchingIndexingMap(&input);
  for (auto [dim, expression] : llvm::enumerate(map.getResults())) {
    if (auto loop = dyn_cast<AffineDimExpr>(expression);
        loop && loops.insert(loop.getPosition()).second)
      continue;
    const std::optional<Sliding> sliding = matchSliding(op, expression);
    if (!sliding || !loops.insert(sliding->position).second ||
        !loops.insert(sliding->offset).second)
      return {};
    windows[dim] = *sliding;
  }
  return windows;
}

/// Moves the padding of `tensor` into `windows`.
static Unpadded unpad(Value tensor, std::map<int64_t, Sliding> &windows, bool onlyZeros) {
  Unpadded inner{tensor};
  auto isFill = [&](Value part) {
    auto splat = part.getDefiningOp<SplatOp>();
    if (splat && !inner.fill && (!onlyZeros || splat.getNumber() == 0))
      inner.fill = splat;
    return splat && inner.fill && splat.getValue() == inner.fill.getValue();
  };
  while (auto concat = inner.tensor.getDefiningOp<ConcatOp>()) {
    auto sliding = windows.find(concat.getDim());
    ValueRange parts = concat.getInputs();
    if (sliding == windows.end())
      break;
    const bool before = isFill(parts.front()), after = isFill(parts.back());
    if (parts.size() != 1U + before + after)
      break;
    sliding->second.window.padBefore += before ? shapeOf(parts.front())[concat.getDim()] : 0;
    sliding->second.window.padAfter += after ? shapeOf(parts.back())[concat.getDim()] : 0;
    inner.tensor = parts[before];
  }
  return inner;
}

Field readWindows(Operation *operation, OpOperand &input, Value tensor) {
  auto op = cast<linalg::LinalgOp>(operation);
  std::map<int64_t, Sliding> windows = findWindows(op, input);
  if (windows.empty())
    return {};
  Unpadded inner = unpad(tensor, windows, /*onlyZeros=*/false);
  nn::ModelBuilder b(op);
  nn::Tensor x = b.wrap(inner.tensor);
  std::string letters;
  const AffineMap map = op.getMatchingIndexingMap(&input);
  SmallVector<std::pair<int64_t, nn::Tensor>> insides;
  for (auto [dim, expression] : llvm::enumerate(map.getResults())) {
    auto found = windows.find(dim);
    if (found == windows.end()) {
      letters += LoopSpace::letterOf(cast<AffineDimExpr>(expression).getPosition());
      continue;
    }
    const auto &[position, offset, window] = found->second;
    const int64_t at = letters.size(), count = op.getStaticLoopRanges()[position];
    const nn::Shape shape{count, window.size};
    if (window.padBefore + window.padAfter > 0 && inner.fill.getNumber() != 0) {
      const nn::Tensor place =
          b.iota(shape, 0) * window.stride + b.iota(shape, 1) * window.dilation - window.padBefore;
      insides.emplace_back(at, (place >= 0) & (place < x.size(at)));
    }
    x = nn::slice(nn::slidingWindows(x, at, window), at, 0, count);
    letters += {LoopSpace::letterOf(position), LoopSpace::letterOf(offset)};
  }
  if (b.failed())
    return {};
  OpBuilder builder(op);
  TensorBuilder ops(builder, op.getLoc());
  Value read = x.value();
  for (const auto &[at, isInside] : insides)
    read =
        ops.apply(Function::Select,
                  {ops.broadcast(isInside.value(), x.shape(), {at, at + 1}), read,
                   SplatOp::create(builder, op.getLoc(), read.getType(), inner.fill.getValue())});
  return {read, letters};
}

/// The input that `factor` is an element of, widened or not.
static OpOperand *inputOf(linalg::LinalgOp op, Value factor) {
  if (auto widened = factor.getDefiningOp<arith::ExtFOp>())
    factor = widened.getIn();
  auto argument = dyn_cast<BlockArgument>(factor);
  return argument && argument.getOwner() == op.getBlock() &&
                 argument.getArgNumber() < op.getNumDpsInputs()
             ? op.getMatchingOpOperand(argument)
             : nullptr;
}

Field raiseConvolution(Operation *operation, Operation *product, const IRMapping &tensors) {
  auto op = cast<linalg::LinalgOp>(operation);
  OpOperand *image = inputOf(op, product->getOperand(0)),
            *kernel = inputOf(op, product->getOperand(1));
  if (!image || !kernel || op.getNumDpsInits() != 1 || !isa<arith::MulFOp>(product))
    return {};
  if (findWindows(op, *image).empty())
    std::swap(image, kernel);
  std::map<int64_t, Sliding> windows = findWindows(op, *image);
  const AffineMap imageMap = op.getMatchingIndexingMap(image),
                  kernelMap = op.getMatchingIndexingMap(kernel),
                  resultMap = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  if (windows.empty() || !kernelMap.isProjectedPermutation())
    return {};

  // Each loop has a role, by which of the three tensors it indexes.
  std::string positions, offsets, batch, groups, ins, outs, imageLetters, kernelLetters;
  SmallVector<nn::Window> sliding;
  const Value unpadded = unpad(tensors.lookupOrDefault(image->get()), windows, true).tensor;
  for (const auto &[dim, window] : windows) {
    if (kernelMap.isFunctionOfDim(window.position) || !kernelMap.isFunctionOfDim(window.offset))
      return {};
    positions += LoopSpace::letterOf(window.position);
    offsets += LoopSpace::letterOf(window.offset);
    sliding.push_back(window.window);
  }
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    const char letter = LoopSpace::letterOf(loop);
    const bool inImage = imageMap.isFunctionOfDim(loop), inKernel = kernelMap.isFunctionOfDim(loop),
               inResult = resultMap.isFunctionOfDim(loop);
    if (StringRef(positions + offsets).contains(letter))
      continue;
    if (inImage + inKernel + inResult < 2)
      return {};
    (!inKernel ? batch : !inImage ? outs : inResult ? groups : ins) += letter;
  }
  for (auto [dim, expression] : llvm::enumerate(imageMap.getResults()))
    imageLetters +=
        LoopSpace::letterOf(windows.contains(dim) ? windows[dim].position
                                                  : cast<AffineDimExpr>(expression).getPosition());
  for (unsigned dim : llvm::seq(kernelMap.getNumResults()))
    kernelLetters += LoopSpace::letterOf(kernelMap.getDimPosition(dim));

  nn::ModelBuilder b(op);
  const SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto shapeFor = [&](StringRef letters) {
    return llvm::map_to_vector<6>(letters,
                                  [&](char at) { return sizes[at - LoopSpace::letterOf(0)]; });
  };
  auto arrange = [&](Value tensor, StringRef from, const std::string &first,
                     const std::string &second, const std::string &space) {
    const nn::Tensor x =
        nn::permute(b.wrap(tensor), llvm::map_to_vector(first + second + space, [&](char letter) {
                      return int64_t(from.find(letter));
                    }));
    nn::Shape shape{nn::boundedProduct(shapeFor(first)), nn::boundedProduct(shapeFor(second))};
    for (int64_t back = -std::ssize(space); back < 0; ++back)
      shape.push_back(x.size(back));
    return nn::convert(nn::reshape(x, shape), product->getResult(0).getType());
  };
  const nn::Tensor x = arrange(unpadded, imageLetters, batch, groups + ins, positions);
  const nn::Tensor w =
      arrange(tensors.lookupOrDefault(kernel->get()), kernelLetters, groups + outs, ins, offsets);
  nn::Tensor y = nn::convolution(x, w, sliding, nn::boundedProduct(shapeFor(groups)));
  for (auto [dim, count] : llvm::enumerate(shapeFor(positions)))
    y = nn::slice(y, 2 + dim, 0, count);
  const std::string letters = batch + groups + outs + positions;
  return {nn::reshape(y, shapeFor(letters)).value(), letters};
}

} // namespace kerf
