// Afterwards an attention whose heads expand one short vector of each token, as DeepSeek's do,
// reads that latent itself. A cache then holds the latent, and no head's key or value.
//
//   attention q, [latent * Wk, shared], latent * Wv
//     =>   (attention [q1 * Wk, q2], [latent, shared], latent) * Wv

#include "ModelPass.h"

#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_ABSORBLATENTSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

/// A key or a value that is a latent times a weight, in the letters of the attention. The latent's
/// own dimension is `inner`.
struct Expansion {
  Value latent, weight;
  std::string ofLatent, ofWeight;
};

std::optional<Expansion> findExpansion(Value value, StringRef letters, char inner,
                                       const DenseSet<Value> &weights) {
  auto product = value.getDefiningOp<EinsumOp>();
  if (!product || weights.contains(product.getLhs()) == weights.contains(product.getRhs()))
    return std::nullopt;
  const Subscripts spec = Subscripts::parse(product.getSpec());
  auto renamed = [&](std::string own) {
    for (char &letter : own)
      letter = spec.inResult(letter) ? letters[spec.result().find(letter)] : inner;
    return own;
  };
  const unsigned side = weights.contains(product.getLhs());
  const Expansion found{product->getOperand(side), product->getOperand(1 - side),
                        renamed(spec.tensors[side]), renamed(spec.tensors[1 - side])};
  const bool isPlain = llvm::count(found.ofLatent, inner) == 1 &&
                       llvm::count(found.ofWeight, inner) == 1 &&
                       found.ofLatent.size() + found.ofWeight.size() == letters.size() + 2 &&
                       StringRef(found.ofLatent).contains('t') &&
                       found.ofWeight.find_first_of("de") != std::string::npos;
  return isPlain ? std::optional(found) : std::nullopt;
}

/// `value` with a size of 1 along `dim`, if views and a broadcast only repeat it there.
Value withoutRepeats(OpBuilder &builder, Value value, unsigned dim) {
  if (shapeOf(value)[dim] == 1)
    return value;
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<BroadcastOp, ReshapeOp, TransposeOp>(op))
    return {};
  const ShardingRule rule = *getShardingRule(op);
  const unsigned factor = rule.tensors[1][dim];
  const std::optional<unsigned> own = rule.dimOf(0, factor);
  Value source = own ? withoutRepeats(builder, op->getOperand(0), *own) : op->getOperand(0);
  if (!source || rule.factors[factor].even || (!own && !isa<BroadcastOp>(op)))
    return {};
  SmallVector<int64_t> shape(shapeOf(value));
  shape[dim] = 1;
  Operation *copy = builder.clone(*op);
  copy->setOperand(0, source);
  copy->getResult(0).setType(typeOf(value).clone(shape));
  return copy->getResult(0);
}

/// The part of a key that all heads share, with the letters of the latent.
Value findShared(TensorBuilder &b, Value part, const std::string &ofKey, const Expansion &key,
                 char inner) {
  std::string kept;
  SmallVector<int64_t> shape;
  for (auto [dim, letter] : llvm::enumerate(ofKey)) {
    if (letter == 'd' || StringRef(key.ofLatent).contains(letter)) {
      kept += letter == 'd' ? inner : letter;
      shape.push_back(shapeOf(part)[dim]);
    } else if (part = withoutRepeats(b.builder, part, dim); !part) {
      return {};
    }
  }
  return b.rearrange(
      b.reshape(part, shape), kept, key.ofLatent,
      llvm::map_to_vector(key.ofLatent, [&](char own) { return shape[kept.find(own)]; }));
}

std::string replaced(std::string letters, char from, char to) {
  std::ranges::replace(letters, from, to);
  return letters;
}

void absorb(AttentionOp op, const DenseSet<Value> &weights) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  const std::optional<char> unused = spec.unusedLetter();
  auto parts = op.getKey().getDefiningOp<ConcatOp>();
  if (!unused || !parts || parts.getInputs().size() != 2 || spec.tensors[1][parts.getDim()] != 'd')
    return;
  const char inner = *unused;
  const auto key = findExpansion(parts.getInputs()[0], spec.tensors[1], inner, weights);
  const auto value = findExpansion(op.getValue(), spec.tensors[2], inner, weights);
  if (!key || !value || key->latent != value->latent || key->ofLatent != value->ofLatent)
    return;
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  Value latent = key->latent,
        shared = findShared(b, parts.getInputs()[1], spec.tensors[1], *key, inner);
  auto count = [](Value tensor) { return typeOf(tensor).getNumElements(); };
  if (!shared || count(latent) + count(shared) >= count(op.getKey()) + count(op.getValue()))
    return;

  const std::string &ofQuery = spec.tensors[0], ofResult = spec.result();
  const int64_t dim = ofQuery.find('d'), own = key->ofLatent.find(inner);
  const int64_t plain = shapeOf(parts.getInputs()[0])[parts.getDim()];
  Value query = b.einsum(ofQuery + "," + key->ofWeight + "->" + replaced(ofQuery, 'd', inner),
                         b.slice(op.getQuery(), dim, 0, plain), key->weight);
  op.getQueryMutable().set(
      b.concat({query, b.slice(op.getQuery(), dim, plain, shapeOf(shared)[own])}, dim));
  op.getKeyMutable().set(b.concat({latent, shared}, own));
  op.getValueMutable().set(latent);
  spec.tensors[1] = replaced(key->ofLatent, inner, 'd');
  spec.tensors[2] = replaced(key->ofLatent, inner, 'e');
  op.setSpec(spec.str());
  SmallVector<int64_t> shape(shapeOf(op));
  shape[ofResult.find('e')] = shapeOf(latent)[own];
  op.getResult().setType(typeOf(op).clone(shape));
  builder.setInsertionPointAfter(op);
  Value result = b.einsum(replaced(ofResult, 'e', inner) + "," + value->ofWeight + "->" + ofResult,
                          op, value->weight);
  op.getResult().replaceAllUsesExcept(result, result.getDefiningOp());
}

struct AbsorbLatents : ModelPass<impl::AbsorbLatentsPassBase<AbsorbLatents>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    const DenseSet<Value> weights = findWeightValues(model);
    for (AttentionOp op : llvm::to_vector(model.getOps<AttentionOp>()))
      absorb(op, weights);
    eraseDeadOps(model);
    return success();
  }
};

} // namespace
} // namespace kerf
