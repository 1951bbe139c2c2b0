// Afterwards, a dimension that a reshape cuts is cut in every tensor that shares it, so a layout
// can name heads, and the reshape has nothing left to do.
//
//   %q = einsum "bd,fd->bf" %x, %w : 8x32          %q = einsum "bd,fgd->bfg" %x, %w : 8x4x8
//   %h = reshape %q : 8x4x8                   =>   with %w : 4x8x64, a view of the 32x64 parameter
//
// A cut is the product of the factors to its right: 32 = 4 x 8 has the cut 8. The cuts of one
// dimension must divide one another; a reshape that would break that stays.

#include "DimClasses.h"
#include "ModelPass.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/TensorBuilder.h"

#include <set>

namespace kerf {
#define GEN_PASS_DEF_FACTORDIMSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

using Cuts = std::set<int64_t>;
using Shape = SmallVector<int64_t>;

bool divideOneAnother(const Cuts &cuts) {
  auto breaks = [](int64_t low, int64_t high) { return high % low != 0; };
  return std::adjacent_find(cuts.begin(), cuts.end(), breaks) == cuts.end();
}

/// Finds the factors of every dimension.
class Factorization {
public:
  explicit Factorization(func::FuncOp model)
      : classes(model, [](const Factor &factor) { return !factor.atomic && !factor.even; }),
        cuts(classes.size()), reshapesOf(classes.size()) {
    for (ReshapeOp reshape : model.getOps<ReshapeOp>()) {
      work.insert(reshape);
      for (Value side : {Value(reshape.getInput()), Value(reshape)})
        for (unsigned dim : llvm::seq(rankOf(side)))
          reshapesOf[classes.of(side, dim)].push_back(reshape);
    }
    while (!work.empty())
      for (ReshapeOp reshape : work.takeVector())
        shareCuts(reshape);
  }

  /// The factors of a dimension of `size`, major first. None if the size is 1.
  Shape factorsOf(Value value, unsigned dim, int64_t size) const {
    Shape factors;
    for (int64_t cut : llvm::reverse(cuts[classes.of(value, dim)]))
      factors.push_back(std::exchange(size, cut) / cut);
    if (size > 1)
      factors.push_back(size);
    return factors;
  }

private:
  /// Calls `visit(class, below, above)` for each dimension, which spans those cuts of the whole.
  void forEachDim(Value value, function_ref<void(unsigned, int64_t, int64_t)> visit) const {
    int64_t below = 1;
    for (unsigned dim : llvm::reverse(llvm::seq(rankOf(value)))) {
      visit(classes.of(value, dim), below, below * shapeOf(value)[dim]);
      below *= shapeOf(value)[dim];
    }
  }

  void shareCuts(ReshapeOp reshape) {
    Value sides[] = {reshape.getInput(), reshape};
    Cuts all{1};
    for (Value side : sides)
      forEachDim(side, [&](unsigned id, int64_t below, int64_t above) {
        all.insert(above);
        for (int64_t cut : cuts[id])
          all.insert(below * cut);
      });
    for (Value side : sides)
      forEachDim(side, [&](unsigned id, int64_t below, int64_t above) {
        Cuts inside(all.lower_bound(below), all.upper_bound(above));
        if (inside.size() <= 2 || !divideOneAnother(inside))
          return;
        Cuts joined = cuts[id];
        for (int64_t cut : inside)
          if (cut != below && cut != above)
            joined.insert(cut / below);
        if (joined.size() == cuts[id].size() || !divideOneAnother(joined))
          return;
        cuts[id] = std::move(joined);
        work.insert_range(reshapesOf[id]);
      });
  }

  DimClasses classes;
  std::vector<Cuts> cuts;
  std::vector<SmallVector<ReshapeOp, 1>> reshapesOf;
  llvm::SetVector<ReshapeOp> work;
};

/// Retypes the function in order. Each op is followed by a reshape to its old type, so the IR stays
/// valid, and the reshapes between two factored ops cancel.
class Refactorer {
public:
  explicit Refactorer(func::FuncOp model)
      : model(model), layouts(model), factorization(model), builder(model.getContext()) {}

  void run() {
    auto ops = llvm::to_vector(llvm::make_pointer_range(model.front().without_terminator()));
    SignatureEditor editor(model);
    builder.setInsertionPointToStart(&model.front());
    for (NamedTensor tensor : NamedTensor::all(model)) {
      if (tensor.isOutput())
        continue;
      retype(tensor.value(), refactor(tensor, editor));
    }
    for (Operation *op : ops)
      refactor(op);

    Operation *terminator = model.front().getTerminator();
    builder.setInsertionPoint(terminator);
    for (OpOperand &operand : terminator->getOpOperands()) {
      reshapeOperand(operand,
                     refactor(NamedTensor::result(model, operand.getOperandNumber()), editor));
    }
    updateSignature(model);
    eraseDeadOps(model);
  }

private:
  Shape factorsOf(Value value, unsigned dim) const {
    Value original = originals.lookup_or(value, value);
    return factorization.factorsOf(original, dim, shapeOf(value)[dim]);
  }

