// The dialect, its attribute, and the attributes that name a model's tensors.

#include "../DiscardableAttrs.h"
#include "RuleAttribute.h"

#include "kerf/Dialect/Kerf.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kerf;

static ParseResult parseIntegers(AsmParser &parser, SmallVector<int64_t> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                        [&] { return parser.parseInteger(values.emplace_back()); });
}

static void printIntegers(AsmPrinter &printer, ArrayRef<int64_t> values) {
  printer << '[';
  llvm::interleaveComma(values, printer);
  printer << ']';
}

#include "kerf/Dialect/KerfDialect.cpp.inc"
#include "kerf/Dialect/KerfEnums.cpp.inc"
#include "kerf/Dialect/KerfInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "kerf/Dialect/KerfAttrs.cpp.inc"

void KerfDialect::initialize() {
  addAttributes<StepPhaseAttr, ViewAttr>();
  addOperations<
#define GET_OP_LIST
#include "kerf/Dialect/KerfOps.cpp.inc"
      >();
}

ViewAttr ViewAttr::identity(MLIRContext *context, ArrayRef<int64_t> shape) {
  size_t rank = shape.size();
  return get(context, shape, SmallVector<int64_t>(rank, 0),
             llvm::to_vector(llvm::seq<int64_t>(rank)), SmallVector<int64_t>(rank, 1));
}

/// Whether every element of a value of this shape lies inside the named tensor.
static bool fits(ViewAttr view, ArrayRef<int64_t> shape) {
  size_t rank = view.getShape().size();
  if (view.getStart().size() != rank || view.getDims().size() != shape.size() ||
      view.getSteps().size() != shape.size())
    return false;
  auto last = llvm::to_vector_of<double>(view.getStart());
  for (auto [size, dim, step] : llvm::zip_equal(shape, view.getDims(), view.getSteps())) {
    if (dim < 0 || dim >= int64_t(rank) || step < 1)
      return false;
    last[dim] += double(size - 1) * step;
  }
  return llvm::all_of(llvm::seq(rank), [&](size_t dim) {
    return view.getStart()[dim] >= 0 && last[dim] < view.getShape()[dim];
  });
}

static LogicalResult verifyAgainstTable(Operation *op, AttributePlace place,
                                        NamedAttribute attribute) {
  static const DeclaredAttribute table[] = {KERF_KERF_ATTRIBUTE_TABLE};
  return verifyDeclared(table, op, place, attribute);
}

static LogicalResult verifyTensorAttribute(Operation *op, AttributePlace place, Type type,
                                           NamedAttribute attribute) {
  if (failed(verifyAgainstTable(op, place, attribute)))
    return failure();
  const StringRef name = attribute.getName();
  // A local function's views are checked against dist.shape, which is larger still.
  if (auto tensor = dyn_cast<RankedTensorType>(type);
      name == attr::view &&
      !(tensor && fits(cast<ViewAttr>(attribute.getValue()), tensor.getShape())))
    return op->emitError() << "'" << name << "' is not a view that holds a " << type;
  if (name == attr::update) {
    const APInt index = cast<IntegerAttr>(attribute.getValue()).getValue();
    ArrayRef<Type> arguments = cast<FunctionOpInterface>(op).getArgumentTypes();
    if (index.uge(arguments.size()) || arguments[index.getZExtValue()] != type)
      return op->emitError() << "'" << name << "' must be the number of an argument of " << type;
  }
  return success();
}

LogicalResult KerfDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                    NamedAttribute attribute) {
  return verifyTensorAttribute(op, AttributePlace::Argument,
                               cast<FunctionOpInterface>(op).getArgumentTypes()[index], attribute);
}

LogicalResult KerfDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                                       NamedAttribute attribute) {
  return verifyTensorAttribute(op, AttributePlace::Result,
                               cast<FunctionOpInterface>(op).getResultTypes()[index], attribute);
}

LogicalResult KerfDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (failed(verifyAgainstTable(op, placeOf(op), attribute)))
    return failure();
  if (attribute.getName() == attr::rule)
    return verifyRuleAttribute(op, cast<DictionaryAttr>(attribute.getValue()));
  if (attribute.getName() != attr::version)
    return success();
  const APInt version = cast<IntegerAttr>(attribute.getValue()).getValue();
  if (version.slt(1))
    return op->emitError() << "'" << attr::version << "' must be a positive integer";
  if (version.sgt(irVersion))
    return op->emitError() << "this module is of version " << llvm::toString(version, 10, true)
                           << ", and this kerf reads up to version " << irVersion
                           << "; use a newer kerf";
  return success();
}
