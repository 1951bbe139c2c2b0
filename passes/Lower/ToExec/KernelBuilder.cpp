// A kernel is built by asking for each output's element at the current point. An op answers by
// asking its operands for theirs, at indices that are linear in the loops, until a stored value
// answers with a load.

#include "KernelBuilder.h"

#include "ScalarBuilder.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

MemRefType bufferTypeOf(Value tensor) {
  return MemRefType::get(typeOf(tensor).getNumElements(), elementTypeOf(tensor));
}

namespace {

/// An index along one dimension: linear in the loops, plus a part that is known only at run time.
struct Coordinate {
  Strides linear;
  Value shift;
  int64_t multiple = 0; ///< Divides `shift`.

  bool operator==(const Coordinate &) const = default;
};
using Index = SmallVector<Coordinate, 4>;

class KernelBuilder {
public:
  KernelBuilder(const FusionGroup &group, const Fusion &fusion, const Views &views,
                const LayoutTable &layouts)
      : group(group), fusion(fusion), views(views), layouts(layouts), space(group.space),
        b(UnknownLoc::get(group.root->getContext()), group.root->getContext()) {
    if (space.empty())
      space.push_back(1);
  }

  BuiltKernel build() {
    built.kernel = exec::KernelOp::create(b, "kernel", space, group.row);
    body = &built.kernel->getRegion().emplaceBlock();
    b.setInsertionPointToStart(body);

    SmallVector<std::tuple<Value, Value, Strides>> results;
    for (const auto &[value, map] : llvm::reverse(group.outputs)) {
      Index index = llvm::map_to_vector<4>(map, [&](int loop) { return along(loop); });
      const View home = views.of(value);
      results.emplace_back(b.toStorage(element(value, index, {}), elementTypeOf(value)), home.base,
                           address(index, home.strides).linear);
    }
    for (const auto &[result, stored, at] : results)
      exec::StoreOp::create(b, result, outputFor(stored), at.steps, Value(), at.offset);
    for (auto [value, isOutside] : strayIndices)
      exec::StoreOp::create(b, value, body->addArgument(integerBuffer(), b.getLoc()),
                            along(-1).linear.steps, isOutside);
    return std::move(built);
  }

private:
  MemRefType integerBuffer() { return MemRefType::get(1, b.getI64Type()); }

  /// The index of loop number `loop`, or 0 for -1.
  Coordinate along(int loop) const {
    Coordinate coordinate{{SmallVector<int64_t>(space.size(), 0)}};
    if (loop >= 0)
      coordinate.linear.steps[loop] = 1;
    return coordinate;
  }

  void addTo(Coordinate &sum, const Coordinate &term, int64_t scale) {
    for (auto [step, other] : llvm::zip_equal(sum.linear.steps, term.linear.steps))
      step += other * scale;
    sum.linear.offset += term.linear.offset * scale;
    if (!term.shift || scale == 0)
      return;
    Value shift = b.apply(Mul, term.shift, scale);
    sum.shift = sum.shift ? b.apply(Add, {sum.shift, shift}) : shift;
    sum.multiple = std::gcd(sum.multiple, term.multiple * scale);
  }

  Coordinate address(const Index &index, const Strides &strides) {
    Coordinate sum = along(-1);
    sum.linear.offset = strides.offset;
    for (auto [coordinate, step] : llvm::zip_equal(index, strides.steps))
      addTo(sum, coordinate, step);
    return sum;
  }

  Value valueOf(const Coordinate &coordinate) {
    Value sum = coordinate.shift;
    for (auto [loop, step] : llvm::enumerate(coordinate.linear.steps)) {
      if (step == 0)
        continue;
      Value term = b.apply(Mul, exec::IndexOp::create(b, b.getI64Type(), int64_t(loop)), step);
      sum = sum ? b.apply(Add, {sum, term}) : term;
    }
    return sum ? b.apply(Add, sum, coordinate.linear.offset) : b.index(coordinate.linear.offset);
  }

