// Afterwards, no mask that depends only on positions is ever stored.
//
//   attention %q, %k, %v mask (key <= query and padding[batch, key])
//   => attention %q, %k, %v mask %padding causal
//
// Index tensors that are linear in their indices are rebuilt from iotas, whatever scans and
// gathers the model took to reach them.

#include "IndexAnalysis.h"
#include "ModelPass.h"

#include "kerf/Dialect/Subscripts.h"
#include "kerf/Dialect/TensorBuilder.h"

namespace kerf {
#define GEN_PASS_DEF_SIMPLIFYMASKSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

class MaskSimplifier {
public:
  explicit MaskSimplifier(func::FuncOp model) : model(model), builder(model.getContext()) {}

  LogicalResult run() {
    for (Operation &op : model.front())
      analysis.visit(&op);
    if (!llvm::all_of(model.getOps<CheckIndexOp>(), [&](CheckIndexOp op) { return mayPass(op); }))
      return failure();
    // The analysis knows only the old values, so all replacements wait until it is done with.
    SmallVector<std::pair<Value, Value>> replacements;
    for (Operation &op : model.front()) {
      builder.setInsertionPoint(&op);
      if (auto attention = dyn_cast<AttentionOp>(op))
        simplifyMask(attention);
      else if (Value simpler = op.getNumResults() == 1 ? simplify(&op) : Value())
        replacements.emplace_back(op.getResult(0), simpler);
    }
    for (auto [old, simpler] : llvm::reverse(replacements))
      old.replaceAllUsesWith(simpler);
    eraseDeadOps(model);
    return success();
  }

private:
  /// False, after an error, if the check fails whatever the inputs are.
  bool mayPass(CheckIndexOp check) {
    const Strides *linear = analysis.linear(check.getInput());
    if (!linear || check->use_empty())
      return true;
    auto [least, greatest] = rangeOf(*linear, shapeOf(check));
    if (least >= check.getLow() && greatest < check.getHigh())
      return true;
    InFlightDiagnostic error = emitError(check.getLoc());
    error << "the model looks up the indices " << int64_t(least) << " to " << int64_t(greatest)
          << " in a table that takes " << check.getLow() << " to " << check.getHigh() - 1;
    error.attachNote() << "if these are positions, the sequence is longer than the model allows";
    return false;
  }

  Value simplify(Operation *op) {
    Value result = op->getResult(0);
    const Strides *linear = analysis.linear(result);
    bool isIndirect = isa<ScanOp, GatherOp, ConcatOp, CheckIndexOp>(op);
    if (linear && (isIndirect || (analysis.constant(result) && !isa<SplatOp>(op))))
      return build(*linear, result);
    if (auto gather = dyn_cast<GatherOp>(op))
      return simplifyGather(gather);
    return {};
  }

  Value build(const Strides &linear, Value like) {
    TensorBuilder b(builder, like.getLoc());
    if (analysis.constant(like))
      return b.splatLike(linear.offset, like);
    Value sum = b.integerSplat(linear.offset, shapeOf(like), builder.getI64Type());
    for (auto [dim, step] : llvm::enumerate(linear.steps))
      if (step != 0)
        sum =
            b.apply(Function::Add, {b.apply(Function::Mul, b.iota(shapeOf(like), dim), step), sum});
    return b.cast(sum, elementTypeOf(like));
  }

  /// An index that counts along one of the result's dimensions is a slice of the table.
  Value simplifyGather(GatherOp gather) {
    TensorBuilder b(builder, gather.getLoc());
    Subscripts old = Subscripts::parse(gather.getSpec()), spec{{old.tensors[0]}};
    Value table = gather.getTable();
    SmallVector<Value> indices;
    unsigned operand = 0;
    for (char letter : old.tensors[0]) {
      if (old.inResult(letter))
        continue;
      Value index = gather.getOperand(++operand);
      if (!sliceTable(table, spec.tensors[0], letter, index, old.tensors[operand],
                      gather.getLoc())) {
        indices.push_back(index);
        spec.tensors.push_back(old.tensors[operand]);
      }
    }
    if (indices.size() == gather.getIndices().size())
      return {};
    std::string letters = spec.tensors[0];
    if (!indices.empty()) {
      letters = old.result();
      llvm::erase_if(letters,
                     [&](char letter) { return !StringRef(spec.letters()).contains(letter); });
      spec.tensors.push_back(letters);
      table = b.gather(spec.str(), table, indices);
    }
    return b.rearrange(table, letters, old.result(), shapeOf(gather));
  }

