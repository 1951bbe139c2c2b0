#include "Flattener.h"

#include "FixedSizes.h"
#include "Functions.h"
#include "Syntax/CheckOps.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Import/Limits.h"
#include "kerf/Support/Formatting.h"

#include "llvm/Support/SaveAndRestore.h"

namespace kerf::foreign {

static bool isFromXla(Operation *op) {
  return llvm::is_contained({"stablehlo", "chlo", "sdy"}, op->getName().getDialectNamespace());
}

/// The stand-ins for StableHLO's ops do not declare their effects.
static bool isDead(Operation *op) {
  if (op->getNumResults() == 0 || !op->use_empty())
    return false;
  if (!isFromXla(op))
    return isOpTriviallyDead(op);
  auto effect = op->getAttrOfType<BoolAttr>("has_side_effect");
  return !(effect && effect.getValue()) &&
         llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType, TupleType>);
}

static void eraseDead(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isDead(&op)) {
      op.erase();
      continue;
    }
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        eraseDead(inner);
  }
}

Flattener::Flattener(func::FuncOp model)
    : model(model), functions(model->getParentOp()), builder(model.getContext()),
      stacks(builder, known), speculation(builder) {}

LogicalResult Flattener::fail(const Error &error) const {
  return emitError(builder.location, error);
}

LogicalResult Flattener::failForSize() const {
  return fail({llvm::formatv("with its calls inlined and its loops unrolled, the model has more "
                             "than the limit of {0} ops",
                             limits::ops)});
}

int64_t Flattener::leastOps(Region &region, int64_t level) {
  // A function that is still being counted is recursive, which `call` reports.
  if (auto [entry, isNew] = sizes.try_emplace(&region, 0); !isNew || level > limits::callDepth)
    return entry->second;
  int64_t count = 0;
  for (Operation &op : region.getOps()) {
    const FlatSymbolRefAttr name = calleeOf(&op);
    auto callee = name ? functions.lookup<func::FuncOp>(name.getAttr()) : nullptr;
    count =
        std::min(count + 1 + (callee ? leastOps(callee.getBody(), level + 1) : 0), limits::ops + 1);
  }
  return sizes[&region] = count;
}

void Flattener::standFor(Operation *op, const Frame &frame) {
  const OpScope own(op->getDiscardableAttr(attr::scope));
  builder.location = isa<UnknownLoc>(op->getLoc()) ? frame.location : op->getLoc();
  if (own.isRoot() || frame.scope.path().empty() || own.path().empty()) {
    builder.scope = own.isRoot() ? frame.scope : own;
    return;
  }
  OpScope &nested = nestedScopes[{frame.scope.attribute(), own.attribute()}];
  if (nested.isRoot())
    nested = OpScope(op->getContext(), (frame.scope.path() + "." + own.path()).str());
  builder.scope = nested;
}

FailureOr<Values> Flattener::follow(Region &region, ValueRange arguments, Frame &frame) {
  if (!region.hasOneBlock() || region.front().empty())
    return fail({"a function or a region has no ops, or several blocks",
                 "write its control flow with the ops of scf or StableHLO"});
  if (region.getNumArguments() != arguments.size())
    return fail({llvm::formatv("{0} values are passed where {1} are taken", arguments.size(),
                               region.getNumArguments())});
  const llvm::SaveAndRestore deeper(depth, depth + 1);
  if (depth > limits::callDepth)
    return fail(
        {llvm::formatv("calls and regions are nested more than {0} deep", limits::callDepth)});
  frame.values.map(region.getArguments(), arguments);
  for (Operation &op : region.front()) {
    standFor(&op, frame);
    if (++visited > limits::ops)
      return failForSize();
    Values operands;
    for (Value operand : op.getOperands())
      if (!operands.emplace_back(frame.values.lookupOrNull(operand)))
        return fail({quote(op.getName().getStringRef()) + " uses a value before it is defined"});
    if (&op == &region.front().back())
      return operands;
    const FailureOr<Values> results = visit(&op, std::move(operands), frame);
    if (failed(results))
      return failure();
    if (results->size() != op.getNumResults())
      return fail({llvm::formatv("{0} values are returned where {1} are expected", results->size(),
                                 op.getNumResults())});
    frame.values.map(op.getResults(), *results);
  }
  llvm_unreachable("the block has a last op");
}

