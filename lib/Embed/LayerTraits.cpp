#include "LayerTraits.h"

#include "kerf/Dialect/Model.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace kerf::embed {
namespace {

constexpr const char *headSize = "the size of an attention head";
constexpr const char *epsilon = "the epsilon of a norm";
constexpr const char *activation = "the use of erf, sigmoid and tanh";

ArrayRef<int64_t> shapeOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

/// The letters of an einsum's left operand, right operand and result.
std::array<StringRef, 3> lettersOf(EinsumOp einsum) {
  auto [operands, result] = einsum.getSpec().split("->");
  return {operands.split(',').first, operands.split(',').second, result};
}

/// The name of a function that makes a layer what it is, or "". Norms, softmax and masks have
/// several spellings, so their functions have no name here.
StringRef nonlinearityOf(ElementwiseOp op) {
  using enum Function;
  const Function function = op.getFunction();
  if (function == Pow || (function == Mul && llvm::all_equal(op.getInputs())))
    return llvm::any_of(op->getUsers(), llvm::IsaPred<ReduceOp>) ? "" : "pow";
  if (llvm::is_contained(
          {Neg, Sqrt, Rsqrt, Not, Cast, Add, Sub, Mul, Div, And, Or, Xor, Eq, Ne, Select},
          function))
    return "";
  return stringifyFunction(function);
}

/// The `eps` of `rsqrt(x + eps)` or `sqrt(x + eps)`.
std::optional<double> epsilonIn(ElementwiseOp root) {
  auto sum = root.getInputs().front().getDefiningOp<ElementwiseOp>();
  if (llvm::is_contained({Function::Rsqrt, Function::Sqrt}, root.getFunction()) && sum &&
      sum.getFunction() == Function::Add)
    for (Value term : sum.getInputs())
      if (auto splat = term.getDefiningOp<SplatOp>())
        return splat.getNumber();
  return std::nullopt;
}

/// Where a value comes from.
struct Origin {
  bool isActivation() const { return hasInput && weights.any(); }

  bool hasInput = false;
  /// By argument: the weights of the last matmuls on the way here, and those that came after.
  llvm::BitVector weights;
  /// If the last dimension is a weight's, that weight.
  std::optional<unsigned> featuresOf;
  /// The length of the sum, if the last matmul was of two activations, as attention's first is.
  std::optional<int64_t> scoreSum;
  bool isAfterSoftmax = false; ///< With no matmul since.
};

class Tracer {
public:
  explicit Tracer(func::FuncOp model) : model(model) {
    for (BlockArgument argument : model.getArguments()) {
      const NamedTensor tensor = NamedTensor::argument(model, argument.getArgNumber());
      Origin &origin = origins[argument];
      origin.hasInput = tensor.isInput();
      origin.weights.resize(model.getNumArguments());
      origin.weights[argument.getArgNumber()] = tensor.isWeight();
    }
    for (Operation &op : model.getOps()) {
      if (op.getNumResults() == 0)
        continue;
      Origin origin = originOf(op);
      if (origin.isActivation())
        record(op, origin);
      for (Value result : op.getResults())
        origins[result] = origin;
    }
  }

  LayerTraits traits() const {
    LayerTraits traits{{{activation, "none"}}, ""};
    for (const auto &[name, all] : values)
      traits.portable[name] = llvm::join(all, name == activation ? " and " : " or ");
    std::set<std::string> lines;
    for (const auto &[step, weights] : followers)
      for (unsigned index : weights.set_bits())
        lines.insert(NamedTensor::argument(model, index).name() + ": " + step);
    traits.outline = llvm::join(lines, "\n");
    return traits;
  }

private:
  Origin originOf(Operation &op) {
    Origin origin;
    origin.weights.resize(model.getNumArguments());
    const ArrayRef<int64_t> shape = shapeOf(op.getResult(0));
    for (Value operand : op.getOperands()) {
      const Origin &from = origins.at(operand);
      origin.hasInput |= from.hasInput;
      origin.weights |= from.weights;
      origin.isAfterSoftmax |= from.isAfterSoftmax;
      origin.scoreSum = origin.scoreSum ? origin.scoreSum : from.scoreSum;
      if (from.featuresOf && !origin.featuresOf && keepsLastDimension(op, operand, shape))
        origin.featuresOf = from.featuresOf;
    }
    if (auto einsum = dyn_cast<EinsumOp>(op))
      passMatmul(einsum, origin);
    origin.isAfterSoftmax |= isa<SoftmaxOp>(op);
    return origin;
  }

