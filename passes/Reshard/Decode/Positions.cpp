#include "Positions.h"

#include "kerf/Dialect/Dist.h"

namespace kerf {

std::optional<TokenDims> TokenDims::through(const ShardingRule &rule, unsigned from,
                                            unsigned to) const {
  const std::optional<unsigned> own = rule.dimOf(to, rule.tensors[from][sequence]);
  if (!own)
    return std::nullopt;
  return TokenDims{*own, batch ? rule.dimOf(to, rule.tensors[from][*batch]) : std::nullopt};
}

Positions::Positions(TensorBuilder &b, Value given)
    : given(given), clamped(b.apply(Function::Max, given, 0)),
      rows(rankOf(given) == 2 ? shapeOf(given).front() : 1), chunk(shapeOf(given).back()) {}

SmallVector<int64_t> Positions::shapeAt(Value value, TokenDims dims) const {
  SmallVector<int64_t> shape(shapeOf(value));
  shape[dims.sequence] = isMerged(dims) ? rows * chunk : chunk;
  return shape;
}

Value Positions::indicesFor(TensorBuilder &b, TokenDims dims) const {
  return isMerged(dims) ? b.reshape(clamped, rows * chunk) : clamped;
}

Value Positions::part(TensorBuilder &b, Value merged, unsigned dim) const {
  SmallVector<int64_t> shape(shapeOf(merged));
  shape[dim] = chunk;
  shape.insert(shape.begin() + dim, rows);
  return b.reshape(merged, shape);
}

/// The first `rank` letters.
static std::string alphabet(int64_t rank) {
  return std::string("abcdefghijklmnopqrstuvwxy").substr(0, rank);
}

static std::string lettersOf(TokenDims dims, const std::string &all) {
  return (dims.batch ? std::string(1, all[*dims.batch]) : "") + all[dims.sequence];
}

Value Positions::lookUp(TensorBuilder &b, Value table, TokenDims dims) const {
  const std::string result = alphabet(rankOf(table));
  std::string own = result;
  own[dims.sequence] = 'z';
  return b.gather(own + "," + lettersOf(dims, result) + "->" + result, table, indicesFor(b, dims));
}

/// Null if the op that gives `value` does not work position by position.
Value Positions::recompute(TensorBuilder &b, Value value, TokenDims dims, Operation *user) {
  Operation *op = value.getDefiningOp();
  const SmallVector<int64_t> shape = shapeAt(value, dims);
  const std::string all = alphabet(rankOf(value));
  if (auto iota = dyn_cast_or_null<IotaOp>(op); iota && iota.getDim() == dims.sequence)
    return b.cast(b.rearrange(indicesFor(b, dims), lettersOf(dims, all), all, shape),
                  elementTypeOf(value));
  const std::optional<ShardingRule> rule = op ? getShardingRule(op) : std::nullopt;
  if (!rule || op->getNumResults() != 1 || isa<dist::DistDialect>(op->getDialect()))
    return {};
  const Factor &factor = rule->factors[rule->tensors.back()[dims.sequence]];
  if (factor.kind != FactorKind::Parallel || factor.slides || factor.even)
    return {};

  SmallVector<Value> operands(op->getOperands());
  for (auto [index, operand] : llvm::enumerate(operands)) {
    const std::optional<TokenDims> own = dims.through(*rule, rule->numOperands, index);
    if (own && isMerged(*own) == isMerged(dims)) {
      operand = at(operand, *own, user);
    } else if (own && rule->isExpansion()) {
      std::string letters;
      for (unsigned inner : rule->tensors[0])
        letters += all[*rule->dimOf(1, inner)];
      letters.insert(own->sequence, 1, all[*dims.batch]);
      return b.rearrange(part(b, at(operand, *own, user), own->sequence), letters, all, shape);
    } else if (own) {
      return {};
    }
  }
  Operation *copy = b.builder.clone(*op);
  copy->setOperands(operands);
  copy->getResult(0).setType(typeOf(value).clone(shape));
  for (StringRef name : {attr::layout, attr::fixed})
    copy->removeDiscardableAttr(name);
  return copy->getResult(0);
}

Value Positions::at(Value value, TokenDims dims, Operation *user) {
  // A lookup is always right, so it also ends a chain that is too long to recurse through.
  constexpr int mostDepth = 256;
  const std::tuple key(value, dims.sequence, dims.batch ? int(*dims.batch) : -1);
  if (Value built = known.lookup(key))
    return built;
  OpBuilder builder(user);
  TensorBuilder b(builder, value.getDefiningOp() ? value.getLoc() : user->getLoc());
  Value built = ++depth < mostDepth ? recompute(b, value, dims, user) : Value();
  --depth;
  return known[key] = built ? built : lookUp(b, value, dims);
}

Value Positions::at(Value value, std::string &letters, char batch, Operation *user) {
  const size_t sequence = letters.find('s'), own = letters.find(batch);
  if (sequence == std::string::npos)
    return value;
  TokenDims dims{unsigned(sequence)};
  if (rows > 1 && own != std::string::npos)
    dims.batch = own;
  Value built = at(value, dims, user);
  if (!isMerged(dims))
    return built;
  OpBuilder builder(user);
  TensorBuilder b(builder, user->getLoc());
  letters.insert(sequence, 1, batch);
  return part(b, built, sequence);
}

} // namespace kerf