  bool sliceTable(Value &table, std::string &letters, char letter, Value index,
                  StringRef indexLetters, Location location) {
    const Strides *linear = analysis.linear(index);
    if (!linear)
      return false;
    size_t dim = letters.find(letter);
    auto [least, greatest] = rangeOf(*linear, shapeOf(index));
    auto moves = [](int64_t step) { return step != 0; };
    if (least < 0 || greatest >= shapeOf(table)[dim] || llvm::count_if(linear->steps, moves) > 1)
      return false;

    TensorBuilder b(builder, location);
    size_t along = llvm::find_if(linear->steps, moves) - linear->steps.begin();
    if (along == linear->steps.size()) {
      SmallVector<int64_t> shape(shapeOf(table));
      shape.erase(shape.begin() + dim);
      table = b.reshape(b.slice(table, dim, linear->offset, 1), shape);
      letters.erase(dim, 1);
      return true;
    }
    if (linear->steps[along] < 0 || StringRef(letters).contains(indexLetters[along]))
      return false;
    table = b.slice(table, dim, linear->offset, shapeOf(index)[along], linear->steps[along]);
    letters[dim] = indexLetters[along];
    return true;
  }

  /// The terms of the boolean `mask` that are not bounds, or null if there are none.
  Value unknownTerms(Value mask) {
    Conjunction terms = analysis.conjunction(mask);
    if (terms.isComplete)
      return {};
    if (terms.bounds.empty())
      return mask;
    if (Value known = remainders.lookup(mask))
      return known;
    // An incomplete conjunction with bounds comes from a view or an `and`.
    Operation *op = mask.getDefiningOp();
    auto operands =
        llvm::map_to_vector(op->getOperands(), [&](Value v) { return unknownTerms(v); });
    llvm::erase(operands, Value());
    if (operands.size() < op->getNumOperands())
      return remainders[mask] = operands[0];
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    return remainders[mask] = copy->getResult(0);
  }

  /// Moves the bounds of `keeps`, a mask with these letters, into the attributes of `attention`.
  bool absorbBounds(AttentionOp attention, Value keeps, StringRef letters, bool negated) {
    Conjunction terms = analysis.conjunction(keeps);
    if (negated && (!terms.isComplete || terms.bounds.size() != 1))
      return false;
    bool causal = attention.getCausal();
    int64_t window = attention.getWindow();
    for (auto [steps, offset] : terms.bounds) {
      int64_t sign = negated ? -1 : 1, query = 0, key = 0;
      offset = negated ? -offset - 1 : offset;
      for (auto [letter, step] : llvm::zip_equal(letters, steps)) {
        if (letter == 's' || letter == 't')
          (letter == 's' ? query : key) = sign * step;
        else if (step != 0)
          return false;
      }
      if (query == 1 && key == -1 && offset == 0)
        causal = true;
      else if (query == -1 && key == 1 && offset >= 0)
        window = window ? std::min(window, offset + 1) : offset + 1;
      else
        return false;
    }
    if (window && !causal)
      return false;
    attention.setCausal(causal);
    attention.setWindow(window);
    return true;
  }

  /// Whether adding `number` to a score hides its key, as long as the query sees another.
  static bool hides(std::optional<double> number, Type element) {
    const llvm::fltSemantics &semantics = cast<FloatType>(element).getFloatSemantics();
    return number && *number <= APFloat::getLargest(semantics, /*Negative=*/true).convertToDouble();
  }

  void simplifyMask(AttentionOp attention) {
    Value mask = attention.getMask();
    if (!mask || attention.getFirstPosition())
      return;
    Subscripts spec = Subscripts::parse(attention.getSpec());
    Value rest;
    if (elementTypeOf(mask).isInteger(1)) {
      if (!absorbBounds(attention, mask, spec.tensors[3], /*negated=*/false))
        return;
      rest = unknownTerms(mask);
    } else if (analysis.constant(mask) != 0 && !absorbAdditive(attention, spec.tensors[3])) {
      return;
    }
    if (rest)
      return attention.getMaskMutable().assign(rest);
    attention.getMaskMutable().clear();
    spec.tensors.erase(spec.tensors.begin() + 3);
    attention.setSpec(spec.str());
  }

  /// Absorbs `select(bounds, 0, lowest)`, or the reverse. Causal queries see their own position,
  /// so the lowest finite number is as good as minus infinity.
  bool absorbAdditive(AttentionOp attention, StringRef letters) {
    ElementwiseOp select = definedBy(attention.getMask(), Function::Select);
    if (!select || !analysis.conjunction(select.getOperand(0)).isComplete ||
        !letters.contains('s') || !letters.contains('t') ||
        shapeOf(select)[letters.find('s')] > shapeOf(select)[letters.find('t')])
      return false;
    for (bool negated : {false, true})
      if (analysis.constant(select.getOperand(negated ? 2 : 1)) == 0 &&
          hides(splatValue(select.getOperand(negated ? 1 : 2)), elementTypeOf(select)))
        return absorbBounds(attention, select.getOperand(0), letters, negated);
    return false;
  }

  func::FuncOp model;
  OpBuilder builder;
  IndexAnalysis analysis;
  DenseMap<Value, Value> remainders;
};

struct SimplifyMasks : ModelPass<impl::SimplifyMasksPassBase<SimplifyMasks>> {
  LogicalResult runOnModel(func::FuncOp model) override { return MaskSimplifier(model).run(); }
};

} // namespace
} // namespace kerf
