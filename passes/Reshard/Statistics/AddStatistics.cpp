// Afterwards the function has one more output, of numbers that describe whole tensors, and the
// module says which is which. The results that kerf-watch-tensors added are gone.

#include "BackwardSlice.h"
#include "ModelPass.h"
#include "ModulePattern.h"
#include "Signature.h"
#include "TensorStatistics.h"

#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/Statistics.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_ADDSTATISTICSPASS
#include "kerf/Passes/Passes.h.inc"

/// The values between the last reduction of a weight's gradient and the gradient, which are only
/// terms of a sum over the ranks. Looking at one would complete it, apart from its bucket.
static DenseSet<Value> findGradientTerms(ArrayRef<NamedTensor> tensors) {
  DenseSet<Value> terms;
  SmallVector<Value> open;
  for (NamedTensor tensor : tensors)
    if (tensor.get(attr::gradient))
      open.push_back(tensor.value());
  while (!open.empty()) {
    Operation *op = open.back().getDefiningOp();
    if (!terms.insert(open.pop_back_val()).second || !op)
      continue;
    const std::optional<ShardingRule> rule = getShardingRule(op);
    if (kindOf(op) != OpKind::Scatter &&
        (!rule || llvm::none_of(rule->factors, std::mem_fn(&Factor::isReduced))))
      llvm::append_range(open, op->getOperands());
  }
  return terms;
}

static std::string describe(Operation *op, bool isForward) {
  auto elementwise = dyn_cast<ElementwiseOp>(op);
  const StringRef name =
      elementwise ? stringifyEnum(elementwise.getFunction()) : op->getName().stripDialect();
  const StringRef path = scopeOf(op).label();
  const std::string place = path.empty() ? "the root module" : quote(path);
  return "the " + name.str() + " in " + (isForward ? "" : "the backward pass of ") + place;
}

namespace {

class Describer {
public:
  Describer(func::FuncOp model, DenseMap<Value, int64_t> stages)
      : model(model), layouts(model), builder(model.getContext()), tensors(NamedTensor::all(model)),
        ops(llvm::to_vector(llvm::make_pointer_range(model.front().without_terminator()))),
        figures(model, std::move(stages)) {}

  void addActivations() {
    for (NamedTensor tensor : tensors)
      if (auto fields = cast_or_null<DictionaryAttr>(tensor.get(attr::watch))) {
        Value value = tensor.value();
        Entry &entry = watched.emplace_back(NamedAttrList(fields));
        addPart(entry, value, ViewAttr::identity(model.getContext(), shapeOf(value)));
      }
  }

  /// A fused weight has been split into parts, and a tied one has a copy on each of its stages.
  void addWeights(ModulePattern &pattern) {
    DenseMap<std::pair<Attribute, int>, size_t> places; // By name, and whether it is the gradient.
    DenseSet<Attribute> selected;
    for (NamedTensor tensor : tensors) {
      const bool isGradient = bool(tensor.get(attr::gradient));
      const Attribute name = tensor.get(isGradient ? attr::gradient : attr::param);
      if (tensor.isWeight() && llvm::any_of(tensor.names(), [&](const std::string &own) {
            return !pattern.around(own).empty();
          }))
        selected.insert(name);
      if (!selected.contains(name) || tensor.get(attr::copy) ||
          !(isGradient || tensor.isWeight()) || (!isGradient && tensor.value().use_empty()))
        continue;
      auto [place, isNew] = places.try_emplace({name, isGradient}, watched.size());
      if (isNew) {
        const StringRef text = cast<StringAttr>(name).getValue();
        NamedAttrList &fields = watched.emplace_back().fields;
        fields.set("module",
                   builder.getStringAttr(text.contains('.') ? text.rsplit('.').first : ""));
        fields.set("role", builder.getStringAttr(isGradient ? "weight_gradient" : "weight"));
        fields.set("name", name);
      }
      addPart(watched[place->second], tensor.value(), tensor.view());
    }
  }

  /// In the order in which the values are made, so the first that has a NaN did not inherit it.
  void addNanChecks() {
    DenseSet<Value> terms = findGradientTerms(tensors), results;
    DenseMap<Value, std::string> gradients;
    for (NamedTensor tensor : tensors) {
      if (auto name = cast_or_null<StringAttr>(tensor.get(attr::gradient)))
        gradients[tensor.value()] = "the gradient of " + quote(name.getValue());
      else if (tensor.isOutput() && !tensor.get(attr::update) && !tensor.get(attr::watch))
        results.insert(tensor.value());
    }
    const DenseSet<Value> forward = findForwardValues(model, /*trains=*/!gradients.empty());
    DenseSet<Value> needed = backwardSliceOfGradients(model);
    needed.insert_range(forward);
    const DenseSet<Value> guarded = findGuarded(forward);

    for (NamedTensor tensor : tensors)
      if ((tensor.isInput() || tensor.isParameter()) && needed.contains(tensor.value()))
        check(tensor.value(),
              (tensor.isInput() ? "the input " : "the weight ") + quote(tensor.name()),
              results.contains(tensor.value()));
    for (Operation *op : ops)
      for (Value value : op->getResults())
        if (gradients.contains(value))
          check(value, gradients[value], true);
        else if (needed.contains(value) &&
                 (results.contains(value) || ((forward.contains(value) || !terms.contains(value)) &&
                                              !guarded.contains(value) && mayMakeNan(value))))
          check(value, describe(op, forward.contains(value)), results.contains(value));
  }