FailureOr<Values> Flattener::visit(Operation *op, Values operands, Frame &frame) {
  if (const FlatSymbolRefAttr callee = calleeOf(op))
    return call(callee, operands);
  if (isLoop(op))
    return op->getNumRegions() == 2 ? unrollWhile(op, std::move(operands), frame)
                                    : unrollFor(op, operands, frame);
  if (isBranch(op))
    return branch(op, operands[0], frame);
  if (isNamed(op, "scf.execute_region"))
    return follow(op->getRegion(0), {}, frame);
  if (isNamed(op, "cf.assert"))
    if (const std::optional<int64_t> holds = known.integer(operands[0])) {
      if (*holds != 0)
        return Values();
      if (!speculation.isActive())
        return fail({"an assertion of the model fails with inputs of these sizes: " +
                     op->getAttrOfType<StringAttr>("msg").str()});
    }

  const bool guardsResults = speculation.guardOperands(op, operands);
  FailureOr<Values> results = copy(op, operands, frame);
  if (failed(results))
    return failure();
  if (guardsResults)
    speculation.guardResults(*results);
  speculation.note(op, operands, *results);
  return results;
}

FailureOr<Values> Flattener::call(FlatSymbolRefAttr callee, ValueRange operands) {
  auto function = functions.lookup<func::FuncOp>(callee.getAttr());
  if (!function || function.isExternal())
    return fail({"the model calls " + quote(callee.getValue()) + ", which has no body",
                 "kerf inlines every call, so put the function's definition in the module"});
  if (!callers.insert(function))
    return fail({"the function " + quote(callee.getValue()) + " calls itself",
                 "kerf inlines every call, so write the recursion as a loop of a fixed length"});
  if (visited + leastOps(function.getBody()) > limits::ops)
    return failForSize();
  Frame inner{{}, builder.scope, builder.location};
  FailureOr<Values> results = follow(function.getBody(), operands, inner);
  callers.pop_back();
  return results;
}

LogicalResult Flattener::copyRegion(Region &from, Region &to, Frame &frame) {
  if (from.empty())
    return success();
  const OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&to);
  for (BlockArgument argument : from.getArguments())
    block->addArgument(argument.getType(), argument.getLoc());
  const FailureOr<Values> returned = follow(from, block->getArguments(), frame);
  if (failed(returned))
    return failure();
  builder.place(builder.insert(from.front().back().clone()))->setOperands(*returned);
  return success();
}

FailureOr<Values> Flattener::copy(Operation *op, ValueRange operands, Frame &frame) {
  Operation *made = builder.place(builder.insert(Operation::create(
      builder.location, op->getName(), op->getResultTypes(), operands, op->getRawDictionaryAttrs(),
      op->getPropertiesStorage(), {}, op->getNumRegions())));
  if (!isFromXla(op) || takesSizes(op) || llvm::any_of(op->getResultTypes(), hasOpenSizes)) {
    const Result<Values> fixed =
        isFromXla(op) ? fixStableHloSizes(made, builder, known) : fixUpstreamSizes(made, known);
    if (!fixed.ok())
      return fail(fixed.error());
    if (takesSizes(op) || !llvm::equal(*fixed, made->getResults())) {
      made->erase();
      // A new op is the last, and has no user yet.
      made = fixed->empty() ? nullptr : fixed->front().getDefiningOp();
      if (made && isFromXla(op) && failed(checkAgain(made)))
        return failure();
      return made && isFromXla(op) && made->getNumOperands() + isNamed(made, "stablehlo.iota") > 0
                 ? simplify(made)
                 : *fixed;
    }
  }
  for (auto [from, to] : llvm::zip_equal(op->getRegions(), made->getRegions()))
    if (failed(copyRegion(from, to, frame)))
      return failure();
  if (op->getNumRegions() > 0)
    standFor(op, frame);
  if ((llvm::any_of(op->getOperandTypes(), hasOpenSizes) ||
       llvm::any_of(op->getResultTypes(), hasOpenSizes)) &&
      failed(checkAgain(made)))
    return failure();
  return simplify(made);
}

