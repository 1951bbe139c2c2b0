// Dense layers are taken to alternate, as the tp solver makes them: one that reads an outer value
// is column-parallel and gives an inner one, and one that reads an inner value leaves a sum
// pending.

#include "Search/Survey.h"

#include "BackwardSlice.h"
#include "Blocks.h"
#include "Estimate/Costs.h"
#include "StageBoundaries.h"

#include "kerf/Backend/Backend.h"
#include "kerf/Dialect/Strides.h"
#include "kerf/Passes/Passes.h"

#include <bit>
#include <re2/re2.h>

namespace kerf {

Load &Load::operator+=(const Load &other) {
  using Figures = std::array<double, sizeof(Load) / sizeof(double)>;
  auto sum = std::bit_cast<Figures>(*this);
  std::ranges::transform(sum, std::bit_cast<Figures>(other), sum.begin(), std::plus());
  return *this = std::bit_cast<Load>(sum);
}

static double elementsOf(Value value) { return llvm::product_of(shapeOf(value), 1.0); }

namespace {

class Surveyor {
public:
  Surveyor(func::FuncOp model, const CompileOptions &options)
      : blocks(model), weightValues(findWeightValues(model)) {
    survey.ops = std::ssize(model.front().getOperations());
    const std::vector<NamedTensor> tensors = NamedTensor::all(model);
    for (NamedTensor tensor : llvm::reverse(tensors))
      if (tensor.isInput() && !tensor.view().getShape().empty())
        survey.batch = tensor.view().getShape()[0];

    for (Operation *op : findStageWork(model)) {
      if (std::exchange(block, blocks.of(op)) != block || survey.blocks.empty())
        enter(op);
      visit(op, survey.blocks.back());
    }
    if (survey.blocks.empty())
      survey.blocks.push_back({.blocks = 1});
    if (model.getNumResults() > 0)
      survey.blocks.back().logitBytes = bytesOf(NamedTensor::result(model, 0).value());
    countResidents(model, options);
  }

  Survey survey;

private:
  void enter(Operation *op) {
    Load &load = survey.blocks.emplace_back(Load{.blocks = 1});
    for (Value operand : op->getOperands())
      if (isInner.contains(operand))
        load.entering = std::max<double>(load.entering, bytesOf(operand));
    counted.clear();
  }

  void add(Load::Bytes &bytes, Value value, double times = 1) const {
    (isInner.lookup(value) ? bytes.inner : bytes.outer) += times * bytesOf(value);
  }

  void visit(Operation *op, Load &load) {
    bool readsInner = false;
    double weightBytes = 0;
    for (Value operand : op->getOperands()) {
      readsInner |= isInner.lookup(operand);
      if (weightValues.contains(operand)) {
        weightBytes += bytesOf(operand);
        addWeights(operand, load);
      }
    }
    const std::optional<ShardingRule> rule = getShardingRule(op);
    const WeightUse use = rule ? rule->weightUse : WeightUse::None;
    const bool isLayer = weightBytes > 0 && use != WeightUse::None;
    const bool isColumn = isLayer && !readsInner && use == WeightUse::Product;
    for (Value result : op->getResults())
      isInner[result] = isLayer ? isColumn : readsInner;
    Value result = op->getResult(0);
    if (isLayer && !isColumn) {
      ++load.sums;
      load.summedBytes += bytesOf(result);
    }

    if (auto attention = dyn_cast<AttentionOp>(op)) {
      addAttention(attention, load);
    } else if (use == WeightUse::Product) {
      ++load.products;
      load.productFlops +=
          2 * llvm::product_of(llvm::map_range(rule->factors, std::mem_fn(&Factor::size)), 1.0);
      load.productWeightBytes += weightBytes;
      survey.width = byteWidth(elementTypeOf(result));
    } else if (!isLayer) {
      return addPass(op, load);
    }
    add(load.multiplied, result);
    counted.insert(result);
    for (Value operand : op->getOperands()) {
      while (operand.getDefiningOp() && isView(operand.getDefiningOp()))
        operand = operand.getDefiningOp()->getOperand(0);
      if (!isInner.contains(operand) || !counted.insert(operand).second)
        continue;
      add(load.computed, operand);
      load.columnInputs += isColumn ? bytesOf(operand) : 0;
    }
  }

