// The dialect, its attribute, and the attributes that name a model's tensors.

#include "kerf/Dialect/Conventions.h"
#include "kerf/Dialect/Kerf.h"
#include "kerf/Dialect/Pinned.h"
#include "kerf/Dialect/Statistics.h"
#include "kerf/Dialect/TrainingNotes.h"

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
  addAttributes<ViewAttr>();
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

static LogicalResult verifyTensorAttribute(Operation *op, Type type, NamedAttribute attribute,
                                           ArrayRef<StringRef> allowed) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  if (!llvm::is_contained(allowed, name))
    return op->emitError() << "unknown attribute '" << name << "'; here the attributes are "
                           << llvm::join(allowed, ", ");
  if (name == attr::view) {
    auto view = dyn_cast<ViewAttr>(value);
    auto tensor = dyn_cast<RankedTensorType>(type);
    // A local function's views are checked against dist.shape, which is larger still.
    if (!view || !tensor || !fits(view, tensor.getShape()))
      return op->emitError() << "'" << name << "' is not a view that holds a " << type;
    return success();
  }
  if (name == attr::aliases) {
    auto names = dyn_cast<ArrayAttr>(value);
    if (!names || !llvm::all_of(names, llvm::IsaPred<StringAttr>))
      return op->emitError() << "'" << name << "' must be an array of strings";
    return success();
  }
  if (name == attr::update) {
    auto index = dyn_cast<IntegerAttr>(value);
    ArrayRef<Type> arguments = cast<FunctionOpInterface>(op).getArgumentTypes();
    if (!index || index.getValue().uge(arguments.size()) ||
        arguments[index.getValue().getZExtValue()] != type)
      return op->emitError() << "'" << name << "' must be the number of an argument of " << type;
    return success();
  }
  if (llvm::is_contained({attr::watch, attr::statistics, attr::conventions, attr::training}, name))
    return isa<DictionaryAttr>(value) ? success()
                                      : op->emitError() << "'" << name << "' must be a dictionary";
  if (name != attr::buffer && !isa<StringAttr>(value))
    return op->emitError() << "'" << name << "' must be a string";
  return success();
}

LogicalResult KerfDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                    NamedAttribute attribute) {
  return verifyTensorAttribute(
      op, cast<FunctionOpInterface>(op).getArgumentTypes()[index], attribute,
      {attr::input, attr::param, attr::buffer, attr::storage, attr::aliases, attr::view,
       attr::state, attr::setting, attr::initial});
}

LogicalResult KerfDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                                       NamedAttribute attribute) {
  return verifyTensorAttribute(
      op, cast<FunctionOpInterface>(op).getResultTypes()[index], attribute,
      {attr::output, attr::view, attr::gradient, attr::update, attr::watch});
}

LogicalResult KerfDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  // The lowering ignores these marks where they do not apply.
  if (llvm::is_contained({attr::inPlace, attr::parametersApart, attr::pinned},
                         attribute.getName()) &&
      isa<UnitAttr>(attribute.getValue()))
    return success();
  if (attribute.getName() != attr::version)
    return verifyTensorAttribute(
        op, Type(), attribute,
        {attr::weights, attr::statistics, attr::conventions, attr::training});
  auto version = dyn_cast<IntegerAttr>(attribute.getValue());
  if (!version || version.getValue().slt(1))
    return op->emitError() << "'" << attr::version << "' must be a positive integer";
  if (version.getValue().sgt(irVersion))
    return op->emitError() << "this module is of version " << attribute.getValue()
                           << ", and this kerf reads up to version " << irVersion
                           << "; use a newer kerf";
  return success();
}

StringRef kerf::modulePath(Location location) {
  // The walk takes far longer than the usual case needs.
  auto name =
      isa<NameLoc>(location) ? cast<NameLoc>(location) : location->findInstanceOf<NameLoc>();
  return name ? name.getName().getValue() : "";
}