/// Folds the scalars and the short lists in which upstream's ops compute sizes and indices.
static std::optional<OpFoldResult> foldUpstream(Operation *op) {
  const Type type = op->getResult(0).getType();
  if (op->getNumRegions() > 0 ||
      !llvm::is_contained({"arith", "affine", "tensor"}, op->getName().getDialectNamespace()) ||
      (isa<ShapedType>(type) && !isNamed(op, "arith.select") &&
       !(holdsIntegers(type) && cast<ShapedType>(type).getNumElements() <= limits::rank)))
    return std::nullopt;
  SmallVector<OpFoldResult, 1> folded;
  // An op may first fold in place.
  for (int attempt = 0; attempt < 2 && folded.empty(); ++attempt)
    if (failed(op->fold(folded)))
      break;
  return folded.empty() ? std::nullopt : std::optional(folded[0]);
}

Values Flattener::simplify(Operation *op) {
  if (op->getNumResults() != 1)
    return op->getResults();
  const Value own = op->getResult(0);
  Value better;
  if (op->getNumOperands() == 0 && op->getName().stripDialect() == "constant") {
    if (const Attribute value = op->getAttr("value"))
      better = builder.firstLike(op, value)->getResult(0);
  } else if (std::optional<Elements> elements = known.evaluate(op)) {
    if (elements->size() == 1 && holdsIntegers(own.getType()))
      better = builder.constant(DenseElementsAttr::get(typeOf(own), *elements), true);
    else
      known.record(own, std::move(*elements));
  } else if (isNamed(op, "stablehlo.get_tuple_element")) {
    if (Operation *tuple = op->getOperand(0).getDefiningOp(); isNamed(tuple, "stablehlo.tuple"))
      better = tuple->getOperand(integerOf(op, "index"));
  } else if (const std::optional<OpFoldResult> folded = foldUpstream(op)) {
    auto value = dyn_cast_if_present<TypedAttr>(dyn_cast<Attribute>(*folded));
    better = value && arith::ConstantOp::isBuildableWith(value, own.getType())
                 ? builder.constant(value, false)
                 : dyn_cast<Value>(*folded);
  }
  // This comes last, since `stacks` remembers the op.
  if (!better && !known.knows(own))
    better = stacks.visit(op);
  if (!better || better == own)
    return {own};
  op->erase();
  return {better};
}

LogicalResult Flattener::run() {
  // The copy is made in a function of its own, since an op may look for the module around it.
  builder.setInsertionPoint(model);
  OwningOpRef<func::FuncOp> flat =
      func::FuncOp::create(builder, model.getLoc(), "", model.getFunctionType());
  Block *block = builder.createBlock(&flat->getBody());
  for (BlockArgument argument : model.getArguments()) {
    const Value copied = block->addArgument(argument.getType(), argument.getLoc());
    if (hasOpenSizes(argument.getType()))
      return emitError(argument.getLoc(), Error{"an argument has sizes that are not fixed",
                                                "run kerf-bind-sizes first"});
    if (NamedTensor::of(argument)->isParameter())
      speculation.addWeight(copied);
  }
  callers.insert(model);
  Frame frame{{}, {}, UnknownLoc::get(model.getContext())};
  builder.location = model.getLoc();
  if (leastOps(model.getBody()) > limits::ops)
    return failForSize();
  const FailureOr<Values> results = follow(model.getBody(), block->getArguments(), frame);
  if (failed(results))
    return failure();
  func::ReturnOp::create(builder, model.front().back().getLoc(), *results);

  eraseDead(*block);
  if (stacks.join(*block))
    eraseDead(*block);
  model.getBody().takeBody(flat->getBody());
  updateSignature(model);
  return success();
}

} // namespace kerf::foreign