  Value isWithin(const Coordinate &coordinate, int64_t low, int64_t high) {
    const auto &[steps, offset] = coordinate.linear;
    auto moves = [](int64_t step) { return step != 0; };
    if (coordinate.shift || llvm::count_if(steps, moves) != 1) {
      Value value = valueOf(coordinate);
      return b.both(b.apply(Ge, value, low), b.apply(Lt, value, high));
    }
    int64_t loop = llvm::find_if(steps, moves) - steps.begin();
    auto firstAt = [&](int64_t bound) {
      return std::clamp<int64_t>(llvm::divideCeilSigned(bound - offset, steps[loop]), 0,
                                 space[loop]);
    };
    return exec::WithinOp::create(b, b.getI1Type(), loop, firstAt(low), firstAt(high));
  }

  Value argumentFor(Value stored) {
    const Value *found = llvm::find(built.inputs, stored);
    if (found != built.inputs.end())
      return body->getArgument(found - built.inputs.begin());
    built.inputs.push_back(stored);
    return body->addArgument(stored ? bufferTypeOf(stored) : integerBuffer(), b.getLoc());
  }

  /// The outputs follow all the inputs.
  Value outputFor(Value stored) {
    const size_t index = llvm::find(built.outputs, stored) - built.outputs.begin();
    if (index == built.outputs.size()) {
      built.outputs.push_back(stored);
      body->addArgument(bufferTypeOf(stored), b.getLoc());
    }
    return body->getArgument(built.inputs.size() + index);
  }

  Value load(Value stored, const Coordinate &at, Value condition) {
    Value buffer = argumentFor(stored);
    return b.fromStorage(exec::LoadOp::create(
        b, cast<MemRefType>(buffer.getType()).getElementType(), buffer, at.linear.steps,
        at.linear.offset, at.shift, std::max<int64_t>(at.multiple, 1), condition));
  }

  /// This rank's piece of `size` indices: the first of them, and how many are not padding.
  std::pair<Coordinate, Value> pieceOf(int64_t size, dist::AxesAttr axes) {
    rank = rank ? rank : load(Value(), along(-1), {});
    Coordinate first = along(-1);
    Value count = b.index(size);
    for (Axis axis : layouts.fromAttr(axes)) {
      size = pieceSize(size, axis);
      Value member = b.apply(Rem, b.apply(Div, rank, layouts.mesh().rankStride(axis)), axis.size);
      addTo(first, {along(-1).linear, member, 1}, size);
      count = b.apply(Min, b.apply(Sub, {count, b.apply(Mul, member, size)}), size);
    }
    return {first, count};
  }

  /// The element of `value` at `index`. Where `condition` is false, the index may be outside the
  /// tensor, and the result is not used.
  Value element(Value value, Index index, Value condition) {
    for (auto [coordinate, size] : llvm::zip_equal(index, shapeOf(value)))
      if (size == 1)
        coordinate = along(-1);
    for (const Known &entry : known[value])
      if (entry.index == index && (!entry.condition || entry.condition == condition))
        return entry.result;

    Operation *op = value.getDefiningOp();
    bool isOutput = llvm::is_contained(llvm::make_first_range(group.outputs), value);
    Value result;
    if (isOutput) {
      // Rounded as it is stored, so that this kernel and later ones see the same number.
      result = b.cast(compute(op, index, condition), elementTypeOf(value));
    } else if (fusion.isStored(value) || regroups(op)) {
      View view = views.of(value);
      result = load(view.base, address(index, view.strides), condition);
    } else {
      result = compute(op, index, condition);
    }
    known[value].push_back({index, condition, result});
    return result;
  }

  Value compute(Operation *op, const Index &index, Value condition) {
    return TypeSwitch<Operation *, Value>(op)
        .Case<SplatOp, IotaOp, ElementwiseOp, ReduceOp, ScanOp, SliceOp, ConcatOp, GatherOp,
              CheckIndexOp, dist::SliceOp, dist::MaskOp, dist::OffsetOp, dist::AccumulateOp>(
            [&](auto typed) { return compute(typed, index, condition); })
        .Default([&](Operation *view) {
          return element(view->getOperand(0), operandIndex(view, 0, index), condition);
        });
  }

