// Afterwards, attention that the model spells out is one op, which never stores its scores.
//
//   einsum(softmax(einsum(q, k) * scale + mask), v)   =>   attention %q, %k, %v mask %mask scale
//
// The two differ only for a query that sees no key, where a plain softmax gives NaN and attention
// gives zeros. Decomposed exports spell out those zeros too, and that guard is absorbed.

#include "ModelPass.h"

#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_RAISEATTENTIONPASS
#include "kerf/Passes/Passes.h.inc"

using enum Function;

namespace {

struct Scores {
  EinsumOp product;
  double scale = 1;
  Value mask;
  bool maskHides = false; ///< A boolean mask that is true for the keys to drop.
};

} // namespace

static Value skipFloatCasts(Value value) {
  while (ElementwiseOp cast = definedBy(value, Cast)) {
    if (!isa<FloatType>(elementTypeOf(cast.getOperand(0))) || !isa<FloatType>(elementTypeOf(cast)))
      break;
    value = cast.getOperand(0);
  }
  return value;
}

/// Matches a product that is scaled by constants.
static std::optional<Scores> matchScaled(Value value) {
  Scores scores;
  while (!(scores.product = (value = skipFloatCasts(value)).getDefiningOp<EinsumOp>())) {
    auto op = value.getDefiningOp<ElementwiseOp>();
    if (!op || (op.getFunction() != Mul && op.getFunction() != Div))
      return std::nullopt;
    unsigned side = op.getFunction() == Mul && splatValue(op.getOperand(0)) ? 0 : 1;
    std::optional<double> factor = splatValue(op.getOperand(side));
    if (!factor || !op.getOperand(1 - side).hasOneUse())
      return std::nullopt;
    scores.scale *= op.getFunction() == Mul ? *factor : 1 / *factor;
    value = op.getOperand(1 - side);
  }
  return scores;
}

static std::optional<Scores> matchScores(Value value) {
  value = skipFloatCasts(value);
  if (ElementwiseOp sum = definedBy(value, Add))
    for (unsigned side : {0, 1})
      if (std::optional<Scores> scores = matchScaled(sum.getOperand(side))) {
        scores->mask = sum.getOperand(1 - side);
        return scores;
      }
  if (ElementwiseOp select = definedBy(value, Select))
    for (unsigned side : {1, 2})
      if (std::optional<Scores> scores = matchScaled(select.getOperand(side));
          scores && splatValue(select.getOperand(3 - side)) == -INFINITY) {
        scores->mask = select.getOperand(0);
        scores->maskHides = side == 2;
        return scores;
      }
  return matchScaled(value);
}

/// Whether `condition` is "every score of the row is minus infinity", as PyTorch writes it.
static bool isRowHidden(Value condition, SoftmaxOp softmax) {
  auto broadcast = condition.getDefiningOp<BroadcastOp>();
  ElementwiseOp none = broadcast ? definedBy(broadcast.getInput(), Not) : nullptr;
  auto any = none ? none.getOperand(0).getDefiningOp<ReduceOp>() : nullptr;
  ElementwiseOp visible = any ? definedBy(any.getInput(), Not) : nullptr;
  ElementwiseOp hidden = visible ? definedBy(visible.getOperand(0), Eq) : nullptr;
  return hidden && any.getDims() == softmax.getDims() &&
         !llvm::is_contained(broadcast.getDims(), softmax.getDims()[0]) &&
         hidden.getOperand(0) == softmax.getInput() &&
         splatValue(hidden.getOperand(1)) == -INFINITY;
}

static SoftmaxOp matchWeights(Value value) {
  if (!value.hasOneUse())
    return nullptr;
  value = skipFloatCasts(value);
  ElementwiseOp guard = definedBy(value, Select);
  auto softmax = (guard ? guard.getOperand(2) : value).getDefiningOp<SoftmaxOp>();
  if (!softmax || softmax.getDims().size() != 1 || !softmax->hasOneUse() ||
      (guard &&
       (splatValue(guard.getOperand(1)) != 0 || !isRowHidden(guard.getOperand(0), softmax))))
    return nullptr;
  return softmax;
}

/// Attention's letters for query, key, value, scores and result, if the two einsums fit it.
/// `weights` and `query` say which operand of each einsum those are.
static std::optional<Subscripts> relabel(const Subscripts &first, unsigned query,
                                         const Subscripts &second, unsigned weights,
                                         unsigned keyDim) {
  StringRef own = first.result(), mixed = second.tensors[weights];
  if (first.has(query, own[keyDim]) || second.inResult(mixed[keyDim]))
    return std::nullopt;
  // Of the letters that only the query has, the last is the sequence and the rest are groups.
  std::string scores(own.size(), '?');
  scores[keyDim] = 't';
  for (size_t dim : llvm::reverse(llvm::seq(own.size()))) {
    if (dim == keyDim)
      continue;
    if (!first.has(query, own[dim]) || !second.inResult(mixed[dim]))
      return std::nullopt;
    bool isSequence = !StringRef(scores).contains('s') && !first.has(1 - query, own[dim]) &&
                      !second.has(1 - weights, mixed[dim]);
    scores[dim] = isSequence ? 's' : *Subscripts{{scores + "stde"}}.unusedLetter();
  }
  auto rename = [&](std::string letters, StringRef known, char other) {
    for (char &letter : letters)
      letter = known.contains(letter) ? scores[known.find(letter)] : other;
    return letters;
  };
  Subscripts spec{{rename(first.tensors[query], own, 'd'),
                   rename(first.tensors[1 - query], own, 'd'),
                   rename(second.tensors[1 - weights], mixed, 'e'), scores,
                   rename(second.result(), mixed, 'e')}};
  if (!spec.has(0, 's') || llvm::count(spec.tensors[0], 'd') != 1 ||
      llvm::count(spec.result(), 'e') != 1)
    return std::nullopt;
  return spec;
}

static bool raise(EinsumOp mix, unsigned weights) {
  SoftmaxOp softmax = matchWeights(mix->getOperand(weights));
  std::optional<Scores> scores = softmax ? matchScores(softmax.getInput()) : std::nullopt;
  if (!scores || !scores->product->hasOneUse() ||
      elementTypeOf(scores->product) != elementTypeOf(mix))
    return false;
  Subscripts first = Subscripts::parse(scores->product.getSpec());
  unsigned keyDim = softmax.getDims()[0], query = first.has(0, first.result()[keyDim]) ? 1 : 0;
  std::optional<Subscripts> spec =
      relabel(first, query, Subscripts::parse(mix.getSpec()), weights, keyDim);
  Value mask = scores->mask;
  if (!spec ||
      (mask && !elementTypeOf(mask).isInteger(1) && elementTypeOf(mask) != elementTypeOf(mix)))
    return false;

  OpBuilder builder(mix);
  if (!mask)
    spec->tensors.erase(spec->tensors.begin() + 3);
  else if (scores->maskHides)
    mask = TensorBuilder(builder, mix.getLoc()).apply(Not, mask);
  mix.replaceAllUsesWith(AttentionOp::create(builder, mix.getLoc(), mix.getType(), spec->str(),
                                             scores->product->getOperand(query),
                                             scores->product->getOperand(1 - query),
                                             mix->getOperand(1 - weights), mask, Value(),
                                             APFloat(scores->scale))
                             .getResult());
  return true;
}

namespace {

struct RaiseAttention : ModelPass<impl::RaiseAttentionPassBase<RaiseAttention>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    for (EinsumOp mix : model.getOps<EinsumOp>())
      if (!raise(mix, 0))
        raise(mix, 1);
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
