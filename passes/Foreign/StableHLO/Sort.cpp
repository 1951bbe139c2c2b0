// Sorting. A comparator nearly always compares keys, which are then computed for whole tensors and
// given to kerf's own sort. Any other is built into a sorting network.

#include "Bits.h"
#include "Combiner.h"

#include "kerf/Import/Ordering.h"

namespace kerf::hlo {
namespace {

/// A comparator takes the left and the right element of each input in turn.
class Comparator {
public:
  Comparator(Node &n, Block &body) : n(n), body(body) {}

  /// Appends the keys of `a < b or (a == b and REST)`.
  bool findKeys(Value precedes, SmallVectorImpl<SortKey> &keys) {
    Operation *op = binary(precedes, "or");
    Operation *order = binary(op ? op->getOperand(0) : precedes, "compare");
    if (!order || !appendKey(order, keys))
      return false;
    if (!op)
      return true;
    Operation *rest = binary(op->getOperand(1), "and");
    Operation *tie = rest ? binary(rest->getOperand(0), "compare") : nullptr;
    return tie && directionOf(tie) == "EQ" &&
           llvm::equal(tie->getOperands(), order->getOperands()) &&
           (!keys.back().values.isFloat() || isTotal(tie) == isTotal(order)) &&
           findKeys(rest->getOperand(1), keys);
  }

private:
  Operation *binary(Value value, StringRef name) const {
    Operation *op = value.getDefiningOp();
    return shortName(op) == name && op->getNumOperands() == 2 && op->getBlock() == &body ? op
                                                                                         : nullptr;
  }
  static StringRef directionOf(Operation *op) {
    return foreign::readEnum(op->getAttr("comparison_direction")).value_or("");
  }
  static bool isTotal(Operation *op) {
    return foreign::readEnum(op->getAttr("compare_type")) == "TOTALORDER";
  }

  bool appendKey(Operation *order, SmallVectorImpl<SortKey> &keys) {
    const Value a = order->getOperand(0), b = order->getOperand(1);
    const StringRef direction = directionOf(order);
    const bool isSwapped = !mirrors(a, b);
    if ((direction != "LT" && direction != "GT") || (isSwapped && !mirrors(b, a)) ||
        isa<ComplexType>(elementTypeOf(a)))
      return false;
    keys.push_back({orderKey(n.tensorOf(a), elementTypeOf(a).isUnsignedInteger()),
                    (direction == "GT") != isSwapped, isTotal(order)});
    return true;
  }

  /// Whether `right` does to the right elements what `left` does to the left ones.
  bool mirrors(Value left, Value right) {
    if (left.getParentBlock() != &body || right.getParentBlock() != &body)
      return left == right;
    auto first = dyn_cast<BlockArgument>(left), second = dyn_cast<BlockArgument>(right);
    if (first || second)
      return first && second && first.getArgNumber() % 2 == 0 &&
             second.getArgNumber() == first.getArgNumber() + 1;
    if (mirrored.contains({left, right}))
      return true;
    Operation *a = left.getDefiningOp(), *b = right.getDefiningOp();
    return a->getName() == b->getName() && left.getType() == right.getType() &&
           a->getNumResults() == 1 && a->getNumRegions() == 0 &&
           a->getAttrDictionary() == b->getAttrDictionary() &&
           a->getPropertiesAsAttribute() == b->getPropertiesAsAttribute() &&
           std::ranges::equal(llvm::to_vector(ValueRange(a->getOperands())),
                              llvm::to_vector(ValueRange(b->getOperands())),
                              [&](Value x, Value y) { return mirrors(x, y); }) &&
           mirrored.insert({left, right}).second;
  }

