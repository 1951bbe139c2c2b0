// Afterwards, apart from the signature of @main and manual regions, every sharding is an op of its
// own. Inlining and converting the ops around it then cannot lose it.
//
//   %y = call @f(%x) {sdy.sharding = [S]}   =>   %c = call @f(%x)
//                                                %y = sdy.sharding_constraint %c S

#include "Collectives.h"
#include "Flow/FlowBuilder.h"
#include "ForeignPasses.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Support/Formatting.h"

#include "mlir/AsmParser/AsmParser.h"

namespace kerf {
#define GEN_PASS_DEF_LIFTSHARDINGSPASS
#include "kerf/Passes/ForeignPasses.h.inc"

using foreign::isNamed;
using foreign::shardingName;

/// A scalar has only one layout, and a constraint on a loop's counter would hide its value.
static bool canBeSplit(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getRank() > 0 && !llvm::is_contained(type.getShape(), 0);
}

static Value constrain(OpBuilder &builder, Value value, Attribute sharding) {
  if (!sharding || !canBeSplit(value))
    return value;
  return builder
      .create(value.getLoc(), builder.getStringAttr("sdy.sharding_constraint"), value,
              value.getType(), builder.getNamedAttr("sharding", sharding))
      ->getResult(0);
}

static void constrainUses(Value value, Attribute sharding) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  if (Value held = constrain(builder, value, sharding); held != value)
    value.replaceAllUsesExcept(held, held.getDefiningOp());
}

/// The `#sdy.sharding` for each of `count` values. A null attribute gives null ones.
static FailureOr<SmallVector<Attribute>> splitPerValue(Operation *op, Attribute list,
                                                       size_t count) {
  if (!list)
    return SmallVector<Attribute>(count);
  std::string text;
  if (foreign::readShardings(list))
    llvm::raw_string_ostream(text) << list;
  SmallVector<Attribute> shardings;
  int depth = 0;
  for (size_t at = 0, start = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '<' && ++depth == 2) {
      start = at;
    } else if (text[at] == '>' && --depth == 1) {
      shardings.push_back(
          parseAttribute("#sdy.sharding" + text.substr(start, at + 1 - start), op->getContext()));
    }
  }
  // An op with no results says so on which device it runs.
  if (count == 0)
    shardings.clear();
  if (shardings.size() == count && !llvm::is_contained(shardings, nullptr))
    return shardings;
  return emitError(op->getLoc(), Error{quote(op->getName().getStringRef()) +
                                       " needs a #sdy.sharding_per_value with " +
                                       std::to_string(count) + " shardings"});
}

/// GSPMD's shardings list devices and name no axes, so they give no mesh.
static LogicalResult refuseGspmd(Location location, DictionaryAttr attributes, bool hasOneDevice) {
  if (!attributes)
    return success();
  auto own = attributes.getAs<StringAttr>("mhlo.sharding");
  const bool isWhole = own && (own == "{replicated}" || own == "{maximal device=0}" || own.empty());
  if (attributes.contains("mhlo.sharding") && !(hasOneDevice && isWhole))
    return emitError(location,
                     Error{"the module has GSPMD's 'mhlo.sharding', which names no mesh axes",
                           "lower it for Shardy, which is JAX's default: "
                           "jax.config.update('jax_use_shardy_partitioner', True)"});
  if (auto hidden = attributes.getAs<DictionaryAttr>("mhlo.frontend_attributes");
      hidden && (hidden.contains("xla.sdy.sharding") || hidden.contains("xla.sdy.meshes")))
    return emitError(location, Error{"the module's shardings are encoded for XLA, as strings",
                                     "give kerf the text of jax.jit(f).lower(...).as_text()"});
  return success();
}

static LogicalResult liftSignature(func::FuncOp function, bool hasOneDevice) {
  const bool lifts = function.getName() != "main" && !function.isExternal();
  for (unsigned index : llvm::seq(function.getNumArguments())) {
    if (failed(refuseGspmd(function.getLoc(), function.getArgAttrDict(index), hasOneDevice)))
      return failure();
    if (lifts && function.getArgAttr(index, shardingName))
      constrainUses(function.getArgument(index), function.removeArgAttr(index, shardingName));
  }
  for (unsigned index : llvm::seq(function.getNumResults())) {
    if (failed(refuseGspmd(function.getLoc(), function.getResultAttrDict(index), hasOneDevice)))
      return failure();
    if (!lifts || !function.getResultAttr(index, shardingName))
      continue;
    const Attribute sharding =
        function.removeResultAttr(index, StringAttr::get(function.getContext(), shardingName));
    for (func::ReturnOp exit : function.getOps<func::ReturnOp>()) {
      OpBuilder builder(exit);
      exit.setOperand(index, constrain(builder, exit.getOperand(index), sharding));
    }
  }
  return success();
}

