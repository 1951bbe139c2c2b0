// The `tensor` dialect as reshapes, slices and concatenations. An offset that is known only at run
// time makes a gather.

#include "LoopSpace.h"

#include "kerf/Dialect/Subscripts.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace kerf {

using enum Function;

namespace {

/// Evenly spaced indices of one dimension. `first` and `step` are i64 tensors of rank 0.
struct Run {
  Value first, step;
  int64_t count;

  /// The start and the step, if they are constants that kerf.slice takes for a dimension of `size`.
  std::optional<std::pair<int64_t, int64_t>> asSlice(int64_t size) const {
    std::optional<double> start = splatValue(first), stride = count == 1 ? 1 : splatValue(step);
    if (!start || !stride || *start < 0 || *stride < 1 || *start + *stride * (count - 1) >= size)
      return std::nullopt;
    return std::pair<int64_t, int64_t>(*start, *stride);
  }
};

class TensorRaiser {
public:
  TensorRaiser(TensorBuilder &b, const IRMapping &tensors) : b(b), tensors(tensors) {}

  Result<Value> raise(Operation *op) {
    if (op->getNumResults() != 1)
      return cannotRaise(op);
    KERF_LET(element, raiseElementType(op->getResult(0).getType()));
    auto type = dyn_cast<RankedTensorType>(op->getResult(0).getType());
    ArrayRef<int64_t> shape = type ? type.getShape() : ArrayRef<int64_t>();
    auto operand = [&](unsigned index) { return get(op->getOperand(index)); };
    return TypeSwitch<Operation *, Result<Value>>(op)
        .Case([&](tensor::EmptyOp) { return b.splat(0, shape, element); })
        .Case<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::ReshapeOp>(
            [&](auto) { return b.reshape(operand(0), shape); })
        .Case([&](tensor::SplatOp) { return b.broadcast(operand(0), shape, {}); })
        .Case([&](tensor::ConcatOp concat) {
          return b.concat(getAll(concat.getInputs()), concat.getDim());
        })
        .Case([&](tensor::FromElementsOp) {
          auto parts = llvm::map_to_vector(getAll(op->getOperands()),
                                           [&](Value part) { return b.reshape(part, 1); });
          return b.reshape(b.concat(parts, 0), shape);
        })
        .Case([&](tensor::DimOp) -> Result<Value> {
          std::optional<double> dim = splatValue(operand(1));
          if (!dim || *dim < 0 || *dim >= rankOf(operand(0)))
            return cannotRaise(op, "it does not name a dimension by a constant");
          return number(shapeOf(operand(0))[int64_t(*dim)]);
        })
        .Case([&](tensor::ExtractOp extract) {
          return b.reshape(take(operand(0), runsAt(extract.getIndices())), {});
        })
        .Case([&](tensor::InsertOp insert) {
          return put(operand(1), operand(0), runsAt(insert.getIndices()));
        })
        .Case([&](tensor::ExtractSliceOp slice) -> Result<Value> {
          KERF_LET(runs, runsOf(slice));
          return b.reshape(take(operand(0), runs), shape);
        })
        .Case([&](tensor::InsertSliceOp slice) -> Result<Value> {
          KERF_LET(runs, runsOf(slice));
          return put(operand(1), operand(0), runs);
        })
        .Case([&](tensor::GenerateOp generator) { return generate(generator.getBody(), type); })
        .Case([&](tensor::PadOp pad) -> Result<Value> {
          SmallVector<Run> runs;
          for (auto [low, size] : llvm::zip_equal(pad.getMixedLowPad(), shapeOf(operand(0))))
            runs.push_back({get(low), number(1), size});
          KERF_LET(background, generate(pad.getRegion(), type));
          if (Value padded = surround(operand(0), background, runs))
            return padded;
          return put(background, operand(0), runs);
        })
        .Default([&](Operation *) { return cannotRaise(op); });
  }

private:
  Value number(int64_t value) { return b.integerSplat(value, {}, b.builder.getI64Type()); }

  Value get(OpFoldResult value) {
    if (auto scalar = dyn_cast<Value>(value))
      return tensors.lookupOrDefault(scalar);
    return number(*getConstantIntValue(value));
  }

  SmallVector<Value> getAll(ValueRange values) {
    return llvm::map_to_vector(values, [&](Value value) { return get(value); });
  }

  SmallVector<Run> runsAt(ValueRange indices) {
    return llvm::map_to_vector(getAll(indices), [&](Value at) { return Run{at, number(1), 1}; });
  }

  Result<SmallVector<Run>> runsOf(OffsetSizeAndStrideOpInterface slice) {
    SmallVector<Run> runs;
    for (auto [first, size, step] : llvm::zip_equal(slice.getMixedOffsets(), slice.getStaticSizes(),
                                                    slice.getMixedStrides())) {
      if (size < 1)
        return cannotRaise(slice, "its sizes are not positive constants");
      runs.push_back({get(first), get(step), size});
    }
    return runs;
  }