  static bool keepsLastDimension(Operation &op, Value operand, ArrayRef<int64_t> shape) {
    if (isa<ReshapeOp>(op))
      return !shape.empty() && shape.back() == shapeOf(operand).back();
    return isa<ElementwiseOp, SliceOp, DetachOp, DropoutOp>(op);
  }

  void passMatmul(EinsumOp einsum, Origin &origin) {
    const std::array<StringRef, 3> letters = lettersOf(einsum);
    const bool weighsValues = std::exchange(origin.isAfterSoftmax, false);
    origin.scoreSum.reset();
    for (unsigned side : {0, 1})
      if (const Origin &factor = origins.at(einsum->getOperand(side));
          !factor.hasInput && factor.weights.any()) {
        origin.weights = factor.weights;
        if (!letters[2].empty() && !letters[1 - side].contains(letters[2].back()))
          origin.featuresOf = factor.weights.find_first();
        return;
      }
    // Attention's second matmul sums over the sequence.
    if (weighsValues || !origins.at(einsum.getLhs()).isActivation() ||
        !origins.at(einsum.getRhs()).isActivation())
      return;
    origin.scoreSum = 1;
    for (auto [letter, size] : llvm::zip(letters[0], shapeOf(einsum.getLhs())))
      *origin.scoreSum *= letters[2].contains(letter) ? 1 : size;
  }

  void record(Operation &op, const Origin &origin) {
    auto addEpsilon = [&](double eps) { values[epsilon].insert(llvm::formatv("{0:e3}", eps)); };
    if (auto attention = dyn_cast<AttentionOp>(op)) {
      const int64_t size = shapeOf(attention.getQuery())[attention.getSpec().find('d')];
      values[headSize].insert(std::to_string(size));
    } else if (isa<SoftmaxOp>(op) && origin.scoreSum) {
      values[headSize].insert(std::to_string(*origin.scoreSum));
    } else if (auto norm = dyn_cast<NormOp>(op)) {
      addEpsilon(norm.getEps().convertToDouble());
    } else if (auto reshape = dyn_cast<ReshapeOp>(op)) {
      recordSplit(reshape);
    } else if (auto elementwise = dyn_cast<ElementwiseOp>(op)) {
      if (const std::optional<double> eps = epsilonIn(elementwise))
        addEpsilon(*eps);
      const StringRef name = nonlinearityOf(elementwise);
      if (!name.empty())
        followers[name.str()] |= origin.weights;
      if (llvm::is_contained({"erf", "sigmoid", "tanh"}, name))
        values[activation].insert(name.str());
    }
  }

  void recordSplit(ReshapeOp reshape) {
    const std::optional<unsigned> weight = origins.at(reshape.getInput()).featuresOf;
    const ArrayRef<int64_t> shape = shapeOf(reshape.getResult());
    if (!weight || shape.empty() || shape.back() == 1 ||
        shape.back() >= shapeOf(reshape.getInput()).back())
      return;
    llvm::BitVector &weights = followers["heads of " + std::to_string(shape.back())];
    weights.resize(model.getNumArguments());
    weights.set(*weight);
  }

  func::FuncOp model;
  DenseMap<Value, Origin> origins;
  std::map<std::string, std::set<std::string>> values; ///< Of each portable trait.
  std::map<std::string, llvm::BitVector> followers;    ///< The weights that each step follows.
};

} // namespace

LayerTraits findLayerTraits(func::FuncOp model) { return Tracer(model).traits(); }

} // namespace kerf::embed