  Node &n;
  Block &body;
  DenseSet<std::pair<Value, Value>> mirrored;
};

} // namespace

static Tensor precedes(Node &n, Block &body, ArrayRef<Tensor> left, ArrayRef<Tensor> right) {
  Tensors arguments;
  for (const Tensors &operand : n.operands)
    for (ArrayRef<Tensor> *side : {&left, &right}) {
      llvm::append_range(arguments, side->take_front(operand.size()));
      *side = side->drop_front(operand.size());
    }
  return n.evaluate(body, arguments)[0];
}

/// A bitonic network in which every exchange puts the lesser element first, so that places past the
/// end can be left out. Ties go by the original place.
static Tensor orderByNetwork(Node &n, Block &body, Tensors values, int64_t dim) {
  const int64_t size = values[0].size(dim);
  const Tensor place = placesAlong(values[0], dim);
  values.push_back(stretchTo(place, values[0].shape()));
  auto exchange = [&](int64_t mask) {
    const Tensor partner = apply(Function::Xor, {place, mask});
    const Tensors others =
        each(values, [&](const Tensor &x) { return take(x, dim, reshape(partner, {-1})); });
    const Tensor isBefore = precedes(n, body, values, others),
                 isAfter = precedes(n, body, others, values);
    const Tensor isFirst = where(equal(isBefore, isAfter), values.back() < others.back(), isBefore);
    values = choose((partner >= size) | equal(isFirst, place < partner), values, others);
  };
  for (int64_t run = 2; run / 2 < size && !n.model.failed(); run *= 2) {
    exchange(run - 1);
    for (int64_t distance = run / 4; distance > 0; distance /= 2)
      exchange(distance);
  }
  return values.back();
}

static Results sort(Node &n) {
  constexpr size_t largestUnderstood = 1000;
  Block *body = n.body(0, 2 * n.numOperands(), 1);
  const Tensors values = n.parts(0, n.numOperands());
  if (!n.require(!values.empty() &&
                     llvm::all_equal(llvm::map_range(values, std::mem_fn(&Tensor::shape))),
                 "it needs inputs of one shape"))
    return {};
  const std::optional<int64_t> dim = values[0].axis(n.integer("dimension", -1));
  // This leaves each value of the body standing for a whole tensor.
  if (!dim || !n.require(precedes(n, *body, values, values).isBool(),
                         "its comparator must return a boolean"))
    return {};
  SmallVector<SortKey> keys;
  if (body->getOperations().size() > largestUnderstood ||
      !Comparator(n, *body).findKeys(body->back().getOperand(0), keys)) {
    const Tensor order = orderByNetwork(n, *body, values, *dim);
    return each(values, [&](const Tensor &x) { return takeAlong(x, *dim, order); });
  }
  for (SortKey &key : keys)
    key.values = stretchTo(key.values, values[0].shape());
  return Tensors(sortBy(keys, values, *dim));
}

static Results topK(Node &n) {
  const Tensor x = n.operand(0);
  const SortKey key{orderKey(x, n.isUnsigned()), /*descending=*/true, /*totalOrder=*/true};
  const Tensor order = argsort(key, -1, n.shape().empty() ? 0 : n.shape().back());
  return Tensors{takeAlong(x, -1, order), convert(order, IntegerType::get(&n.model.context(), 32))};
}

/// The exact answer serves. The initial value, which loses every comparison, shows the direction.
static Results approximateTopK(Node &n) {
  const std::optional<Number> worst = numberOf(n.operand(2));
  const int64_t dim = n.option("reduction_dim");
  if (!n.require(n.numOperands() == 4 && worst && std::isinf(worst->real()),
                 "it needs floats, their indices, and an infinite initial value") ||
      !n.checkDims("reduction_dim", dim, n.shape().size()))
    return {};
  const Tensor order =
      argsort(SortKey{n.operand(0), /*descending=*/worst->real() < 0}, dim, n.shape()[dim]);
  return each(n.parts(0, 2), [&](const Tensor &x) { return takeAlong(x, dim, order); });
}

void addSortOperators(OperatorTable &table) {
  table.add("sort", sort, Halves::Together);
  table.add("chlo.top_k @mhlo.topk @TopK", topK);
  table.add("@ApproxTopK", approximateTopK);
}

} // namespace kerf::hlo