static LogicalResult inlineNamedComputation(Operation *op) {
  Block *body = op->getNumRegions() == 1 && op->getRegion(0).hasOneBlock()
                    ? &op->getRegion(0).front()
                    : nullptr;
  if (!body || body->empty() || !isNamed(&body->back(), "sdy.return") ||
      !llvm::equal(body->getArgumentTypes(), op->getOperandTypes()) ||
      !llvm::equal(body->back().getOperandTypes(), op->getResultTypes()))
    return op->emitOpError("needs a body that takes its operands and returns its results");
  const auto inputs = splitPerValue(op, op->getAttr("in_shardings"), op->getNumOperands()),
             outputs = splitPerValue(op, op->getAttr("out_shardings"), op->getNumResults());
  if (failed(inputs) || failed(outputs))
    return failure();
  OpBuilder builder(op);
  for (auto [operand, argument, sharding] :
       llvm::zip_equal(op->getOperands(), body->getArguments(), *inputs))
    argument.replaceAllUsesWith(constrain(builder, operand, sharding));
  op->getBlock()->getOperations().splice(op->getIterator(), body->getOperations(), body->begin(),
                                         std::prev(body->end()));
  for (auto [value, result, sharding] :
       llvm::zip_equal(body->back().getOperands(), op->getResults(), *outputs))
    result.replaceAllUsesWith(constrain(builder, value, sharding));
  op->erase();
  return success();
}

/// Marks an id of which only `id / c % m` is read, while the three ops are plain to see.
static void markDigit(Operation *id) {
  SmallVector<int64_t> numbers;
  Operation *op = id;
  for (StringRef name : {"stablehlo.divide", "stablehlo.remainder"}) {
    op = op->hasOneUse() ? *op->user_begin() : nullptr;
    if (!isNamed(op, name) || op->getNumOperands() != 2)
      return;
    Operation *constant = op->getOperand(1).getDefiningOp();
    auto value = isNamed(constant, "stablehlo.constant")
                     ? constant->getAttrOfType<DenseIntElementsAttr>("value")
                     : nullptr;
    if (!value || value.size() != 1)
      return;
    numbers.push_back(int64_t((*value.begin()).getLimitedValue(INT32_MAX)));
  }
  id->setDiscardableAttr(foreign::digitAttribute,
                         DenseI64ArrayAttr::get(id->getContext(), numbers));
}

static LogicalResult lift(Operation *op, bool hasOneDevice) {
  if (failed(refuseGspmd(op->getLoc(), op->getRawDictionaryAttrs(), hasOneDevice)))
    return failure();
  if (auto function = dyn_cast<func::FuncOp>(op))
    return liftSignature(function, hasOneDevice);
  if (Attribute list = op->getDiscardableAttr(shardingName)) {
    const auto shardings = splitPerValue(op, list, op->getNumResults());
    if (failed(shardings))
      return failure();
    op->removeDiscardableAttr(shardingName);
    for (auto [result, sharding] : llvm::zip_equal(op->getResults(), *shardings))
      constrainUses(result, sharding);
  }
  if (op->getName().getDialectNamespace() != "sdy")
    return success();
  if (isNamed(op, "sdy.named_computation"))
    return inlineNamedComputation(op);

  if (isNamed(op, "sdy.constant")) {
    OpBuilder builder(op);
    op->replaceAllUsesWith(builder.create(op->getLoc(), builder.getStringAttr("stablehlo.constant"),
                                          {}, op->getResultTypes(),
                                          op->getAttrDictionary().getValue()));
    op->erase();
  } else if (op->getNumOperands() == 1 && op->getNumRegions() == 0 && !isNamed(op, "sdy.return") &&
             !canBeSplit(op->getOperand(0))) {
    if (!llvm::equal(op->getResultTypes(), op->getOperandTypes()) && op->getNumResults() > 0)
      return op->emitOpError("must give a result of its operand's type");
    op->replaceAllUsesWith(op->getOperands().take_front(op->getNumResults()));
    op->erase();
  }
  return success();
}

namespace {

struct LiftShardings : impl::LiftShardingsPassBase<LiftShardings> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto isMany = [&](StringRef name) {
      auto count = module->getAttrOfType<IntegerAttr>(name);
      return count && count.getValue().ugt(1);
    };
    if (isMany("mhlo.num_replicas")) {
      (void)emitError(module.getLoc(), Error{"the module is one of several replicas, as pmap once "
                                             "made them, and so has no mesh",
                                             "write the function with jax.shard_map"});
      return signalPassFailure();
    }
    const bool hasOneDevice = !isMany("mhlo.num_partitions");
    SmallVector<Operation *> ids;
    const WalkResult result = module.walk([&](Operation *op) {
      if (isNamed(op, "stablehlo.partition_id"))
        ids.push_back(op);
      return WalkResult(lift(op, hasOneDevice));
    });
    if (result.wasInterrupted())
      return signalPassFailure();
    llvm::for_each(ids, markDigit);
  }
};

} // namespace
} // namespace kerf
