// Turns the StableHLO ops that take sizes as operands into those that take them as attributes.

#include "FixedSizes.h"

#include "kerf/Support/Formatting.h"

#include "mlir/IR/IRMapping.h"

namespace kerf::foreign {
namespace {

/// An op whose last operands are lists of sizes. They become attributes of the op `fixed`.
struct DynamicForm {
  StringRef name, fixed;
  /// "" is the result's shape.
  SmallVector<StringRef, 5> attributes;
};

} // namespace

/// On a custom call: which of its operands, the last ones, are the shapes of its results.
constexpr StringLiteral shapeOperands = "indices_of_shape_operands";

static StringRef targetOf(Operation *op) {
  auto target = op->getAttrOfType<StringAttr>("call_target_name");
  return target ? target.getValue() : "";
}

static const DynamicForm *dynamicFormOf(Operation *op) {
  static const DynamicForm forms[] = {
      {"dynamic_broadcast_in_dim", "broadcast_in_dim", {""}},
      {"dynamic_reshape", "reshape", {""}},
      {"dynamic_iota", "iota", {""}},
      {"dynamic_gather", "gather", {"slice_sizes"}},
      {"dynamic_conv", "convolution", {"padding"}},
      {"dynamic_pad", "pad", {"edge_padding_low", "edge_padding_high", "interior_padding"}},
      {"dynamic_reduce_window",
       "reduce_window",
       {"window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"}},
      {"dynamic_rng_bit_generator", "rng_bit_generator", {""}}};
  StringRef name = op->getName().stripDialect();
  if (name == "custom_call")
    name = targetOf(op).split("stablehlo.").second;
  if (!name.starts_with("dynamic_"))
    return nullptr;
  const DynamicForm *form = std::ranges::find(forms, name, &DynamicForm::name);
  return form == std::end(forms) ? nullptr : form;
}

bool takesSizes(Operation *op) {
  const StringRef name = op->getName().stripDialect();
  return isStableHlo(op) &&
         (op->hasAttr(shapeOperands) || name == "get_dimension_size" ||
          name == "real_dynamic_slice" || dynamicFormOf(op) ||
          (name == "custom_call" &&
           llvm::is_contained({"shape_assertion", "stablehlo.dynamic_top_k"}, targetOf(op))));
}

static Status retype(Operation *op) {
  for (OpResult result : op->getResults())
    if (hasOpenSizes(result.getType())) {
      KERF_LET(shape, inferShape(op, result.getResultNumber()));
      KERF_LET(type, withShape(result, shape));
      result.setType(type);
    }
  return {};
}

static Result<SmallVector<Value>> resultsOf(Operation *op) {
  KERF_TRY(retype(op));
  return SmallVector<Value>(op->getResults());
}

/// The message refers to the other operands as {0}, {1} and so on.
static Status checkAssertion(Operation *op, const KnownValues &known) {
  const auto holds = op->getNumOperands() > 0 ? known.integer(op->getOperand(0)) : std::nullopt;
  if (!holds || op->getNumResults() > 0)
    return sizesDependOnData(op);
  if (*holds != 0)
    return {};
  auto given = op->getAttrOfType<StringAttr>("error_message");
  std::string message;
  for (StringRef rest = given ? given.getValue() : ""; !rest.empty();) {
    unsigned index = 0;
    StringRef after = rest;
    if (after.consume_front("{") && !after.consumeInteger(10, index) && after.consume_front("}") &&
        index < op->getNumOperands() - 1) {
      message += std::to_string(known.integer(op->getOperand(index + 1)).value_or(0));
      rest = after;
    } else {
      message += rest.front();
      rest = rest.drop_front();
    }
  }
  return Error{"the model does not take inputs of these sizes", message};
}

/// A custom call names its reducer, which the op holds as a region.
static Status copyReducer(Operation *call, Operation *op, Operation *symbols,
                          FlowBuilder &builder) {
  auto named = call->getAttrOfType<ArrayAttr>("called_computations");
  auto name = named && named.size() == 1 ? dyn_cast<FlatSymbolRefAttr>(named[0]) : nullptr;
  auto reducer = dyn_cast_if_present<func::FuncOp>(name ? SymbolTable::lookupSymbolIn(symbols, name)
                                                        : nullptr);
  if (!reducer || !reducer.getBody().hasOneBlock())
    return Error{quote(targetOf(call)) + " does not name one function to reduce with"};
  IRMapping values;
  reducer.getBody().cloneInto(&op->getRegion(0), values);
  Operation *end = &op->getRegion(0).front().back();
  const OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(end);
  builder.hlo("return", end->getOperands(), {});
  end->erase();
  return {};
}

static Result<SmallVector<Value>> fixDynamicForm(Operation *op, const DynamicForm &form,
                                                 FlowBuilder &builder, const KnownValues &known) {
  if (op->getNumOperands() < form.attributes.size() || op->getNumResults() == 0)
    return sizesDependOnData(op);
  NamedAttrList attributes(op->getAttrDictionary());
  for (StringRef own : {"known_expanding_dimensions", "known_nonexpanding_dimensions",
                        "api_version", "call_target_name", "called_computations", "backend_config"})
    attributes.erase(own);
  SmallVector<Type> types(op->getResultTypes());
  for (auto [name, operand] :
       llvm::zip_equal(form.attributes, op->getOperands().take_back(form.attributes.size()))) {
    const std::optional<Sizes> sizes = known.integers(operand);
    if (!sizes)
      return sizesDependOnData(op);
    if (name.empty()) {
      KERF_LET(type, withShape(op->getResults().back(), *sizes));
      types.back() = type;
    } else if (name == "padding") {
      attributes.set(name, DenseIntElementsAttr::get(typeOf(operand).clone(builder.getI64Type()),
                                                     ArrayRef(*sizes)));
    } else {
      attributes.set(name, builder.getDenseI64ArrayAttr(*sizes));
    }
  }
  const bool reduces = form.fixed == "reduce_window";
  Operation *fixed = builder.hlo(form.fixed, op->getOperands().drop_back(form.attributes.size()),
                                 types, attributes, reduces ? 1 : 0);
  if (reduces)
    KERF_TRY(copyReducer(op, fixed, op->getParentOfType<ModuleOp>(), builder));
  return resultsOf(fixed);
}

/// The sizes of a slice that starts where the data says, and whose limit is a sum with its start.
static std::optional<Sizes> findExtent(Value start, Value limit, const KnownValues &known) {
  Operation *sum = limit.getDefiningOp();
  if (!isNamed(sum, "stablehlo.add") || !llvm::is_contained(sum->getOperands(), start))
    return std::nullopt;
  return known.integers(sum->getOperand(sum->getOperand(0) == start ? 1 : 0));
}

static Result<SmallVector<Value>> fixSlice(Operation *op, FlowBuilder &builder,
                                           const KnownValues &known) {
  const Value input = op->getOperand(0), starts = op->getOperand(1);
  const auto start = known.integers(starts), limit = known.integers(op->getOperand(2)),
             steps = known.integers(op->getOperand(3));
  if (!steps || llvm::any_of(*steps, [](int64_t step) { return step < 1; }))
    return sizesDependOnData(op);
  if (start && limit) {
    Sizes shape;
    for (auto [first, end, step] : llvm::zip(*start, *limit, *steps))
      shape.push_back(first < 0 || end < first ? -1 : llvm::divideCeilSigned(end - first, step));
    KERF_LET(type, withShape(op->getResult(0), shape));
    return resultsOf(builder.hlo("slice", input, type,
                                 {{"start_indices", builder.getDenseI64ArrayAttr(*start)},
                                  {"limit_indices", builder.getDenseI64ArrayAttr(*limit)},
                                  {"strides", builder.getDenseI64ArrayAttr(*steps)}}));
  }
  const std::optional<Sizes> extent = findExtent(starts, op->getOperand(2), known);
  if (!extent || llvm::any_of(*steps, [](int64_t step) { return step != 1; }))
    return sizesDependOnData(op);
  KERF_LET(type, withShape(op->getResult(0), *extent));
  SmallVector<Value> operands{input};
  const Type index = RankedTensorType::get({}, elementTypeOf(starts));
  for (auto [dim, size, whole] : llvm::zip(llvm::seq(rankOf(input)), *extent, shapeOf(input)))
    operands.push_back(
        size == whole
            ? builder.constant(builder.getZeroAttr(index), true)
            : builder.hlo("reshape", builder.slice(starts, 0, dim, 1, true), index)->getResult(0));
  return resultsOf(builder.hlo("dynamic_slice", operands, type,
                               {{"slice_sizes", builder.getDenseI64ArrayAttr(*extent)}}));
}

static Result<SmallVector<Value>> fixTopK(Operation *op, FlowBuilder &builder,
                                          const KnownValues &known) {
  const auto count = op->getNumOperands() == 2 ? known.integer(op->getOperand(1)) : std::nullopt;
  auto input = count ? dyn_cast<RankedTensorType>(op->getOperand(0).getType()) : nullptr;
  if (!input || input.getRank() == 0 || !op->getContext()->getOrLoadDialect("chlo"))
    return sizesDependOnData(op);
  Sizes shape(input.getShape());
  shape.back() = *count;
  OperationState state(builder.location, "chlo.top_k");
  state.addOperands(op->getOperand(0));
  state.addAttribute("k", builder.getI64IntegerAttr(*count));
  for (Value result : op->getResults()) {
    KERF_LET(type, withShape(result, shape));
    state.addTypes(type);
  }
  return resultsOf(builder.place(builder.create(state)));
}

static Result<SmallVector<Value>> fixCustomCall(Operation *op, FlowBuilder &builder,
                                                const KnownValues &known) {
  const int64_t first = int64_t(op->getNumOperands()) - op->getNumResults();
  if (first < 0 || !isNamed(op, "stablehlo.custom_call") ||
      !llvm::equal(integersOf(op, shapeOperands), llvm::seq<int64_t>(first, op->getNumOperands())))
    return sizesDependOnData(op);
  SmallVector<Type> types;
  for (auto [result, operand] : llvm::zip(op->getResults(), op->getOperands().drop_front(first))) {
    const std::optional<Sizes> shape = known.integers(operand);
    if (!shape)
      return sizesDependOnData(op);
    KERF_LET(type, withShape(result, *shape));
    types.push_back(type);
  }
  NamedAttrList attributes(op->getAttrDictionary());
  attributes.erase(shapeOperands);
  return resultsOf(
      builder.hlo("custom_call", op->getOperands().take_front(first), types, attributes));
}

Result<SmallVector<Value>> fixStableHloSizes(Operation *op, FlowBuilder &builder,
                                             const KnownValues &known) {
  if (!takesSizes(op))
    return resultsOf(op);
  if (const DynamicForm *form = dynamicFormOf(op))
    return fixDynamicForm(op, *form, builder, known);
  if (targetOf(op) == "shape_assertion") {
    KERF_TRY(checkAssertion(op, known));
    return SmallVector<Value>();
  }
  if (targetOf(op) == "stablehlo.dynamic_top_k")
    return fixTopK(op, builder, known);
  if (op->hasAttr(shapeOperands))
    return fixCustomCall(op, builder, known);
  const bool isSlice = isNamed(op, "stablehlo.real_dynamic_slice");
  if (op->getNumOperands() != (isSlice ? 4 : 1) || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return sizesDependOnData(op);
  if (isSlice)
    return fixSlice(op, builder, known);
  const ArrayRef<int64_t> shape = shapeOf(op->getOperand(0));
  const int64_t dim = integerOf(op, "dimension");
  const auto type = RankedTensorType::get({}, builder.getI32Type());
  if (dim < 0 || dim >= std::ssize(shape) || shape[dim] > INT32_MAX ||
      op->getResult(0).getType() != type)
    return Error{"'stablehlo.get_dimension_size' needs a dimension whose size fits a tensor<i32>"};
  return SmallVector<Value>{
      builder.constant(DenseIntElementsAttr::get(type, int32_t(shape[dim])), true)};
}

} // namespace kerf::foreign
