// From the places of a scatter's updates to kerf.scatter and kerf.scatter_add.

#include "Places.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

namespace kerf::nn {

/// Disjoint letters for the dimensions of the updates, and for those that are looked up.
constexpr StringLiteral updateLetters = "bijklmnopqrsIJKLMNOP", rowLetters = "vwxyzcdefghtuABCDEFG";
static_assert(std::ssize(updateLetters) >= limits::rank && std::ssize(rowLetters) >= limits::rank);

/// `index` with size 1 where it only repeats. `torch.scatter` needs an index for each element, so
/// models expand one for each row, and it is much cheaper to move whole rows.
static Tensor withoutRepeats(const Tensor &index, int depth = 0) {
  constexpr int deepest = 4;
  Operation *op = index.value().getDefiningOp();
  ModelBuilder &model = index.builder();
  Shape shape(index.rank(), 1);
  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op)) {
    for (int64_t dim : broadcast.getDims())
      shape[dim] = index.size(dim);
    return reshape(model.wrap(broadcast.getInput()), shape);
  }
  if (!isa_and_present<SplatOp, ElementwiseOp, CheckIndexOp>(op) || depth == deepest)
    return index;

  SmallVector<Tensor> inputs;
  for (Value operand : op->getOperands()) {
    inputs.push_back(withoutRepeats(model.wrap(operand), depth + 1));
    if (!inputs.back() || inputs.back().shape() == index.shape())
      return index;
    shape = *broadcastShapes(shape, inputs.back().shape());
  }
  auto operands =
      llvm::map_to_vector(inputs, [&](const Tensor &x) { return broadcastTo(x, shape).value(); });
  return model.emit(shape, index.element(), [&](TensorBuilder &ops) {
    Operation *copy = ops.builder.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(RankedTensorType::get(shape, index.element()));
    return copy->getResult(0);
  });
}

namespace {

/// A scatter's spec, and its indices with only the dimensions that they vary along.
struct Subscripted {
  std::string spec;
  SmallVector<Value> indices;
};

} // namespace

static Subscripted subscriptsOf(ArrayRef<Place> places, const Tensor &updates) {
  std::string table;
  SmallVector<Tensor> indices;
  for (auto [dim, place] : llvm::enumerate(places)) {
    table += place.along ? updateLetters[*place.along] : rowLetters[dim];
    if (!place.along)
      indices.push_back(withoutRepeats(place.index));
  }
  Subscripted result{updateLetters.take_front(updates.rank()).str()};
  for (const Tensor &index : indices) {
    Shape wanted = index.shape(), kept;
    result.spec += ',';
    for (int64_t dim : index.allDims()) {
      auto varies = [&](const Tensor &other) { return other.size(dim) > 1; };
      // A dimension of the updates must be in the table or in some index.
      const bool adopts = &index == indices.begin() && llvm::none_of(indices, varies) &&
                          !StringRef(table).contains(updateLetters[dim]);
      if (adopts || varies(index)) {
        kept.push_back(wanted[dim] = updates.size(dim));
        result.spec += updateLetters[dim];
      }
    }
    result.indices.push_back(reshape(broadcastTo(index, wanted), kept).value());
  }
  result.spec += "->" + table;
  return result;
}

Tensor writeAt(const Tensor &base, ArrayRef<Place> places, const Tensor &updates, Write write) {
  if (!base || !updates || base.builder().failed())
    return {};
  if (base.isEmpty() || updates.isEmpty())
    return base;
  const Tensor values = convert(updates, base.element());
  if (write == Write::Min)
    return reverseOrder(writeAt(reverseOrder(base), places, reverseOrder(values), Write::Max));

  ModelBuilder &model = base.builder();
  const Subscripted at = subscriptsOf(places, values);
  if (model.failed())
    return {};
  // Where the updates are split, each rank then adds up its own.
  if (write == Write::Add && !base.isBool() && !areFewUpdates(values.value(), base.value())) {
    const Tensor sums = model.emit(base.shape(), base.element(), [&](TensorBuilder &ops) {
      return ops.scatterAdd(at.spec, values.value(), at.indices, base.shape());
    });
    return splatValue(base.value()) == 0 ? sums : base + sums;
  }
  const Combiner combiner = write == Write::Replace    ? Combiner::Replace
                            : write == Write::Add      ? Combiner::Add
                            : write == Write::Multiply ? Combiner::Mul
                                                       : Combiner::Max;
  return model.emit(base.shape(), base.element(), [&](TensorBuilder &ops) {
    return ops.scatter(combiner, at.spec, values.value(), at.indices, base.value());
  });
}

} // namespace kerf::nn
