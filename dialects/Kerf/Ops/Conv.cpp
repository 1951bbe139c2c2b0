// The convolution. It is linear in each of its three tensors, as an einsum is, so its gradients are
// the same op with the tensors exchanged. ConvCall.cpp lowers it.

#include "Conv.h"
#include "Rules.h"
#include "Verifiers.h"

#include "kerf/Dialect/Backward.h"

namespace kerf {

using enum Convolution::Role;

Convolution::Convolution(ConvOp op) : op(op), spec(Subscripts::parse(op.getSpec())) {
  for (auto [place, letters] : llvm::enumerate(spec.tensors))
    for (auto [letter, size] : llvm::zip_equal(letters, shapeOf(tensorOf(op, place))))
      sizes[letter] = size;
  for (StringRef window : llvm::split(op.getWindows(), ',')) {
    const size_t index = windows.size();
    for (Role role : roles) {
      spatial[role] += window[role];
      places[role] = spec.has(0, window[role]) ? 0 : spec.has(1, window[role]) ? 1 : 2;
    }
    windows.push_back({sizes[window[Image]], sizes[window[Output]], sizes[window[Kernel]],
                       op.getStrides()[index], op.getDilations()[index], op.getPads()[index]});
  }
  // Letters that the kernel has keep its order, so that a weight is read where it lies.
  for (char letter : letters(Kernel))
    if (const bool inImage = spec.has(places[Image], letter); spec.has(places[Output], letter))
      (inImage ? groups : features) += letter;
    else if (inImage)
      channels += letter;
  for (char letter : letters(Image))
    if (spec.has(places[Output], letter) && !spec.has(places[Kernel], letter))
      batch += letter;
}

SmallVector<int64_t> Convolution::shape(StringRef letters) const {
  return llvm::map_to_vector(letters, [&](char letter) { return sizes.lookup(letter); });
}

static LogicalResult verifyWindowLetters(ConvOp op) {
  const Subscripts spec = Subscripts::parse(op.getSpec());
  auto tensorsWith = [&](char letter) {
    return unsigned(spec.has(0, letter)) | spec.has(1, letter) << 1 | spec.has(2, letter) << 2;
  };
  SmallVector<StringRef> windows;
  op.getWindows().split(windows, ',');
  for (StringRef window : windows) {
    unsigned seen = 0;
    for (auto [letter, first] : llvm::zip(window, windows[0]))
      if (llvm::has_single_bit(tensorsWith(letter)) && tensorsWith(letter) == tensorsWith(first) &&
          op.getWindows().count(letter) == 1)
        seen |= tensorsWith(letter);
    if (window.size() != 3 || seen != 7)
      return op.emitOpError() << "needs the window '" << window << "' to be three letters of its "
                              << "own, one from each tensor, in the same order as the others";
  }
  for (ArrayRef<int64_t> numbers : {op.getStrides(), op.getDilations(), op.getPads()})
    if (numbers.size() != windows.size())
      return op.emitOpError() << "needs a stride, a dilation and a pad for each of its "
                              << windows.size() << " windows";
  for (char letter : spec.letters())
    if (llvm::has_single_bit(tensorsWith(letter)) && !op.getWindows().contains(letter))
      return op.emitOpError() << "has '" << letter << "' in one tensor only, and in no window";
  return success();
}

LogicalResult ConvOp::verify() {
  if (failed(verifySubscripts(*this, getSpec(), operandAndResultTypes(*this))) ||
      failed(verifySameElements(*this, getOperands())) || failed(verifyWindowLetters(*this)))
    return failure();
  for (const Sliding &window : Convolution(*this).windows)
    if (failed(verifySliding(*this, window)))
      return failure();
  return verifyNumeric(*this, *this);
}

/// A window's rows and positions are one factor, and its taps stay whole. Factor `i` is letter `i`,
/// so the factor of the letter that gets a halo belongs to no tensor.
ShardingRule ConvOp::getShardingRule() {
  const Convolution conv(*this);
  ShardingRule rule = conv.spec.rule(operandAndResultTypes(*this));
  rule.linearity = Linearity::Separate;
  rule.weightUse = WeightUse::Product;
  const std::string all = conv.spec.letters();
  const bool folds = conv.gives(Image);
  const Convolution::Role read = folds ? Output : Image, cut = folds ? Image : Output;
  for (auto [index, window] : llvm::enumerate(conv.windows)) {
    const unsigned merged = all.find(conv.spatial[read][index]),
                   factor = all.find(conv.spatial[cut][index]);
    llvm::replace(rule.tensors[conv.places[read]], merged, factor);
    rule.factors[merged] = {1, FactorKind::Whole};
    rule.factors[all.find(conv.spatial[Kernel][index])] = {window.taps, FactorKind::Whole, true};
    rule.addWindow({factor, conv.places[read], window.reach(folds)});
  }
  return rule;
}

void ConvOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  const Subscripts spec = Subscripts::parse(getSpec());
  const std::string all = spec.letters();
  SmallVector<unsigned> kept(parts);
  for (auto [letter, count] : llvm::zip_equal(all, kept))
    count = getWindows().contains(letter) ? 1 : count;
  setSpec(spec.split(kept).str());
}