  /// By the op's rule. A dimension that the result lacks gets 0.
  Index operandIndex(Operation *op, unsigned operand, const Index &index) {
    ShardingRule rule = *getShardingRule(op);
    return llvm::map_to_vector<4>(rule.tensors[operand], [&](unsigned factor) {
      std::optional<unsigned> dim = rule.dimOf(rule.numOperands, factor);
      return dim ? index[*dim] : along(-1);
    });
  }

  Value compute(SplatOp op, const Index &, Value) {
    Type type = b.computeType(elementTypeOf(op));
    auto integer = dyn_cast<IntegerAttr>(op.getValue());
    return integer ? b.integer(integer.getInt(), type) : b.number(op.getNumber(), type);
  }

  Value compute(IotaOp op, const Index &index, Value) { return valueOf(index[op.getDim()]); }

  Value compute(ElementwiseOp op, const Index &index, Value condition) {
    // A 16-bit value is carried in f32. Where that could flip the result, it is rounded first, so
    // that `x == max(x)` holds whichever of the two is stored.
    bool jumps = llvm::is_contained({Floor, Ceil, Round, Cast, Rem, Eq, Ne, Lt, Le, Gt, Ge},
                                    op.getFunction());
    auto inputs = llvm::map_to_vector(op.getInputs(), [&](Value input) {
      Value value = element(input, index, condition);
      return jumps ? b.cast(value, elementTypeOf(input)) : value;
    });
    return op.getFunction() == Cast ? b.cast(inputs[0], elementTypeOf(op))
                                    : b.apply(op.getFunction(), inputs);
  }

  /// Integers are reduced and scanned in 64 bits.
  Value alongRow(Value input, function_ref<Value(Value)> create) {
    Type type = input.getType();
    return b.cast(create(isa<FloatType>(type) ? input : b.cast(input, b.getI64Type())), type);
  }

  Value compute(ReduceOp op, const Index &index, Value condition) {
    Index inner = operandIndex(op, 0, index);
    int firstLoop = space.size() - group.row, loop = firstLoop;
    for (int64_t dim : op.getDims())
      if (shapeOf(op.getInput())[dim] > 1)
        inner[dim] = along(loop++);
    Value input = element(op.getInput(), inner, condition);
    if (loop == firstLoop)
      return input;
    return alongRow(input, [&](Value wide) -> Value {
      return exec::ReduceOp::create(b, wide.getType(), op.getReduction(), wide);
    });
  }

  Value compute(ScanOp op, const Index &index, Value condition) {
    Value input = element(op.getInput(), index, condition);
    if (!group.scans)
      return input;
    return alongRow(
        input, [&](Value wide) -> Value { return exec::ScanOp::create(b, wide.getType(), wide); });
  }

  Value compute(SliceOp op, Index index, Value condition) {
    Coordinate moved = along(-1);
    moved.linear.offset = op.getStart();
    addTo(moved, index[op.getDim()], op.getStep());
    index[op.getDim()] = moved;
    return element(op.getInput(), index, condition);
  }

  Value compute(ConcatOp op, Index index, Value condition) {
    Coordinate &coordinate = index[op.getDim()];
    Value result;
    for (Value input : op.getInputs()) {
      int64_t size = shapeOf(input)[op.getDim()];
      Value isHere = isWithin(coordinate, 0, size);
      Value part = element(input, index, b.both(condition, isHere));
      result = result ? b.apply(Select, {isHere, part, result}) : part;
      coordinate.linear.offset -= size;
    }
    return result;
  }

