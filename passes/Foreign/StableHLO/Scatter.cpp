// Writing slices at computed places. A place that is known gives slices and a concatenation.

#include "Combiner.h"
#include "Indices.h"

#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace kerf::hlo {

/// A body that is not understood is applied for one index at a time, unless they are unique.
constexpr int64_t mostRounds = 256;

namespace {

/// A tensor and the slices that have been written into it. Writes side by side along one
/// dimension, as of an unrolled scan, are joined by one concatenation.
class Canvas {
public:
  explicit Canvas(Tensor base) : base(std::move(base)) {}

  /// The starts are scalars, with which `update` lies inside.
  void write(const Tensor &update, ArrayRef<Tensor> starts) {
    Shape partial = base.allDims();
    llvm::erase_if(partial, [&](int64_t dim) { return update.size(dim) == base.size(dim); });
    if (partial.size() != 1 || !numberOf(starts[partial[0]])) {
      base = overlay(finish(), update, starts, partial);
      return;
    }
    const int64_t start = numberOf(starts[partial[0]])->integer();
    if (partial[0] != dim || overlaps(start, start + update.size(dim)))
      finish();
    dim = partial[0];
    strips[start] = update;
  }

  Tensor finish() {
    if (strips.empty())
      return base;
    Tensors parts;
    int64_t end = 0;
    for (const auto &[start, strip] : std::exchange(strips, {})) {
      parts.append({sliceOf(base, dim, end, start - end), strip});
      end = start + strip.size(dim);
    }
    parts.push_back(sliceOf(base, dim, end, base.size(dim) - end));
    return base = concat(parts, dim);
  }

private:
  bool overlaps(int64_t start, int64_t end) const {
    auto after = strips.lower_bound(end);
    return after != strips.begin() &&
           std::prev(after)->first + std::prev(after)->second.size(dim) > start;
  }

  static Tensor overlay(const Tensor &base, const Tensor &update, ArrayRef<Tensor> starts,
                        ArrayRef<int64_t> dims) {
    if (dims.empty() || !base)
      return update;
    const int64_t dim = dims.front(), size = update.size(dim);
    if (std::optional<Number> known = numberOf(starts[dim])) {
      Canvas canvas(base);
      canvas.dim = dim;
      canvas.strips[known->integer()] =
          overlay(sliceOf(base, dim, known->integer(), size), update, starts, dims.drop_front());
      return canvas.finish();
    }
    SmallVector<WindowRead> reads;
    Tensor isInside = base.builder().full({}, true, base.builder().boolean());
    for (int64_t along : base.allDims()) {
      reads.push_back({along, std::nullopt});
      if (!llvm::is_contained(dims, along))
        continue;
      const Tensor offset = placesAlong(base, along) - starts[along];
      isInside = isInside & (offset >= 0) & (offset < update.size(along));
      reads.back() = {};
      if (update.size(along) > 1)
        reads.back().start = Core{reshape(offset, {-1}), {along}};
    }
    return where(isInside, readWindows(update, reads, base.shape()), base);
  }

  Tensor base;
  int64_t dim = 0;
  std::map<int64_t, Tensor> strips;
};

} // namespace

/// Whether the op's result is read only as the base of another such update.
static bool isOverwritten(Operation *op) {
  if (shortName(op) != "dynamic_update_slice" || op->getNumResults() != 1 || !op->hasOneUse())
    return false;
  OpOperand &use = *op->use_begin();
  return use.getOperandNumber() == 0 && use.getOwner()->getName() == op->getName() &&
         use.getOwner()->getBlock() == op->getBlock();
}

/// The last op of a chain does the work of all. The others hand their base on unchanged.
static Tensor dynamicUpdateSlice(Node &n) {
  Tensor base = n.operand(0);
  if (!base || isOverwritten(n.op))
    return base;
  SmallVector<Operation *> chain{n.op};
  while (isOverwritten(chain.back()->getOperand(0).getDefiningOp()))
    chain.push_back(chain.back()->getOperand(0).getDefiningOp());

  Canvas canvas(base);
  for (Operation *op : llvm::reverse(chain)) {
    if (!n.require(op->getNumOperands() == base.rank() + 2, "it needs an index for each dimension"))
      return {};
    const Tensor update = n.tensorOf(op->getOperand(1));
    bool fits = update.rank() == base.rank() && update.element() == base.element();
    Tensors starts;
    for (auto [dim, start] : llvm::enumerate(op->getOperands().drop_front(2))) {
      starts.push_back(clampStart(n.indexOf(start), base.size(dim) - update.size(dim)));
      fits = fits && starts.back().rank() == 0 && update.size(dim) <= base.size(dim);
    }
    if (n.require(fits, "its update does not fit its operand") && !update.isEmpty())
      canvas.write(update, starts);
  }
  return canvas.finish();
}