  /// A run of elementwise ops is one kernel, which reads about twice what it writes.
  void addPass(Operation *op, Load &load) const {
    auto fuses = [](Operation *user) {
      return isa<ElementwiseOp, ConcatOp, ReduceOp, NormOp, SliceOp, BroadcastOp>(user);
    };
    if (isView(op) || (fuses(op) && llvm::all_of(op->getUsers(), fuses)))
      return;
    ++load.passes;
    add(load.passed, op->getResult(0), 3);
  }

  void addAttention(AttentionOp op, Load &load) {
    auto sizeOf = [&](Value operand, unsigned place, char letter) {
      const size_t dim = (*std::next(llvm::split(op.getSpec(), ',').begin(), place)).find(letter);
      return dim < shapeOf(operand).size() ? shapeOf(operand)[dim] : 1;
    };
    const int64_t keys = sizeOf(op.getKey(), 1, 't');
    ++load.attentions;
    load.attentionFlops += 2.0 * keys * (elementsOf(op.getQuery()) + elementsOf(op)) *
                           visibleShare(op.getCausal(), op.getWindow(), keys);
    survey.heads =
        static_cast<int64_t>(elementsOf(op.getQuery()) / survey.batch /
                             sizeOf(op.getQuery(), 0, 's') / sizeOf(op.getQuery(), 0, 'd'));
  }

  /// The weights that `value` is computed from, unless an earlier op has read them.
  void addWeights(Value value, Load &load) {
    SmallVector<Value> sources{value};
    while (!sources.empty()) {
      Value source = sources.pop_back_val();
      if (!weightValues.contains(source) || !readWeights.insert(source).second)
        continue;
      if (Operation *op = source.getDefiningOp()) {
        llvm::append_range(sources, op->getOperands());
        continue;
      }
      load.weights += elementsOf(source);
      load.weightBytes += bytesOf(source);
    }
  }

  /// Training drops all results but the first, and the weights that only they need.
  void countResidents(func::FuncOp model, const CompileOptions &options) {
    const DenseSet<Value> needed = findForwardValues(model, options.train);
    // A bad pattern is an error of the first compile.
    const RE2 frozen(options.freeze, RE2::Quiet);
    auto isFrozen = [&](const std::string &name) {
      return !options.freeze.empty() && RE2::FullMatch(name, frozen);
    };
    for (BlockArgument weight : model.getArguments()) {
      const NamedTensor tensor = *NamedTensor::of(weight);
      if (!needed.contains(weight) || !tensor.isWeight())
        continue;
      // A master weight in f32 or wider, its gradient and two moments.
      const double copies = llvm::any_of(tensor.names(), isFrozen) ? 1 : 4;
      survey.residentBytes +=
          options.train && isa<FloatType>(elementTypeOf(weight))
              ? copies * std::max<double>(bytesOf(weight), 4 * elementsOf(weight))
              : bytesOf(weight);
    }
  }

  Blocks blocks;
  DenseSet<Value> weightValues, readWeights;
  DenseMap<Value, bool> isInner; ///< For every activation.
  int64_t block = -1;
  DenseSet<Value> counted; ///< In this block.
};

} // namespace

Result<Survey> surveyModel(ModuleOp imported, const CompileOptions &options) {
  OwningOpRef<ModuleOp> module = imported.clone();
  const CompileContext context{*module, options};
  KERF_TRY(context.run([&](OpPassManager &passes) { buildPreProcessPipeline(passes, options); }));
  return Surveyor(module->lookupSymbol<func::FuncOp>("main"), options).survey;
}

} // namespace kerf
