// The dialect, and the checks on the attributes that it puts on other ops.

#include "../DiscardableAttrs.h"

#include "kerf/Dialect/Diagnostics.h"
#include "kerf/Dialect/Roles.h"
#include "kerf/Layout/AxisRoles.h"
#include "kerf/Layout/Schedule.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace kerf;
using namespace kerf::dist;

#include "kerf/Dialect/DistDialect.cpp.inc"
#include "kerf/Dialect/DistEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "kerf/Dialect/DistAttrs.cpp.inc"

void DistDialect::initialize() {
  addAttributes<MeshAttr, AxisAttr, AxesAttr, LayoutAttr, SeedAttr>();
  addOperations<
#define GET_OP_LIST
#include "kerf/Dialect/DistOps.cpp.inc"
      >();
}

static LogicalResult report(Operation *op, const Status &status) {
  return status.ok() ? success() : reportAs(op->emitError(), status.error());
}

static LogicalResult verifyLayout(Operation *op, Attribute value, Type type) {
  auto layout = dyn_cast<LayoutAttr>(value);
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!layout || !tensor)
    return op->emitError() << "'" << attr::layout << "' must be a #dist.layout, on a tensor";
  return report(op, LayoutTable(op).check(layout, tensor.getRank()));
}

/// `shape` must be one that `layout` cuts into shards of `type`.
static LogicalResult verifyShape(Operation *op, Attribute shape, Attribute layout, Type type) {
  Operation *function = isa<FunctionOpInterface>(op) ? op : op->getParentOp();
  if (!function || !function->hasAttr(attr::local))
    return op->emitError() << "'" << attr::shape << "' belongs in a local function";
  if (layout && failed(verifyLayout(op, layout, type)))
    return failure();
  auto sizes = dyn_cast<DenseI64ArrayAttr>(shape);
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!sizes || !tensor || !layout || sizes.size() != tensor.getRank() ||
      ArrayRef<int64_t>(LayoutTable(op).fromAttr(cast<LayoutAttr>(layout)).localShape(sizes)) !=
          tensor.getShape())
    return op->emitError() << "'" << attr::shape << "' must be a shape that '" << attr::layout
                           << "' cuts into shards of " << type;
  return success();
}

static LogicalResult verifyBelow(Operation *op, NamedAttribute attribute, int64_t limit) {
  auto number = cast<IntegerAttr>(attribute.getValue());
  if (!number.getType().isSignlessInteger(64) || number.getValue().uge(limit))
    return op->emitError() << "'" << attribute.getName().getValue() << "' must be an i64 below "
                           << limit << ", and not negative";
  return success();
}

static LogicalResult verifySchedule(Operation *op, ArrayAttr rows) {
  std::optional<Axis> axis = LayoutTable(op).stageAxis();
  if (!axis || axis->size != rows.size())
    return op->emitError() << "'" << attr::schedule << "' needs a row for each rank of 'pp'";
  Result<Schedule> schedule =
      Schedule::parse(llvm::to_vector_of<std::string>(rows.getAsValueRange<StringAttr>()));
  return report(op, schedule.ok() ? Status() : schedule.error());
}

static LogicalResult verifyRoles(Operation *op, DictionaryAttr axes) {
  AxisRoles roles;
  for (NamedAttribute entry : axes)
    if (auto axis = dyn_cast<StringAttr>(entry.getValue());
        !axis || !roles.try_emplace(axis.str(), entry.getName().str()).second)
      return op->emitError() << "'" << attr::roles << "' needs another axis's name for each role";
  return report(op, checkRoles(roles, LayoutTable(op).mesh()));
}

namespace kerf::dist {
static bool isBucketKey(Attribute value) {
  auto pair = dyn_cast<ArrayAttr>(value);
  return pair && pair.size() == 2 && isa<StringAttr>(pair[1]);
}
} // namespace kerf::dist

static LogicalResult verifyAgainstTable(Operation *op, AttributePlace place,
                                        NamedAttribute attribute) {
  static const DeclaredAttribute table[] = {KERF_DIST_ATTRIBUTE_TABLE};
  return verifyDeclared(table, op, place, attribute);
}

static LogicalResult verifyTensorAttribute(Operation *op, AttributePlace place,
                                           NamedAttribute attribute, Type type, Attribute layout) {
  if (failed(verifyAgainstTable(op, place, attribute)))
    return failure();
  StringRef name = attribute.getName();
  if (name == attr::layout)
    return verifyLayout(op, attribute.getValue(), type);
  if (name == attr::shape)
    return verifyShape(op, attribute.getValue(), layout, type);
  if (name == attr::confine)
    return report(op, LayoutTable(op).check(cast<AxesAttr>(attribute.getValue())));
  return name == attr::stage ? verifyBelow(op, attribute, Schedule::maxStages) : success();
}

LogicalResult DistDialect::verifyRegionArgAttribute(Operation *op, unsigned, unsigned index,
                                                    NamedAttribute attribute) {
  auto function = cast<FunctionOpInterface>(op);
  return verifyTensorAttribute(op, AttributePlace::Argument, attribute,
                               function.getArgumentTypes()[index],
                               function.getArgAttr(index, attr::layout));
}

LogicalResult DistDialect::verifyRegionResultAttribute(Operation *op, unsigned, unsigned index,
                                                       NamedAttribute attribute) {
  auto function = cast<FunctionOpInterface>(op);
  return verifyTensorAttribute(op, AttributePlace::Result, attribute,
                               function.getResultTypes()[index],
                               function.getResultAttr(index, attr::layout));
}

LogicalResult DistDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (failed(verifyAgainstTable(op, placeOf(op), attribute)))
    return failure();
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  if (name == attr::layout) {
    auto several = dyn_cast<ArrayAttr>(value);
    ArrayRef<Attribute> layouts = several ? several.getValue() : ArrayRef(value);
    if (layouts.size() != op->getNumResults())
      return op->emitError() << "'" << name << "' needs one layout for each result";
    for (auto [layout, type] : llvm::zip_equal(layouts, op->getResultTypes()))
      if (failed(verifyLayout(op, layout, type)))
        return failure();
    return success();
  }
  if (name == attr::shape) {
    if (op->getNumResults() == 0)
      return op->emitError() << "'" << name << "' belongs on an op with a result";
    Attribute layout = op->getDiscardableAttr(attr::layout);
    auto layouts = dyn_cast_or_null<ArrayAttr>(layout), shapes = dyn_cast<ArrayAttr>(value);
    if (!layouts || !shapes || layouts.size() != shapes.size() ||
        shapes.size() != op->getNumResults())
      return verifyShape(op, value, layout, op->getResultTypes()[0]);
    for (auto [shape, own, type] : llvm::zip_equal(shapes, layouts, op->getResultTypes()))
      if (failed(verifyShape(op, shape, own, type)))
        return failure();
    return success();
  }
  if (name == attr::confine)
    return report(op, LayoutTable(op).check(cast<AxesAttr>(value)));
  if (name == attr::roles)
    return verifyRoles(op, cast<DictionaryAttr>(value));
  if (name == attr::schedule)
    return verifySchedule(op, cast<ArrayAttr>(value));
  if (name == attr::rank) {
    const std::optional<Axis> axis = LayoutTable(op).stageAxis();
    return axis ? verifyBelow(op, attribute, axis->size)
                : op->emitError() << "'" << name << "' needs a mesh with the axis 'pp'";
  }
  constexpr int64_t maxPieces = 32;
  return name == attr::pieces ? verifyBelow(op, attribute, maxPieces + 1) : success();
}