  void finish() {
    if (watched.empty() && checks.empty())
      return;
    Value vector = figures.finish();
    SignatureExtender(model).addResult(vector,
                                       {{attr::output, builder.getStringAttr(statisticsOutput)}});
    auto write = [&](std::vector<Entry> &entries) {
      return builder.getArrayAttr(llvm::map_to_vector(entries, [&](Entry &entry) -> Attribute {
        entry.fields.set("slots",
                         builder.getDenseI64ArrayAttr(llvm::map_to_vector(
                             entry.ids, std::bind_front(&TensorStatistics::slotOf, &figures))));
        return entry.fields.getDictionary(model.getContext());
      }));
    };
    model->getParentOp()->setAttr(
        attr::statistics,
        builder.getDictionaryAttr({{"tensors", write(watched)}, {"nan_checks", write(checks)}}));
  }

private:
  struct Entry {
    NamedAttrList fields;
    SmallVector<TensorStatistics::Id> ids;
    int64_t count = 0;
  };

  void addPart(Entry &entry, Value value, ViewAttr view) {
    llvm::append_range(entry.ids, figures.describe(value));
    entry.fields.set("count",
                     builder.getI64IntegerAttr(entry.count += typeOf(value).getNumElements()));
    entry.fields.set("shape", builder.getDenseI64ArrayAttr(view.getShape()));
    entry.fields.set("element", TypeAttr::get(elementTypeOf(value)));
    std::vector<SmallVector<StringRef>> names(view.getShape().size());
    const Layout layout = layouts.get(value);
    for (auto [source, axes] : llvm::zip_equal(view.getDims(), layout.dims))
      for (Axis axis : axes)
        if (axis != layouts.timeAxis())
          names[source].push_back(builder.getStringAttr(layouts.mesh().str(axis)));
    entry.fields.set("layout",
                     builder.getArrayAttr(llvm::map_to_vector(names, [&](auto &own) -> Attribute {
                       return builder.getStrArrayAttr(own);
                     })));
  }

  /// The values that are only selected from. They may hold NaNs by design, as the slope of a root
  /// at 0 does. A gradient's rule may take several steps to its select.
  DenseSet<Value> findGuarded(const DenseSet<Value> &forward) const {
    DenseSet<Value> guarded;
    for (Operation *op : llvm::reverse(ops))
      if (isa<ElementwiseOp>(op) && llvm::all_of(op->getUsers(), [&](Operation *user) {
            return isa<ElementwiseOp>(user) &&
                   (definedBy(user->getResult(0), Function::Select) ||
                    (!forward.contains(op->getResult(0)) && guarded.contains(user->getResult(0))));
          }))
        guarded.insert(op->getResult(0));
    return guarded;
  }

  static bool mayMakeNan(Value value) {
    Operation *op = value.getDefiningOp();
    if (isBarrier(op) || isa<dist::TransferOp, dist::SumStagesOp>(op) ||
        isKind(op, {OpKind::Broadcast, OpKind::Movement}) || definedBy(value, Function::Cast))
      return false;
    const std::optional<double> number = splatValue(value);
    return !number || std::isnan(*number);
  }

  void check(Value value, const std::string &subject, bool isResult) {
    if (!isa<FloatType>(elementTypeOf(value)))
      return;
    // The loss has been shared among the stages by now.
    if (auto shared = value.getDefiningOp<dist::SumStagesOp>())
      value = shared.getTerms().front();
    Entry &entry = checks.emplace_back();
    entry.ids = {figures.countNans(value)};
    entry.fields.set("subject", builder.getStringAttr(subject));
    entry.fields.set("is_result", builder.getBoolAttr(isResult));
  }

  func::FuncOp model;
  LayoutTable layouts;
  Builder builder;
  std::vector<NamedTensor> tensors;
  SmallVector<Operation *> ops; ///< The model's own.
  TensorStatistics figures;
  std::vector<Entry> watched, checks;
};

struct AddStatistics : ModelPass<impl::AddStatisticsPassBase<AddStatistics>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
    if (failed(stages))
      return failure();
    if (getOperation()->hasAttr(attr::statistics))
      return emitError(model.getLoc(), Error{"the function has statistics already"});
    Describer describer(model, std::move(*stages));
    // First, since it asks who reads a value.
    if (findsNans)
      describer.addNanChecks();
    describer.addActivations();
    if (ModulePattern pattern(modules); !modules.empty())
      describer.addWeights(pattern);
    describer.finish();

    BitVector watched(model.getNumResults());
    for (unsigned index : llvm::seq(model.getNumResults()))
      watched[index] = bool(model.getResultAttr(index, attr::watch));
    model.front().getTerminator()->eraseOperands(watched);
    return model.eraseResults(watched);
  }
};

} // namespace
} // namespace kerf
