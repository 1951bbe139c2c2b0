// A linalg op as kerf ops, from its indexing maps and its body alone.
//
//   out[m, n] += a[m, k] * b[k, n]   =>   add(%out, einsum "ac,cb->ab" %a, %b)
//
// A loop that a result lacks is reduced, whatever its iterator type. A reduction of no known form
// is unrolled in the order of its loops.

#include "LoopSpace.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace kerf {

using enum Function;

/// Each step of an unrolled reduction is several ops.
constexpr int64_t maxUnrolledSteps = 1024;

/// The letters of `all` that are in `some`, or else those that are not.
static std::string filter(std::string all, StringRef some, bool keep) {
  llvm::erase_if(all, [&](char letter) { return some.contains(letter) != keep; });
  return all;
}

namespace {

class LinalgRaiser {
public:
  LinalgRaiser(TensorBuilder &b, linalg::LinalgOp op, const IRMapping &tensors, bool mayUnroll)
      : b(b), op(op), body(*op.getBlock()), tensors(tensors), mayUnroll(mayUnroll),
        space(b, op.getStaticLoopRanges(), tensors) {}

  Result<SmallVector<Value>> run() {
    KERF_TRY(bindOperands());
    KERF_TRY(space.evaluate(body));
    SmallVector<Value> results(outputs.size());
    for (auto [result, output, old] : llvm::zip_equal(results, outputs, op->getResults())) {
      if (old.use_empty())
        continue;
      KERF_LET(field, compute(output));
      const std::string &letters = output.initial.letters;
      result = b.reshape(space.guard(space.spread(field, letters), letters), shapeOf(old));
    }
    return results;
  }

private:
  struct Output {
    Field initial;
    std::string reduced;
    Value current, next; ///< In the body.
    Field unrolled;
  };

  Status bindOperands() {
    for (OpOperand &operand : op->getOpOperands()) {
      AffineMap map = op.getMatchingIndexingMap(&operand);
      Value tensor = tensors.lookupOrDefault(operand.get());
      Field field = op.isDpsInit(&operand) ? Field() : readWindows(op, operand, tensor);
      if (!field)
        field = space.read(tensor, map);
      unsigned number = operand.getOperandNumber();
      Value scalar = number < body.getNumArguments() ? body.getArgument(number) : Value();
      if (op.isDpsInit(&operand)) {
        if (!llvm::all_of(map.getResults(), llvm::IsaPred<AffineDimExpr, AffineConstantExpr>) ||
            typeOf(field.tensor).getNumElements() != typeOf(tensor).getNumElements())
          return cannotRaise(op, "a result is not indexed by distinct loops");
        outputs.push_back({field, filter(space.letters(), field.letters, false), scalar,
                           body.getTerminator()->getOperand(outputs.size())});
        if (!outputs.back().reduced.empty())
          continue;
      }
      if (scalar)
        space.bind(scalar, field);
    }
    for (linalg::IndexOp index : body.getOps<linalg::IndexOp>())
      space.bind(index, space.index(index.getDim()));
    return {};
  }

  /// Null for a value that depends on a running reduction.
  Field known(Value scalar) const { return space.lookup(scalar, body); }

  Result<Field> compute(const Output &output) {
    if (Field field = known(output.next); field) {
      // Each step overwrites the one before it.
      for (auto [letter, size] : llvm::zip_equal(output.reduced, space.shape(output.reduced)))
        field = space.at(field, letter, size - 1);
      return field;
    }
    Operation *combiner = output.next.getDefiningOp();
    if (Value term = termOf(output); term && !output.reduced.empty()) {
      Field total = reduce(combiner, term, output);
      if (!total && mayUnroll && isAssociative(combiner)) {
        KERF_LET(halved, reduceByHalves(combiner, known(term), output));
        total = halved;
      }
      if (total && startsAtIdentity(combiner, output))
        return total;
      if (total)
        return space.apply(combiner, {output.initial, total});
    }
    if (Field field = pickAtExtreme(output))
      return field;
    if (!output.unrolled)
      KERF_TRY(unroll(output.reduced));
    return output.unrolled;
  }

  /// The `x` of `next = current (op) x`, or of `x (op) current`.
  Value termOf(const Output &output) const {
    Operation *combiner = output.next.getDefiningOp();
    for (unsigned side : {0, 1})
      if (combiner && combiner->getNumOperands() == 2 &&
          combiner->getOperand(side) == output.current && known(combiner->getOperand(1 - side)))
        return combiner->getOperand(1 - side);
    return {};
  }

  static bool isAssociative(Operation *op) {
    return isa<arith::AddIOp, arith::MulFOp, arith::MulIOp, arith::AndIOp, arith::OrIOp,
               arith::XOrIOp, arith::MaxUIOp, arith::MinUIOp>(op);
  }