  Result<Value> generate(Region &region, RankedTensorType type) {
    if (type.getRank() > LoopSpace::maxLoops)
      return cannotRaise(region.getParentOp(), "it has too many dimensions");
    LoopSpace space(b, type.getShape(), tensors);
    Block &body = region.front();
    for (BlockArgument index : body.getArguments())
      space.bind(index, space.index(index.getArgNumber()));
    KERF_TRY(space.evaluate(body));
    const Field yielded = space.lookup(body.getTerminator()->getOperand(0), body);
    return space.guard(space.spread(yielded, space.letters()), space.letters());
  }

  /// `part` between splats, which is how a window finds its padding. Null unless `background` is
  /// one.
  Value surround(Value part, Value background, ArrayRef<Run> runs) {
    auto fill = background.getDefiningOp<SplatOp>();
    for (auto [dim, run] : llvm::enumerate(runs)) {
      const int64_t size = shapeOf(background)[dim];
      const auto place = run.asSlice(size);
      if (!fill || !place)
        return {};
      SmallVector<int64_t> shape(shapeOf(part));
      SmallVector<Value> parts;
      auto addFill = [&](int64_t count) {
        shape[dim] = count;
        if (count > 0)
          parts.push_back(
              SplatOp::create(b.builder, b.location, typeOf(part).clone(shape), fill.getValue()));
      };
      addFill(place->first);
      parts.push_back(part);
      addFill(size - place->first - run.count);
      part = b.concat(parts, dim);
    }
    return part;
  }

  Value gatherAlong(Value input, int64_t dim, Value indices) {
    Subscripts spec{{""}};
    for (int64_t count = 0; count <= rankOf(input); ++count)
      spec.tensors[0] += *spec.unusedLetter();
    std::string own(1, spec.tensors[0].back());
    spec.tensors[0].pop_back();
    spec.tensors.append({own, std::string(spec.tensors[0]).replace(dim, 1, own)});
    return b.gather(spec.str(), input, indices);
  }

  Value take(Value input, int64_t dim, const Run &run) {
    int64_t size = shapeOf(input)[dim];
    if (auto slice = run.asSlice(size))
      return b.slice(input, dim, slice->first, run.count, slice->second);
    return gatherAlong(input, dim, indicesOf(run, size));
  }

  Value take(Value input, ArrayRef<Run> runs) {
    for (auto [dim, run] : llvm::enumerate(runs))
      input = take(input, dim, run);
    return input;
  }

  Value indicesOf(const Run &run, int64_t size) {
    Value steps = b.apply(Mul, {b.iota(run.count, 0), b.broadcast(run.step, run.count, {})});
    return checkedIndex(b, b.apply(Add, {b.broadcast(run.first, run.count, {}), steps}), size);
  }

  /// `whole`, with `part` in the place of the indices `run` of dimension `dim`.
  Value put(Value whole, Value part, int64_t dim, const Run &run) {
    int64_t size = shapeOf(whole)[dim];
    if (auto slice = run.asSlice(size); slice && slice->second == 1) {
      SmallVector<Value> parts{part};
      if (slice->first > 0)
        parts.insert(parts.begin(), b.slice(whole, dim, 0, slice->first));
      if (int64_t end = slice->first + run.count; end < size)
        parts.push_back(b.slice(whole, dim, end, size - end));
      return b.concat(parts, dim);
    }
    // Each place works out which element of `part` could land on it, and looks whether that does.
    Value places = b.iota(size, 0);
    Value source = b.apply(Sub, {places, b.broadcast(run.first, size, {})});
    if (run.count > 1)
      source = b.apply(Div, {source, b.broadcast(run.step, size, {})});
    source = b.apply(Max, b.apply(Min, source, run.count - 1), 0);
    Value isHit = b.apply(Eq, {gatherAlong(indicesOf(run, size), 0, source), places});
    return b.apply(
        Select, {b.broadcast(isHit, shapeOf(whole), dim), gatherAlong(part, dim, source), whole});
  }

  Value put(Value whole, Value part, ArrayRef<Run> runs) {
    SmallVector<Value> slabs{whole};
    for (auto [dim, run] : llvm::enumerate(runs))
      slabs.push_back(take(slabs.back(), dim, run));
    part = b.reshape(part, shapeOf(slabs.back()));
    for (int64_t dim : llvm::reverse(llvm::seq<int64_t>(runs.size())))
      part = put(slabs[dim], part, dim, runs[dim]);
    return part;
  }

  TensorBuilder &b;
  const IRMapping &tensors;
};

} // namespace

Result<Value> raiseTensorOp(TensorBuilder &b, Operation *op, const IRMapping &tensors) {
  return TensorRaiser(b, tensors).raise(op);
}

} // namespace kerf