void ConvOp::localize(OpBuilder &, FactorOffsets offsetOf) {
  const ShardingRule rule = getShardingRule();
  SmallVector<int64_t> pads(getPads());
  for (auto [pad, window] : llvm::zip_equal(pads, rule.windows))
    if (offsetOf(window.factor))
      pad += window.reach.padOfHalo();
  setPads(pads);
}

Value ConvOp::gradient(Backward &b, unsigned operand) {
  const Subscripts spec = Subscripts::parse(getSpec());
  return ConvOp::create(
      b.builder, b.location, getOperand(operand).getType(),
      spec.result() + "," + spec.tensors[1 - operand] + "->" + spec.tensors[operand], b.incoming,
      b.saved(getOperand(1 - operand)), getWindows(), getStrides(), getDilations(), getPads());
}

OpKind ConvOp::getKind() { return OpKind::Matmul; }

/// Two for each position, tap and pair of channels. Terms that read padding count too.
double ConvOp::getFlops(LocalShapes localShapeOf) {
  Convolution conv(*this);
  for (Convolution::Role role : Convolution::roles)
    for (auto [letter, size] : llvm::zip_equal(conv.letters(role), localShapeOf(conv.tensor(role))))
      conv.sizes[letter] = std::min(conv.sizes[letter], size);
  return llvm::product_of(conv.shape(conv.letters(Kernel) + conv.batch + conv.spatial[Output]),
                          2.0);
}

/// An einsum over the unfolded image.
Value ConvOp::decompose(OpBuilder &builder) {
  TensorBuilder b(builder, getLoc());
  const Convolution conv(*this);
  Subscripts spec = conv.spec;
  std::string &image = spec.tensors[conv.places[Image]];
  SmallVector<Value, 2> operands(getOperands());
  for (auto [index, window] : llvm::enumerate(conv.windows)) {
    const size_t dim = image.find(conv.spatial[Image][index]);
    image.replace(dim, 1, {conv.spatial[Output][index], conv.spatial[Kernel][index]});
    if (!conv.gives(Image))
      operands[conv.places[Image]] = unfold(b, operands[conv.places[Image]], dim, window);
  }
  if (!conv.gives(Image))
    return b.einsum(spec.str(), operands[0], operands[1]);

  // The sum over the taps comes after the einsum, and must not round twice.
  auto widen = [&](Value x) { return isa<FloatType>(elementTypeOf(x)) ? b.widen(x) : x; };
  Value result = b.einsum(spec.str(), widen(operands[0]), widen(operands[1]));
  for (auto [index, window] : llvm::enumerate(conv.windows)) {
    const size_t dim = image.find(conv.spatial[Output][index]);
    result = kerf::fold(b, result, dim, window);
    image.erase(dim, 1);
    image[dim] = conv.spatial[Image][index];
  }
  return b.cast(result, elementTypeOf(*this));
}

} // namespace kerf