  static bool startsAtIdentity(Operation *combiner, const Output &output) {
    const std::optional<double> initial = splatValue(output.initial.tensor);
    if (isa<arith::AndIOp, arith::OrIOp>(combiner) && output.next.getType().isInteger(1))
      return initial && (*initial != 0) == isa<arith::AndIOp>(combiner);
    if (isa<arith::MinimumFOp, arith::MinNumFOp>(combiner))
      return initial == INFINITY;
    return isa<arith::AddFOp, arith::AddIOp>(combiner)
               ? initial == 0
               : isa<arith::MaximumFOp, arith::MaxNumFOp>(combiner) && initial == -INFINITY;
  }

  Field reduce(Reduction reduction, const Field &field, StringRef reduced) {
    std::string all = field.letters + filter(reduced.str(), field.letters, false);
    auto dims = llvm::filter_to_vector(llvm::seq<int64_t>(all.size()),
                                       [&](int64_t dim) { return reduced.contains(all[dim]); });
    return {b.reduce(reduction, space.spread(field, all), dims), filter(all, reduced, false)};
  }

  /// Reverses the order of numbers.
  Field flip(const Field &field) {
    return space.apply(isa<FloatType>(elementTypeOf(field.tensor)) ? Neg : Not, field);
  }

  Field splat(double number, const Field &like) {
    return {b.splat(number, {}, elementTypeOf(like.tensor)), ""};
  }

  Field sum(Value term, StringRef reduced) {
    Operation *product = term.getDefiningOp();
    if (!isa_and_nonnull<arith::MulFOp, arith::MulIOp>(product) || product->getBlock() != &body)
      return reduce(Reduction::Sum, known(term), reduced);
    if (Field convolved = raiseConvolution(op, product, tensors))
      return convolved;
    Field x = known(product->getOperand(0)), y = known(product->getOperand(1));
    std::string shared = filter(filter(reduced.str(), x.letters, true), y.letters, true);
    if (shared.empty() || std::ranges::is_permutation(x.letters, y.letters))
      return reduce(Reduction::Sum, known(term), reduced);
    std::string kept = filter(filter(space.letters(), x.letters + y.letters, true), shared, false);
    Value terms = b.einsum(x.letters + "," + y.letters + "->" + kept, x.tensor, y.tensor);
    return reduce(Reduction::Sum, {terms, kept}, filter(reduced.str(), shared, false));
  }

  /// Null unless `combiner` can be put as a sum or a maximum.
  Field reduce(Operation *combiner, Value term, const Output &output) {
    Field field = known(term);
    auto largest = [&](const Field &of) { return reduce(Reduction::Max, of, output.reduced); };
    if (term.getType().isInteger(1))
      return isa<arith::OrIOp>(combiner)    ? largest(field)
             : isa<arith::AndIOp>(combiner) ? flip(largest(flip(field)))
                                            : Field();
    if (isa<arith::AddFOp, arith::AddIOp>(combiner))
      return sum(term, output.reduced);
    bool isLeast = isa<arith::MinimumFOp, arith::MinNumFOp, arith::MinSIOp>(combiner);
    if (!isLeast && !isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MaxSIOp>(combiner))
      return {};
    if (isLeast)
      field = flip(field);
    if (isa<arith::MaxNumFOp, arith::MinNumFOp>(combiner)) {
      Field isNumber = space.apply(Eq, {field, field});
      field = largest(space.apply(Select, {isNumber, field, splat(-INFINITY, field)}));
      if (std::isnan(splatValue(output.initial.tensor).value_or(NAN)))
        field = space.apply(Select, {largest(isNumber), field, splat(NAN, field)});
    } else {
      field = largest(field);
    }
    return isLeast ? flip(field) : field;
  }

  Result<Field> reduceByHalves(Operation *combiner, Field field, const Output &output) {
    std::string all = field.letters + filter(output.reduced, field.letters, false);
    field = {space.spread(field, all), all};
    for (char letter : output.reduced) {
      size_t dim = field.letters.find(letter);
      for (int64_t size; (size = shapeOf(field.tensor)[dim]) > 1;) {
        auto part = [&](int64_t first, int64_t count) {
          return b.slice(field.tensor, dim, first, count);
        };
        KERF_LET(pairs,
                 raiseArithmetic(b, combiner, {part(0, size / 2), part(size / 2, size / 2)}));
        field.tensor = size % 2 ? b.concat({pairs, part(size - 1, 1)}, dim) : pairs;
      }
      field = space.at(field, letter, 0);
    }
    return field;
  }