/// For a single index vector that is known, as in `x.at[:, 3].set(v)`. It gives nothing otherwise.
static Tensors scatterToKnownPlace(const Combiner &combiner, Tensors bases,
                                   ArrayRef<Tensor> updates, const Tensor &indices,
                                   const ScatterDims &dims) {
  const Tensor &first = bases[0];
  if (!dims.inputBatchingDims.empty() || indices.isEmpty() ||
      indices.numElements() != std::ssize(dims.scatterDimsToOperandDims))
    return {};
  Shape starts(first.rank(), 0), sizes;
  for (auto [dim, component] :
       llvm::zip(dims.scatterDimsToOperandDims, componentsOf(indices, dims.indexVectorDim))) {
    if (!numberOf(component))
      return {};
    starts[dim] = numberOf(component)->integer();
  }
  const int64_t *windowDim = dims.updateWindowDims.begin();
  for (int64_t dim : first.allDims()) {
    sizes.push_back(
        llvm::is_contained(dims.insertedWindowDims, dim) ? 1 : updates[0].size(*windowDim++));
    if (starts[dim] < 0 || starts[dim] > first.size(dim) - sizes[dim])
      return bases;
  }

  const Tensors old = each(bases, [&](Tensor x) {
    for (auto [dim, start, size] : llvm::enumerate(starts, sizes))
      x = sliceOf(x, dim, start, size);
    return x;
  });
  const Tensors fresh =
      combiner(old, each(updates, [&](const Tensor &x) { return reshapeTo(x, sizes); }));
  ModelBuilder &model = first.builder();
  const Tensors places(
      llvm::map_range(starts, [&](int64_t start) { return model.full({}, start, model.i64()); }));
  for (auto [base, update] : llvm::zip(bases, fresh)) {
    Canvas canvas(base);
    if (!model.failed())
      canvas.write(update, places);
    base = canvas.finish();
  }
  return bases;
}

/// Any body, where no element is written twice.
static Tensors scatterOnce(const Combiner &combiner, ArrayRef<Tensor> bases,
                           ArrayRef<Tensor> updates, const Tensor &indices,
                           const ScatterDims &dims) {
  auto place = [&](const Tensor &update) {
    Tensor zeros = update ? update.builder().full(bases[0].shape(), 0, update.element()) : update;
    return scatterWindows(zeros, indices, update, dims, Write::Replace);
  };
  const Tensor isWritten = place(equal(fullLike(updates[0], 0), 0));
  return choose(isWritten, combiner(bases, each(updates, place)), bases);
}

static Results scatter(Node &n) {
  const int64_t count = n.numOperands() / 2;
  const Combiner combiner(n, 0, count);
  if (!combiner)
    return {};
  Tensors bases = combiner.promote(0);
  const Tensors updates = combiner.promote(count + 1);
  const foreign::Fields numbers = n.fields("scatter_dimension_numbers", "scatter");
  const ScatterDims dims{Shape(numbers.list("update_window_dims")),
                         Shape(numbers.list("inserted_window_dims")),
                         Shape(numbers.list("input_batching_dims")),
                         Shape(numbers.list("scatter_indices_batching_dims")),
                         Shape(numbers.list("scatter_dims_to_operand_dims")),
                         numbers.integer("index_vector_dim")};
  const Tensor given = n.operand(count), indices = n.isUnsigned(count) ? n.index(count) : given;
  // The builder checks the dimension numbers, on which all that follows relies.
  if (!scatterWindows(bases[0], indices, updates[0], dims, Write::Replace) || updates[0].isEmpty())
    return bases;
  if (Tensors done = scatterToKnownPlace(combiner, bases, updates, indices, dims); !done.empty())
    return done;

  Tensors results;
  for (unsigned index : llvm::seq<unsigned>(count)) {
    const bool subtracts = count == 1 && spell(*combiner.body, 0) == "subtract(0,1)";
    const std::optional<Write> kind = subtracts ? Write::Add : simpleKind(*combiner.body, index);
    const bool isKeyed = n.isUnsigned(index) && (kind == Write::Min || kind == Write::Max);
    for (size_t part = 0; kind && part < n.operands[index].size(); ++part) {
      const Tensor &base = bases[results.size()], &update = updates[results.size()];
      results.push_back(
          orderKey(scatterWindows(orderKey(base, isKeyed), indices,
                                  orderKey(subtracts ? -update : update, isKeyed), dims, *kind),
                   isKeyed));
    }
  }
  if (results.size() == bases.size())
    return results;
  if (n.flag("unique_indices"))
    return scatterOnce(combiner, bases, updates, indices, dims);

  Shape points = indices.shape();
  if (dims.indexVectorDim < indices.rank())
    points[dims.indexVectorDim] = 1;
  const int64_t rounds = boundedProduct(points);
  if (rounds > mostRounds)
    return n.fail(
        llvm::formatv("its body is not a sum, product, minimum, maximum or replacement, so its {0} "
                      "indices would be taken one by one, and the limit is {1}",
                      rounds, mostRounds),
        "pass unique_indices=True, if they are unique");
  const Tensor turn = reshape(n.model.arange(rounds), points);
  for (int64_t round = 0; round < rounds; ++round)
    bases = scatterOnce(combiner, bases, updates, where(equal(turn, round), indices, -1), dims);
  return bases;
}

void addScatterOperators(OperatorTable &table) {
  table.add("dynamic_update_slice", dynamicUpdateSlice, Halves::Linear);
  table.add("scatter", scatter, Halves::Together);
}

} // namespace kerf::hlo