  /// Updates the view and the layout of `tensor`, and returns its factored shape.
  Shape refactor(NamedTensor tensor, SignatureEditor &editor) const {
    ViewAttr view = tensor.view();
    Shape shape, sources, dims, steps;
    for (auto [dim, size] : llvm::enumerate(shapeOf(tensor.value()))) {
      int64_t step = view.getSteps()[dim] * size;
      for (int64_t factor : factorsOf(tensor.value(), dim)) {
        shape.push_back(factor);
        sources.push_back(dim);
        dims.push_back(view.getDims()[dim]);
        steps.push_back(step /= factor);
      }
    }
    if (ArrayRef(shape) == shapeOf(tensor.value()))
      return shape;
    editor.set(tensor.position(), attr::view,
               ViewAttr::get(view.getContext(), view.getShape(), view.getStart(), dims, steps));
    if (auto layout = cast_or_null<dist::LayoutAttr>(tensor.get(attr::layout)))
      editor.set(tensor.position(), attr::layout,
                 layouts.toAttr(spreadOverFactors(layouts.fromAttr(layout), sources, shape)));
    return shape;
  }

  void retype(Value value, ArrayRef<int64_t> shape) {
    RankedTensorType old = typeOf(value);
    if (old.getShape() == shape)
      return;
    value.setType(old.clone(shape));
    auto back = ReshapeOp::create(builder, value.getLoc(), old, value);
    value.replaceAllUsesExcept(back, back);
    originals[back] = value;
  }

  void reshapeOperand(OpOperand &operand, ArrayRef<int64_t> shape) {
    Value source = operand.get();
    while (auto reshape = source.getDefiningOp<ReshapeOp>())
      source = reshape.getInput();
    operand.set(TensorBuilder(builder, operand.getOwner()->getLoc()).reshape(source, shape));
  }

  /// A reshape is about to be bypassed, so a layout that was written on it moves to its source.
  void keepLayoutOfReshape(Operation *op) {
    if (!isa<ReshapeOp>(op) || !op->hasAttr(attr::layout))
      return;
    Value result = op->getResult(0), source = result;
    while (auto reshape = source.getDefiningOp<ReshapeOp>())
      source = reshape.getInput();
    Shape shape, sources;
    for (unsigned dim : llvm::seq(rankOf(result))) {
      llvm::append_range(shape, factorsOf(result, dim));
      sources.resize(shape.size(), dim);
    }
    if (Operation *producer = source.getDefiningOp();
        producer && !producer->hasAttr(attr::layout) && shapeOf(source) == ArrayRef(shape))
      layouts.set(source, spreadOverFactors(layouts.get(result), sources, shape));
  }

  void refactor(Operation *op) {
    auto splittable = dyn_cast<FactorOpInterface>(op);
    std::optional<ShardingRule> rule = getShardingRule(op);
    if (!rule)
      return;
    if (!splittable)
      return keepLayoutOfReshape(op);
    SmallVector<Shape> factors(rule->factors.size());
    for (auto [tensor, dims] : llvm::enumerate(rule->tensors))
      for (auto [dim, factor] : llvm::enumerate(dims))
        factors[factor] = rule->factors[factor].atomic ? Shape{rule->factors[factor].size}
                                                       : factorsOf(tensorOf(op, tensor), dim);
    splittable.splitFactors(*rule, llvm::map_to_vector(factors, [](const Shape &parts) {
      return unsigned(parts.size());
    }));

    for (auto [tensor, dims] : llvm::enumerate(rule->tensors)) {
      Shape shape, sources;
      for (auto [dim, factor] : llvm::enumerate(dims)) {
        if (rule->windowOn(tensor, factor))
          shape.push_back(shapeOf(tensorOf(op, tensor))[dim]);
        else
          llvm::append_range(shape, factors[factor]);
        sources.resize(shape.size(), dim);
      }
      if (tensor < rule->numOperands) {
        builder.setInsertionPoint(op);
        reshapeOperand(op->getOpOperand(tensor), shape);
      } else {
        builder.setInsertionPointAfter(op);
        Value result = tensorOf(op, tensor);
        if (op->hasAttr(attr::layout))
          layouts.set(result, spreadOverFactors(layouts.get(result), sources, shape));
        retype(result, shape);
      }
    }
  }

  func::FuncOp model;
  LayoutTable layouts;
  Factorization factorization;
  OpBuilder builder;
  /// From the reshape that restores a value's old type to the value that `factorization` knows.
  DenseMap<Value, Value> originals;
};

struct FactorDims : ModelPass<impl::FactorDimsPassBase<FactorDims>> {
  LogicalResult runOnModel(func::FuncOp model) override {
    Refactorer(model).run();
    return success();
  }
};

} // namespace
} // namespace kerf
