// Does for the stand-in dialects' ops what MLIR's verifier does for registered ones.

#include "Syntax/CheckOps.h"

#include "Syntax/OpChecker.h"
#include "kerf/Import/Limits.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace kerf::foreign {

constexpr StringRef dialects[] = {"stablehlo", "chlo", "sdy"};

static bool isStandIn(Operation *op) {
  return !op->isRegistered() && llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

static bool isReturn(Operation *op) {
  return op->getName().stripDialect() == "return" && isStandIn(op);
}

static const OpConstraints *constraintsOf(Operation *op) {
  static const auto all = [] {
    DenseMap<StringRef, const OpConstraints *> rows;
    for (const ArrayRef<OpConstraints> table :
         {elementwiseConstraints(), shapeConstraints(), contractionConstraints(),
          indexingConstraints(), programConstraints()})
      for (const OpConstraints &row : table)
        for (const StringRef name : llvm::split(row.names, ' '))
          rows[name] = &row;
    return rows;
  }();
  StringRef name = op->getName().getStringRef();
  name.consume_front("stablehlo.");
  return all.lookup(name);
}

/// The generic form's `<{...}>` is hidden from whatever lists or copies an op's attributes.
static void flattenProperties(OpChecker &c) {
  Attribute &stored = *c.op->getPropertiesStorage().as<Attribute *>();
  auto properties = dyn_cast_or_null<DictionaryAttr>(stored);
  if (!stored || !c.require(properties != nullptr, "needs its properties to be a dictionary"))
    return;
  NamedAttrList all(c.op->getAttrs());
  all.append(properties.getValue());
  if (const auto twice = all.findDuplicate()) {
    c.require(false, "has the attribute ", twice->getName(), " twice");
    return;
  }
  stored = {};
  c.op->setAttrs(all.getDictionary(c.op->getContext()));
}

static void checkPlace(OpChecker &c) {
  Operation *op = c.op, *parent = op->getParentOp();
  c.require(op->getNumSuccessors() == 0, "cannot branch");
  const bool isMesh = op->getName().getStringRef() == "sdy.mesh";
  c.require(isa<ModuleOp>(parent) == isMesh, "belongs in a ", isMesh ? "module" : "function");
  auto function = dyn_cast<func::FuncOp>(parent);
  if (isReturn(op))
    c.require(!op->getNextNode() && (function || isStandIn(parent)),
              "must end a function or a region");
  else
    c.require(isMesh || op->getNextNode(), "must be followed by a return");
  if (isReturn(op) && function)
    c.require(llvm::equal(op->getOperandTypes(), function.getResultTypes()),
              "must return the function's result types");
  for (Region &region : op->getRegions())
    c.require(region.hasOneBlock() && !region.front().empty() && isReturn(&region.front().back()),
              "needs each region to be one block that ends with a return");
}

static void checkType(OpChecker &c, Type type, bool mustBeTensor) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor) {
    c.require(!mustBeTensor && !isa<ShapedType>(type) && !type.isIntOrIndexOrFloat(),
              "needs a tensor of known rank, but has ", type);
    return;
  }
  c.require(kindOf(tensor.getElementType()) != 0, "has ", type,
            ", whose elements kerf does not know");
  int64_t elements = 1;
  for (const int64_t size : tensor.getShape())
    elements = narrow(Wide{elements} * std::max<int64_t>(size, 1));
  c.require(tensor.getRank() <= limits::rank && elements <= limits::elements, "has ", type,
            ", which is past the limits of ", limits::rank, " dimensions and 2^",
            llvm::Log2_64(limits::elements), " elements");
}

/// Aliases can make a tuple far larger than its text, so this stops at a limit.
static void checkParts(OpChecker &c, Type type, bool mustBeTensor) {
  constexpr size_t mostParts = 1 << 14;
  SmallVector<Type> parts{type};
  for (size_t next = 0; next < parts.size(); ++next)
    if (auto tuple = dyn_cast<TupleType>(parts[next])) {
      llvm::append_range(parts, tuple);
      if (!c.require(parts.size() <= mostParts, "has a tuple of more than ", mostParts, " parts"))
        return;
    }
  for (const Type part : parts)
    checkType(c, part, mustBeTensor);
}

static void checkOp(OpChecker &c) {
  Operation *op = c.op;
  const OpConstraints *row = constraintsOf(op);
  const bool takesTensors = row && !row->takesAnyValue;
  for (const Type type : op->getOperandTypes())
    checkParts(c, type, takesTensors);
  for (const Type type : op->getResultTypes())
    checkParts(c, type, takesTensors);
  // An op that is unknown here is refused by name when nothing converts it.
  if (!row)
    return;
  auto count = [&](StringRef what, int wanted, unsigned actual) {
    c.require(wanted == OpConstraints::many || wanted == actual, "needs ", wanted, " ", what,
              wanted == 1 ? "" : "s", ", but has ", actual);
  };
  count("operand", row->operands, op->getNumOperands());
  count("result", row->results, op->getNumResults());
  count("region", row->regions, op->getNumRegions());
  if (c.ok())
    row->check(c);
}

/// MLIR takes an unknown op's region for a graph, where a use may come before its definition.
static void checkOrder(OpChecker &c) {
  for (OpOperand &use : c.op->getOpOperands()) {
    Operation *source = use.get().getDefiningOp();
    if (!source || source->getParentOp()->isRegistered())
      continue;
    Operation *user = source->getBlock()->findAncestorOpInBlock(*c.op);
    c.require(user && source != user && source->isBeforeInBlock(user), "uses operand ",
              use.getOperandNumber(), " before it is defined");
  }
}

LogicalResult checkAgain(Operation *op) {
  SymbolTableCollection symbols;
  OpChecker checker(op, symbols);
  if (isStandIn(op))
    checkOp(checker);
  return success(checker.ok());
}

LogicalResult checkModule(ModuleOp module) {
  if (llvm::none_of(dialects,
                    [&](StringRef name) { return module.getContext()->getLoadedDialect(name); }))
    return success();
  SymbolTableCollection symbols;
  const WalkResult result = module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    OpChecker checker(op, symbols);
    checkOrder(checker);
    if (isStandIn(op)) {
      flattenProperties(checker);
      checkPlace(checker);
      checkOp(checker);
    }
    if (!checker.ok() || !isReturn(op) || !isa<func::FuncOp>(op->getParentOp()))
      return WalkResult(success(checker.ok()));
    // JAX ends some functions with StableHLO's return.
    OpBuilder b(op);
    func::ReturnOp::create(b, op->getLoc(), op->getOperands());
    op->erase();
    return WalkResult::skip();
  });
  return failure(result.wasInterrupted());
}

} // namespace kerf::foreign