  /// An argmax: `next = key > best ? value : current`, where `best` is the largest key so far.
  Field pickAtExtreme(const Output &output) {
    auto select = output.next.getDefiningOp<arith::SelectOp>();
    if (!select || select.getFalseValue() != output.current || !known(select.getTrueValue()) ||
        output.reduced.size() != 1)
      return {};
    Operation *test = select.getCondition().getDefiningOp();
    StringRef predicate;
    if (auto floats = dyn_cast_or_null<arith::CmpFOp>(test))
      predicate = stringifyEnum(floats.getPredicate());
    else if (auto integers = dyn_cast_or_null<arith::CmpIOp>(test))
      predicate = stringifyEnum(integers.getPredicate());
    if (!llvm::is_contained({"ogt", "olt", "sgt", "slt"}, predicate))
      return {};
    unsigned side = known(test->getOperand(0)) ? 0 : 1;
    Value term = test->getOperand(side);
    bool isLeast = predicate.ends_with("lt") == (side == 0);
    const Output *best = llvm::find_if(
        outputs, [&](const Output &other) { return other.current == test->getOperand(1 - side); });
    if (!known(term) || term.getType().isInteger(1) || best == outputs.end() ||
        best->reduced != output.reduced)
      return {};
    Operation *keeps = best->next.getDefiningOp();
    bool selects = isa_and_nonnull<arith::SelectOp>(keeps) &&
                   llvm::equal(keeps->getOperands(),
                               ArrayRef<Value>{select.getCondition(), term, best->current});
    if (!selects &&
        (termOf(*best) != term || !(isLeast ? isa<arith::MinimumFOp, arith::MinSIOp>(keeps)
                                            : isa<arith::MaximumFOp, arith::MaxSIOp>(keeps))))
      return {};

    const std::string &kept = output.initial.letters, all = kept + output.reduced;
    Field key{space.spread(isLeast ? flip(known(term)) : known(term), all), all};
    if (isa<FloatType>(term.getType())) {
      // A select passes over a NaN. A maximum keeps it, and then nothing is larger.
      Field isLost = space.apply(Ne, {key, key});
      if (!selects) {
        Value count = b.cast(isLost.tensor, b.builder.getI64Type());
        count = ScanOp::create(b.builder, b.location, count.getType(), count, int64_t(kept.size()));
        isLost.tensor = b.apply(Gt, count, 0);
      }
      key = space.apply(Select, {isLost, splat(-INFINITY, key), key});
    }
    Field largest = reduce(Reduction::Max, key, output.reduced);
    Field index = flip(space.index(output.reduced[0] - LoopSpace::letterOf(0)));
    index = space.apply(Select, {space.apply(Eq, {key, largest}), index, splat(-INFINITY, index)});
    Value first = space.spread(flip(reduce(Reduction::Max, index, output.reduced)), kept);
    Value picked = b.gather(all + "," + kept + "->" + kept,
                            space.spread(known(select.getTrueValue()), all), first);
    Field improves = space.apply(Gt, {largest, isLeast ? flip(best->initial) : best->initial});
    return space.apply(Select, {improves, {picked, kept}, output.initial});
  }

  Status unroll(const std::string &reduced) {
    if (llvm::any_of(outputs, [&](const Output &other) { return other.reduced != reduced; }))
      return cannotRaise(op, "a result depends on a reduction over other loops than its own");
    SmallVector<int64_t> sizes = space.shape(reduced);
    int64_t steps = llvm::product_of(sizes);
    if (!mayUnroll || steps > maxUnrolledSteps)
      return cannotRaise(op, "its reduction has no known form, and more than " +
                                 std::to_string(maxUnrolledSteps) + " steps to unroll");
    // Only what the steps read is sliced.
    SmallVector<Value> read;
    for (Operation &inner : body)
      if (inner.getNumResults() == 0 || !known(inner.getResult(0)))
        for (Value operand : inner.getOperands())
          if (space.fields.contains(operand) && !llvm::is_contained(read, operand))
            read.push_back(operand);

    for (Output &output : outputs)
      output.unrolled = output.initial;
    for (int64_t step : llvm::seq(steps)) {
      LoopSpace one = space;
      for (Value scalar : read) {
        int64_t rest = steps;
        for (auto [letter, size] : llvm::zip_equal(reduced, sizes))
          one.bind(scalar, one.at(one.fields[scalar], letter, step / (rest /= size) % size));
      }
      for (const Output &output : outputs)
        one.bind(output.current, output.unrolled);
      KERF_TRY(one.evaluate(body));
      for (Output &output : outputs)
        output.unrolled = one.lookup(output.next, body);
    }
    return {};
  }

  TensorBuilder &b;
  linalg::LinalgOp op;
  Block &body;
  const IRMapping &tensors;
  bool mayUnroll;
  LoopSpace space;
  SmallVector<Output, 2> outputs;
};

} // namespace

Result<SmallVector<Value>> raiseLinalgOp(TensorBuilder &b, Operation *op, const IRMapping &tensors,
                                         bool mayUnroll) {
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op)) {
    Value input = tensors.lookupOrDefault(softmax.getInput());
    if (!isa<FloatType>(elementTypeOf(input)) || op->getNumResults() != 1 ||
        op->getResult(0).getType() != input.getType())
      return cannotRaise(op, "it does not take and give floats of one type");
    return SmallVector<Value>{SoftmaxOp::create(b.builder, b.location, input.getType(), input,
                                                ArrayRef<int64_t>(softmax.getDimension()))};
  }
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return cannotRaise(op);
  auto isTooLarge = [](AffineMap map) {
    return std::max(map.getNumDims(), map.getNumResults()) > LoopSpace::maxLoops;
  };
  if (llvm::any_of(structured.getIndexingMapsArray(), isTooLarge))
    return cannotRaise(op, "it has too many loops");
  return LinalgRaiser(b, structured, tensors, mayUnroll).run();
}

} // namespace kerf
