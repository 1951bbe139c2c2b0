// The part of KernelEmitter that knows a fusion group: which values are loaded, and the kernel's
// arguments. Each op's own scalar code is its KernelOpInterface.

#include "KernelBuilder.h"

#include "kerf/Dialect/KernelEmitter.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kerf {

using enum Function;

MemRefType bufferTypeOf(Value tensor) {
  return MemRefType::get(typeOf(tensor).getNumElements(), elementTypeOf(tensor));
}

namespace {

class KernelBuilder final : public KernelEmitter {
public:
  KernelBuilder(const FusionGroup &group, const Fusion &fusion, const Views &views,
                const LayoutTable &layouts)
      : KernelEmitter(group.root->getContext(), layouts, group.space, group.row), group(group),
        fusion(fusion), views(views) {}

  FailureOr<BuiltKernel> build() {
    built.kernel = exec::KernelOp::create(b, "kernel", space, group.row);
    body = &built.kernel->getRegion().emplaceBlock();
    b.setInsertionPointToStart(body);

    SmallVector<std::tuple<Value, Value, Strides>> results;
    for (const auto &[value, map] : llvm::reverse(group.outputs)) {
      ElementIndex index = llvm::map_to_vector<4>(map, [&](int loop) { return along(loop); });
      const View home = views.of(value);
      results.emplace_back(b.toStorage(element(value, index, {}), elementTypeOf(value)), home.base,
                           address(index, home.strides).linear);
    }
    for (const auto &[result, stored, at] : results)
      exec::StoreOp::create(b, result, outputFor(stored), at.steps, Value(), at.offset);
    for (auto [value, isOutside] : strayIndices)
      exec::StoreOp::create(b, value, body->addArgument(integerBuffer(), b.getLoc()),
                            constant(0).linear.steps, isOutside);
    if (hasFailed)
      return failure();
    return std::move(built);
  }

private:
  MemRefType integerBuffer() { return MemRefType::get(1, b.getI64Type()); }

  Coordinate address(ArrayRef<Coordinate> index, const Strides &strides) {
    Coordinate sum = constant(strides.offset);
    for (auto [coordinate, step] : llvm::zip_equal(index, strides.steps))
      addTo(sum, coordinate, step);
    return sum;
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

  Value rank() override {
    return rankNumber = rankNumber ? rankNumber : load(Value(), constant(0), {});
  }

  Value previous(Value tensor, ArrayRef<Coordinate> index, Value condition) override {
    return load(tensor, address(index, Strides::rowMajor(shapeOf(tensor))), condition);
  }

  void checkRange(Operation *op, Value element, int64_t low, int64_t high,
                  Value condition) override {
    Value isOutside = b.apply(Or, {b.apply(Lt, element, low), b.apply(Ge, element, high)});
    strayIndices.emplace_back(element, b.both(condition, isOutside));
    built.checks.push_back({op, low, high});
  }

  Value element(Value value, ArrayRef<Coordinate> wanted, Value condition) override {
    if (std::ssize(wanted) != rankOf(value))
      return fault(value, "asks for an element with an index of the wrong rank");
    ElementIndex index(wanted);
    for (auto [coordinate, size] : llvm::zip_equal(index, shapeOf(value)))
      if (size == 1)
        coordinate = constant(0);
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

  Value compute(Operation *op, const ElementIndex &index, Value condition) {
    llvm::SaveAndRestore current(emitting, op);
    Value tensor = op->getResult(0),
          result = cast<KernelOpInterface>(op).emitElement(*this, index, condition);
    if (!result || result.getType() != b.computeType(elementTypeOf(tensor)))
      return fault(tensor, "gives no element of its result's compute type");
    return result;
  }

  /// Reports a plugin's mistake, and gives an element of `tensor` for its code to go on with.
  Value fault(Value tensor, StringRef what) {
    if (!std::exchange(hasFailed, true))
      emitting->emitOpError() << what << " in its 'emitElement'";
    return b.integer(0, b.computeType(elementTypeOf(tensor)));
  }

  struct Known {
    ElementIndex index;
    Value condition, result;
  };

  const FusionGroup &group;
  const Fusion &fusion;
  const Views &views;
  BuiltKernel built;
  Block *body = nullptr;
  Value rankNumber;
  Operation *emitting = nullptr;
  bool hasFailed = false;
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

FailureOr<BuiltKernel> buildKernel(const FusionGroup &group, const Fusion &fusion,
                                   const Views &views, const LayoutTable &layouts) {
  return KernelBuilder(group, fusion, views, layouts).build();
}

} // namespace kerf
