#include "InPlace.h"

#include "Views.h"

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/Model.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

namespace kerf {

Value beforeReshapes(Value value, bool onlyUse) {
  while (!onlyUse || value.hasOneUse()) {
    auto reshape = value.getDefiningOp<ReshapeOp>();
    if (!reshape)
      return value;
    value = reshape.getInput();
  }
  return {};
}

/// The matmul that could write `term` itself, though that is reshaped or widened.
static EinsumOp matmulBehind(Value term) {
  term = beforeReshapes(term, /*onlyUse=*/true);
  if (term && definedBy(term, Function::Cast) && elementTypeOf(term).isF32()) {
    term = beforeReshapes(term.getDefiningOp()->getOperand(0), /*onlyUse=*/true);
    if (term && !isHalf(elementTypeOf(term)))
      return {};
  }
  return term ? term.getDefiningOp<EinsumOp>() : EinsumOp();
}

EinsumOp matmulSummedBy(dist::AccumulateOp sum) {
  return sum.getReduction() == Reduction::Sum ? matmulBehind(sum.getInput()) : EinsumOp();
}

bool canAdjoin(ValueRange parts, int64_t dim) {
  if (parts[0].getParentRegion()->getParentOfType<ModuleOp>()->hasAttr(attr::parametersApart))
    return false;
  DenseSet<Value> seen;
  return llvm::all_of(parts, [&](Value part) {
    Value whole = beforeReshapes(part);
    return isa<BlockArgument>(whole) && NamedTensor::of(whole)->isParameter() &&
           llvm::product_of(shapeOf(part).take_front(dim)) == 1 &&
           bytesOf(part) % exec::bufferAlignment == 0 && seen.insert(whole).second;
  });
}

static bool writesViews(Operation *op) {
  auto call = dyn_cast<LibraryCallOpInterface>(op);
  return call && call.writesViews();
}

bool takesAnyStrides(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || isView(op) || isa<dist::AccumulateOp>(op) || matchPattern(op, m_Constant()))
    return false;
  return writesViews(op) || isa<ReduceOp>(op) || !(isLibraryCall(op) || isInPlace(op));
}

/// The sum of `gradient` over just the batch dimensions that `primal` is broadcast along.
static ReduceOp sumOverCopies(Value gradient, Value primal) {
  auto sum = gradient.hasOneUse() ? dyn_cast<ReduceOp>(*gradient.user_begin()) : ReduceOp();
  auto copies = primal.getDefiningOp<BroadcastOp>();
  if (!sum || !copies || sum.getReduction() != Reduction::Sum ||
      !llvm::is_contained(copies.getDims(), rankOf(primal) - 1) ||
      shapeOf(copies.getInput()).back() != shapeOf(primal).back())
    return {};
  auto isShared = [&](int64_t dim) {
    return dim < rankOf(primal) - 2 && !llvm::is_contained(copies.getDims(), dim);
  };
  return llvm::all_of(sum.getDims(), isShared) ? sum : ReduceOp();
}

/// A copy of a cast would be a second pass over memory, or would keep the cast alive.
static Value copyOrCastAgain(OpBuilder &builder, Value value) {
  Value cast = beforeReshapes(value);
  Value input = definedBy(cast, Function::Cast) ? cast.getDefiningOp()->getOperand(0) : Value();
  if (!input || !(isa<BlockArgument>(input) || beforeReshapes(value, /*onlyUse=*/true)))
    return createCopy(builder, value);
  return ElementwiseOp::create(
      builder, cast.getLoc(), value.getType(), Function::Cast,
      TensorBuilder(builder, cast.getLoc()).reshape(input, shapeOf(value)));
}

/// For a reshape or a transpose: the function of its operand that equals `result`.
static std::optional<Strides> stridesBefore(Operation *view, const Strides &result) {
  if (auto transpose = dyn_cast<TransposeOp>(view))
    return Strides{applyPermutation(result.steps, invertPermutationVector(transpose.getOrder())),
                   result.offset};
  return reshapeStrides(result, shapeOf(view->getResult(0)), shapeOf(view->getOperand(0)));
}