  Value compute(GatherOp op, const Index &index, Value condition) {
    Subscripts spec = Subscripts::parse(op.getSpec());
    Index inTable = operandIndex(op, 0, index);
    Value isInside;
    unsigned operand = 0;
    for (auto [letter, coordinate, size] :
         llvm::zip_equal(spec.tensors[0], inTable, shapeOf(op.getTable()))) {
      if (spec.inResult(letter))
        continue;
      ++operand;
      Value position = element(op.getOperand(operand), operandIndex(op, operand, index), condition);
      coordinate = {along(-1).linear, position, 1};
      isInside = b.both(isInside, isWithin(coordinate, 0, size));
    }
    Value guard = b.both(condition, isInside), found = element(op.getTable(), inTable, guard);
    // A load that is skipped gives zero already.
    auto loaded = found.getDefiningOp<exec::LoadOp>();
    if (auto widened = found.getDefiningOp<arith::ExtFOp>())
      loaded = widened.getIn().getDefiningOp<exec::LoadOp>();
    if (!isInside || (loaded && loaded.getCondition() == guard))
      return found;
    return b.apply(Select, {isInside, found, b.integer(0, found.getType())});
  }

  Value compute(CheckIndexOp op, const Index &index, Value condition) {
    Value value = element(op.getInput(), index, condition);
    Value isOutside =
        b.apply(Or, {b.apply(Lt, value, op.getLow()), b.apply(Ge, value, op.getHigh())});
    strayIndices.emplace_back(value, b.both(condition, isOutside));
    built.checks.push_back(op);
    return value;
  }

  Value compute(dist::SliceOp op, Index index, Value condition) {
    int64_t size = shapeOf(op.getInput())[op.getDim()];
    Coordinate &coordinate = index[op.getDim()];
    addTo(coordinate, pieceOf(size, op.getAxes()).first, 1);
    if (!dividesEvenly(size, layouts.fromAttr(op.getAxes())))
      condition = b.both(condition, b.apply(Lt, valueOf(coordinate), size));
    return element(op.getInput(), index, condition);
  }

  Value compute(dist::MaskOp op, const Index &index, Value condition) {
    Value input = element(op.getInput(), index, condition);
    Value isReal =
        b.apply(Lt, {valueOf(index[op.getDim()]), pieceOf(op.getSize(), op.getAxes()).second});
    return b.apply(Select, {isReal, input, b.identityOf(op.getReduction(), input.getType())});
  }

  Value compute(dist::AccumulateOp op, const Index &index, Value condition) {
    Value soFar = load(op, address(index, Strides::rowMajor(shapeOf(op))), condition);
    return b.apply(op.getReduction() == Reduction::Max ? Max : Add,
                   {soFar, element(op.getInput(), index, condition)});
  }

  Value compute(dist::OffsetOp op, const Index &, Value) {
    return valueOf(pieceOf(op.getSize(), op.getAxes()).first);
  }

  struct Known {
    Index index;
    Value condition, result;
  };

  const FusionGroup &group;
  const Fusion &fusion;
  const Views &views;
  const LayoutTable &layouts;
  SmallVector<int64_t> space;
  ScalarBuilder b;
  BuiltKernel built;
  Block *body = nullptr;
  Value rank;
  DenseMap<Value, SmallVector<Known, 0>> known;
  SmallVector<std::pair<Value, Value>> strayIndices;
};

} // namespace

OwningOpRef<exec::KernelOp> buildFill(MemRefType type, bool hasSource, int64_t number,
                                      Reduction reduction) {
  ScalarBuilder b(UnknownLoc::get(type.getContext()), type.getContext());
  auto kernel = exec::KernelOp::create(b, "kernel", type.getShape(), 0);
  Block &body = kernel.getRegion().emplaceBlock();
  b.setInsertionPointToStart(&body);
  Type element = type.getElementType();
  ArrayRef<int64_t> contiguous = b.getDenseI64ArrayAttr({1});
  Value value = b.toStorage(b.identityOf(reduction, b.computeType(element)), element);
  if (hasSource)
    value = b.apply(Add,
                    exec::LoadOp::create(b, element, body.addArgument(type, b.getLoc()), contiguous,
                                         0, Value(), 1, Value()),
                    number);
  exec::StoreOp::create(b, value, body.addArgument(type, b.getLoc()), contiguous, Value());
  return kernel;
}

BuiltKernel buildKernel(const FusionGroup &group, const Fusion &fusion, const Views &views,
                        const LayoutTable &layouts) {
  return KernelBuilder(group, fusion, views, layouts).build();
}

} // namespace kerf
