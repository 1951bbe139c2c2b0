// Afterwards, no mask that depends only on positions is ever stored.
//
//   attention %q, %k, %v mask (key <= query and padding[batch, key])
//   => attention %q, %k, %v mask %padding causal
//
// Nor is one that keeps packed documents apart, which becomes a key range.
//
// Index tensors that are linear in their indices are rebuilt from iotas, whatever scans and
// gathers the model took to reach them.

#include "IndexAnalysis.h"
#include "KeyRange.h"
#include "ModelPass.h"
#include "Raising/Documents.h"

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

  /// Moves a condition that keeps documents apart from `mask` to the op's key range.
  bool absorbDocuments(AttentionOp attention, Subscripts &spec, ScoreMask &mask,
                       const Positions &positions) {
    auto *term = llvm::find_if(
        mask.keeps, [&](const Labelled &own) { return bool(matchDocuments(own, positions)); });
    if (term == mask.keeps.end() || !attention.getKeyRange().empty())
      return false;
    const Labelled numbers = matchDocuments(*term, positions);
    mask.keeps.erase(term);

    // All layers share the bounds, so these belong to none of them.
    OpBuilder early(builder.getContext());
    early.setInsertionPointAfterValue(numbers.value);
    TensorBuilder b(early, numbers.value.getLoc());
    const int64_t dim = numbers.letters.find('s');
    Value begins = findDocumentBound(b, numbers.value, dim, /*isEnd=*/false);
    Value ends = mask.causal ? b.splatLike(positions.numKeys, begins)
                             : findDocumentBound(b, numbers.value, dim, /*isEnd=*/true);
    setKeyRange(attention, spec, {begins, ends}, {numbers.letters, numbers.letters});
    return true;
  }

  void simplifyMask(AttentionOp attention) {
    if (!attention.getMask() || attention.getFirstPosition())
      return;
    Subscripts spec = Subscripts::parse(attention.getSpec());
    const Labelled old{attention.getMask(), spec.tensors[3]};
    ScoreMask mask{{}, {}, attention.getCausal(), attention.getWindow()};
    (elementTypeOf(old.value).isInteger(1) ? mask.keeps : mask.biases).push_back(old);
    const Positions positions{"s", "t", Labelled{attention.getQuery(), spec.tensors[0]}.sizeOf('s'),
                              Labelled{attention.getKey(), spec.tensors[1]}.sizeOf('t')};
    const bool isSimpler = mask.simplify(masks, positions);
    if (!absorbDocuments(attention, spec, mask, positions) && !isSimpler)
      return;
    LabelledBuilder b(builder, attention.getLoc());
    for (Labelled &bias : mask.biases)
      bias = b.convert(bias, elementTypeOf(attention));
    if (const Labelled rest = mask.operand(b)) {
      attention.getMaskMutable().assign(b.spread(rest, old));
    } else {
      attention.getMaskMutable().clear();
      spec.tensors.erase(spec.tensors.begin() + 3);
    }
    attention.setSpec(spec.str());
    attention.setCausal(mask.causal);
    attention.setWindow(mask.window);
  }

  func::FuncOp model;
  OpBuilder builder;
  IndexAnalysis analysis;
  MaskAnalysis masks{model.getContext(), analysis};
};

struct SimplifyMasks : ModelPass<impl::SimplifyMasksPassBase<SimplifyMasks>> {
  LogicalResult runOnModel(func::FuncOp model) override { return MaskSimplifier(model).run(); }
};

} // namespace
} // namespace kerf