namespace {

class Placer {
public:
  explicit Placer(func::FuncOp model) {
    unsigned section = 0;
    for (Operation &op : model.front()) {
      section += isa<dist::SectionOp>(op);
      places.try_emplace(&op, Place{section, places.size()});
      if (isInPlace(&op))
        marked.push_back(&op);
      if (auto gradient = dyn_cast<AttentionGradOp>(op))
        gradients.push_back(gradient);
    }
  }

  Homes run() {
    for (Operation *op : marked)
      if (!isa<ConcatOp>(op))
        op->removeDiscardableAttr(attr::inPlace);
    for (Operation *op : marked)
      TypeSwitch<Operation *>(op).Case<ElementwiseOp, dist::AccumulateOp>(
          [&](auto sum) { placeMatmul(sum); });
    SmallVector<ReduceOp> sums;
    for (AttentionGradOp gradient : gradients)
      llvm::append_range(sums, markSums(gradient));
    for (Operation *op : marked)
      if (auto concat = dyn_cast<ConcatOp>(op); concat && !adjoin(concat))
        placeParts(concat);
    for (ReduceOp sum : sums)
      placeTerms(sum);
    return std::move(homes);
  }

private:
  struct Place {
    unsigned section, position;
  };

  struct RunningSum {
    EinsumOp last;
    SmallVector<Value> values;
  };

  bool areInOneSection(Operation *a, Operation *b) const {
    return places.lookup(a).section == places.lookup(b).section;
  }

  void putInto(Operation *op, Value operand) {
    homes.ofParts[operand] = {op->getResult(0), Strides::rowMajor(shapeOf(operand))};
  }

  void placeMatmul(ElementwiseOp sum) {
    auto matmul = sum->getOperand(0).getDefiningOp<EinsumOp>();
    if (sum.getFunction() != Function::Add)
      return;
    if (!matmul || !matmul->hasOneUse() || matmul->getNextNode() != sum ||
        matmul.getSpec() != matmulSpec)
      return extendRunningSum(sum);
    markInPlace(sum);
    putInto(sum, matmul);
  }

  /// `sum` adds a matmul to an earlier one, or to a sum of such. They then all share its buffer.
  void extendRunningSum(ElementwiseOp sum) {
    Value before = sum->getOperand(0), term = sum->getOperand(1);
    RunningSum running = runningSums.lookup(before);
    const EinsumOp last = running.last ? running.last : matmulBehind(before),
                   next = matmulBehind(term);
    if (!last || !next || !before.hasOneUse() || !areInOneSection(last, sum) ||
        places.lookup(next).position < places.lookup(last).position)
      return;
    for (Value part : {before, term}) {
      if (Value widened = beforeReshapes(part); !widened.getDefiningOp<EinsumOp>()) {
        markInPlace(widened.getDefiningOp());
        running.values.push_back(widened);
      }
      if (EinsumOp matmul = matmulBehind(part))
        running.values.push_back(matmul);
    }
    markInPlace(sum);
    for (Value value : running.values)
      putInto(sum, value);
    running.last = next;
    runningSums[sum] = std::move(running);
  }

  void placeMatmul(dist::AccumulateOp sum) {
    EinsumOp matmul = matmulSummedBy(sum);
    if (!matmul || !areInOneSection(matmul, sum))
      return;
    markInPlace(sum);
    putInto(sum, matmul);
    if (Value widened = beforeReshapes(sum.getInput()); widened != matmul) {
      markInPlace(widened.getDefiningOp());
      putInto(sum, widened);
    }
  }

  SmallVector<ReduceOp, 2> markSums(AttentionGradOp gradient) {
    ReduceOp keys = sumOverCopies(gradient.getKeyGrad(), gradient.getKey());
    ReduceOp values = sumOverCopies(gradient.getValueGrad(), gradient.getValue());
    if (!keys || !values || keys.getDims() != values.getDims() ||
        !areInOneSection(gradient, keys) || !areInOneSection(gradient, values))
      return {};
    markInPlace(keys);
    markInPlace(values);
    return {keys, values};
  }

  void placeTerms(ReduceOp sum) {
    View home = homes.ofParts.lookup_or(sum, View{sum, Strides::rowMajor(shapeOf(sum))});
    auto dims = llvm::to_vector(sum.getDims());
    llvm::sort(dims);
    for (int64_t dim : dims)
      home.strides.steps.insert(home.strides.steps.begin() + dim, 0);
    homes.ofParts[sum.getInput()] = home;
  }

