#include "Cache.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

Caches::Places Caches::findPlaces(TensorBuilder &b, int64_t window, bool mayWrap) const {
  Value given = positions.given, end = b.apply(Add, given, 1);
  auto narrow = [&](Value bound) { return b.cast(bound, b.builder.getI32Type()); };
  const int64_t ring = window + longestChunk - 1;
  if (window == 0)
    return {length, given, narrow(b.splatLike(0, given)), narrow(end)};
  if (!mayWrap || ring >= length)
    return {length, given, narrow(b.apply(Max, b.apply(Sub, end, window), 0)), narrow(end)};

  Value slot = b.apply(Rem, positions.clamped, ring);
  SmallVector<int64_t> shape(shapeOf(given));
  shape.push_back(ring);
  const int64_t last = rankOf(given);
  Value ahead = b.apply(Sub, {b.unreduce(slot, shape, last), b.iota(shape, last)});
  Value age = b.apply(Rem, b.apply(Add, ahead, ring), ring);
  return {ring, b.apply(Select, {b.apply(Lt, given, 0), given, slot}),
          narrow(b.splatLike(0, given)), narrow(b.apply(Min, end, ring)), b.apply(Lt, age, window)};
}

/// Each head's rows are contiguous in the cache, which is split as the heads of the result are.
Value Caches::write(TensorBuilder &b, AttentionOp op, unsigned operand, std::string &letters,
                    char batch, const Places &places, std::optional<int64_t> stage) {
  Value fresh = op->getOperand(operand);
  const char vector = operand == 1 ? 'd' : 'e';
  const std::string ofResult = Subscripts::parse(op.getSpec()).result();
  std::string stored = letters;
  llvm::erase_if(stored, [&](char letter) { return letter == 't' || letter == vector; });
  stored += {'t', vector};
  SmallVector<int64_t> shape;
  Layout layout = Layout::replicated(stored.size());
  for (auto [letter, axes] : llvm::zip_equal(stored, layout.dims)) {
    shape.push_back(letter == 't' ? places.size : shapeOf(fresh)[letters.find(letter)]);
    if (letter != 't' && letter != vector)
      axes = layouts.get(op).dims[ofResult.find(letter)];
  }

  Builder &builder = b.builder;
  NamedAttrList placed;
  placed.append(attr::fixed, builder.getUnitAttr());
  placed.append(attr::layout, layouts.toAttr(layout));
  if (stage)
    placed.append(attr::stage, builder.getI64IntegerAttr(*stage));
  NamedAttrList named = placed;
  named.append(attr::state, builder.getStringAttr("cache." + Twine(count) +
                                                  (operand == 1 ? ".keys" : ".values")));
  Value cache = signature.addArgument(typeOf(fresh).clone(shape), named);

  // Left to itself, the scatter would follow a split of the new vectors that the cache lacks.
  Layout ofFresh = Layout::replicated(letters.size());
  for (auto [letter, axes] : llvm::zip_equal(letters, ofFresh.dims))
    axes = layout.dims[stored.find(letter)];
  fresh = FenceOp::create(b.builder, b.location, fresh);
  layouts.set(fresh, ofFresh);
  fresh.getDefiningOp()->setDiscardableAttr(attr::fixed, builder.getUnitAttr());

  std::ranges::replace(letters, 't', 's');
  Value next =
      b.scatter(Combiner::Replace, letters + "," + positions.lettersFor(batch, 's') + "->" + stored,
                fresh, places.slots, cache);
  layouts.set(next, layout);
  next.getDefiningOp()->setDiscardableAttr(attr::fixed, builder.getUnitAttr());
  placed.append(attr::update, builder.getI64IntegerAttr(cast<BlockArgument>(cache).getArgNumber()));
  signature.addResult(next, placed);
  letters = stored;
  return next;
}

/// Whether the value is the start of the key, as the latent is in latent attention.
static bool isValueInKey(AttentionOp op, const Subscripts &spec) {
  auto parts = op.getKey().getDefiningOp<ConcatOp>();
  std::string letters = spec.tensors[1];
  std::ranges::replace(letters, 'd', 'e');
  return parts && parts.getInputs().front() == op.getValue() && letters == spec.tensors[2] &&
         letters[parts.getDim()] == 'e';
}

void Caches::attach(AttentionOp op, char batch, std::optional<int64_t> stage) {
  OpBuilder builder(op);
  TensorBuilder b(builder, op.getLoc());
  // The model's own mask counts the keys from the start of the sequence.
  const std::pair key(int64_t(op.getWindow()), !op.getMask());
  if (!known.contains(key))
    known.emplace(key, findPlaces(b, key.first, key.second));
  const Places &places = known.at(key);

  Subscripts spec = Subscripts::parse(op.getSpec());
  const bool sharesCache = isValueInKey(op, spec);
  Value keys = write(b, op, 1, spec.tensors[1], batch, places, stage), values;
  if (sharesCache) {
    values = b.slice(keys, rankOf(keys) - 1, 0, shapeOf(op)[spec.result().find('e')]);
    (spec.tensors[2] = spec.tensors[1]).back() = 'e';
  } else {
    values = write(b, op, 2, spec.tensors[2], batch, places, stage);
  }
  ++count;
  op.getKeyMutable().set(keys);
  op.getValueMutable().set(values);
  for (OpOperand &operand : op->getOpOperands().drop_front(3))
    operand.set(positions.at(operand.get(), spec.tensors[operand.getOperandNumber()], batch, op));

  const std::string own = positions.lettersFor(batch, 's');
  if (places.visible) {
    op.getMaskMutable().assign(places.visible);
    spec.tensors.insert(spec.tensors.begin() + 3, own + 't');
  }
  op.getPerQueryMutable().append({places.begin, places.end});
  spec.tensors.insert(spec.tensors.end() - 1, 2, own);
  op.setSpec(spec.str());
  if (places.size == length && key.first > 0)
    op->setDiscardableAttr(attr::visibleShare,
                           builder.getF64FloatAttr(std::min(1.0, double(key.first) / length)));
  op.setCausal(false);
  op.setWindow(0);
}

} // namespace kerf