  /// A parameter has one place, so it can have only one set of neighbours.
  bool adjoin(ConcatOp concat) {
    auto isProduct = [](Operation *reader) {
      return isa<EinsumOp>(reader) || (isInPlace(reader) && isa<ElementwiseOp>(reader));
    };
    if (!canAdjoin(concat.getInputs(), concat.getDim()) ||
        !llvm::all_of(readersOf(concat), isProduct))
      return false;
    auto wholes =
        llvm::map_to_vector(concat.getInputs(), [](Value v) { return beforeReshapes(v); });
    for (Value whole : wholes)
      if (neighbours.lookup_or(whole, wholes) != wholes)
        return false;
    for (Value whole : wholes)
      neighbours[whole] = wholes;
    homes.adjoined.push_back(concat);
    return true;
  }

  /// Follows `part` back through reshapes, and perhaps transposes, while strides can say where the
  /// elements go.
  static View traceBack(Value part, Strides strides, bool throughTransposes) {
    for (Operation *op = part.getDefiningOp();
         op && (isa<ReshapeOp>(op) || (throughTransposes && isa<TransposeOp>(op)));
         op = part.getDefiningOp()) {
      std::optional<Strides> before = stridesBefore(op, strides);
      if (!before)
        break;
      part = op->getOperand(0);
      strides = *before;
    }
    return {part, strides};
  }

  bool canWrite(const View &source, ConcatOp concat) const {
    Operation *op = source.base.getDefiningOp();
    if (!takesAnyStrides(source.base) || homes.ofParts.contains(source.base) ||
        !areInOneSection(op, concat))
      return false;
    const bool isByLibrary = isLibraryCall(op) || isInPlace(op);
    return !isByLibrary || shapeOf(source.base).back() == 1 || source.strides.steps.back() == 1;
  }

  /// Whether computing `part` may read `source`. No op may read the buffer that it writes.
  bool mayRead(Value part, Value source) const {
    constexpr size_t maxValues = 256;
    const unsigned first = places.lookup(source.getDefiningOp()).position;
    llvm::SmallSetVector<Value, 16> reached;
    reached.insert(part);
    for (size_t next = 0; next < reached.size(); ++next) {
      Operation *op = reached[next].getDefiningOp();
      if (reached[next] == source || next == maxValues)
        return true;
      if (op && places.lookup(op).position > first && (!isLibraryCall(op) || writesViews(op)))
        reached.insert_range(op->getOperands());
    }
    return false;
  }

  void placeParts(ConcatOp concat) {
    const SmallVector<Value> parts(concat.getInputs());
    const Strides whole = Strides::rowMajor(shapeOf(concat));
    int64_t start = 0;
    for (auto [index, part] : llvm::enumerate(parts)) {
      Strides slice{whole.steps, start * whole.steps[concat.getDim()]};
      start += shapeOf(part)[concat.getDim()];
      if (shapeOf(part)[concat.getDim()] == 1)
        slice.steps[concat.getDim()] = 0;

      View source = traceBack(part, slice, /*throughTransposes=*/true);
      auto reads = [&](const Value &other) {
        return &other != &part && mayRead(other, source.base);
      };
      if (!canWrite(source, concat) || llvm::any_of(parts, reads)) {
        source = traceBack(part, slice, /*throughTransposes=*/false);
        OpBuilder builder(concat);
        source.base = copyOrCastAgain(builder, source.base);
        places[source.base.getDefiningOp()] = places.lookup(concat);
        concat->setOperand(index,
                           ReshapeOp::create(builder, part.getLoc(), part.getType(), source.base));
      }
      homes.ofParts[source.base] = {concat, source.strides};
    }
  }

  DenseMap<Operation *, Place> places;
  SmallVector<Operation *> marked;
  SmallVector<AttentionGradOp> gradients;
  DenseMap<Value, SmallVector<Value>> neighbours;
  DenseMap<Value, RunningSum> runningSums;
  Homes homes;
};

} // namespace

Homes placeOperands(func::FuncOp model) {
  Homes homes = Placer(model).run();
  // The views of a part that was copied instead. One that regroups would get a copy of its own.
  eraseDeadOps(model);
  return homes;
}

} // namespace kerf
