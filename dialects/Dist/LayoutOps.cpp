// The ops that ask for a layout.

#include "kerf/Dialect/Backward.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"
#include "kerf/Layout/AxisRoles.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/OpImplementation.h"

using namespace kerf;
using namespace kerf::dist;

ParseResult ConstraintOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand input;
  Attribute layout;
  Type type;
  if (parser.parseOperand(input) || parser.parseKeyword("to"))
    return failure();
  const SMLoc place = parser.getCurrentLocation();
  if (parser.parseAttribute(layout))
    return failure();
  // See LayoutAttr::parse.
  if (auto pair = dyn_cast<ArrayAttr>(layout); pair && pair.size() == 2 && isa<TypeAttr>(pair[1])) {
    layout = pair[0];
    type = cast<TypeAttr>(pair[1]).getValue();
  }
  auto &properties = state.getOrAddProperties<Properties>();
  properties.layout = dyn_cast<LayoutAttr>(layout);
  if (!properties.layout)
    return parser.emitError(place, "expected a #dist.layout");
  if (!type) {
    auto failsAfter = [&](StringRef keyword, auto &attribute) {
      return succeeded(parser.parseOptionalKeyword(keyword)) &&
             failed(parser.parseCustomAttributeWithFallback(attribute));
    };
    if (failsAfter("open", properties.open) || failsAfter("replicated", properties.replicated) ||
        failsAfter("priorities", properties.priorities) ||
        failsAfter("factors", properties.factors) || failsAfter("for", properties.seed))
      return failure();
    if (succeeded(parser.parseOptionalKeyword("implicit")))
      properties.implicit = parser.getBuilder().getUnitAttr();
    if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type))
      return failure();
  }
  state.addTypes(type);
  return parser.resolveOperand(input, type, state.operands);
}

void ConstraintOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInput() << " to " << Attribute(getLayout());
  auto printAfter = [&](StringRef keyword, auto attribute) {
    if (!attribute)
      return;
    printer << ' ' << keyword << ' ';
    printer.printStrippedAttrOrType(attribute);
  };
  printAfter("open", getOpenAttr());
  printAfter("replicated", getReplicatedAttr());
  printAfter("priorities", getPrioritiesAttr());
  printAfter("factors", getFactorsAttr());
  printAfter("for", getSeedAttr());
  if (getImplicit())
    printer << " implicit";
  printer.printOptionalAttrDict((*this)->getDiscardableAttrDictionary().getValue());
  printer << " : " << Type(getType());
}

/// The checks that need no mesh.
static Status checkForm(ConstraintOp op) {
  const LayoutAttr layout = op.getLayout();
  const int64_t rank = std::ssize(layout.getDims());
  const std::optional<ArrayRef<int64_t>> factors = op.getFactors();
  if (!factors && rank != rankOf(op))
    return Error{"the constraint's layout is for rank " + std::to_string(rank) +
                     ", but the tensor has rank " + std::to_string(rankOf(op)),
                 "give each dimension its axes, or '_' to keep it whole"};
  if (factors && (std::ssize(*factors) != rankOf(op) || !llvm::is_sorted(*factors) ||
                  llvm::any_of(*factors, [&](int64_t dim) { return dim < 0 || dim >= rank; })))
    return Error{"the constraint's 'factors' must name a dimension of the layout for each of the "
                 "tensor's, in order"};
  if (llvm::any_of(op.getOpen().value_or(ArrayRef<int64_t>()),
                   [&](int64_t dim) { return dim < 0 || dim >= rank; }))
    return Error{"the constraint's 'open' must name dimensions of the layout"};
  if (const auto priorities = op.getPriorities();
      priorities && (std::ssize(*priorities) != rank ||
                     llvm::any_of(*priorities, [](int64_t priority) { return priority < 0; })))
    return Error{"the constraint's 'priorities' must give each dimension a number from 0 up"};
  if (!layout.getPending().getAxes().empty())
    return Error{"a constraint cannot leave a reduction pending",
                 "remove the layout's " + quote(stringifyReduction(layout.getReduction()))};
  for (AxesAttr axes : layout.getDims())
    for (AxisAttr axis : axes.getAxes())
      if (axis.getName() == nameOf(AxisRole::Pipeline))
        return Error{"a constraint uses the axis 'pp', which splits the layers and no tensor",
                     "use another axis there, and --split-points to say where the stages begin"};
  if (op->hasAttr(attr::layout))
    return Error{"a constraint has a 'dist.layout' beside its own layout", "remove the attribute"};
  return {};
}

LogicalResult ConstraintOp::verify() {
  Status status = checkForm(*this);
  // The mesh may come later, from the options. kerf-seed-layouts then verifies the op again.
  if (const LayoutTable layouts(*this); status.ok() && layouts.mesh().numAxes() > 0) {
    if (status = layouts.check(getLayout().getDims()); status.ok() && getReplicated())
      status = layouts.check(getReplicatedAttr());
    if (!status.ok())
      status = Error{"the constraint does not fit the mesh: " + status.error().message,
                     status.error().remedy};
  }
  return status.ok() ? success() : kerf::emitError(getLoc(), status.error());
}

static int64_t layoutDimOf(ConstraintOp op, unsigned dim) {
  return op.getFactors() ? (*op.getFactors())[dim] : int64_t(dim);
}

bool ConstraintOp::isOpen(unsigned dim) {
  return getOpen() && llvm::is_contained(*getOpen(), layoutDimOf(*this, dim));
}

int64_t ConstraintOp::priorityOf(unsigned dim) {
  return getPriorities() ? (*getPriorities())[layoutDimOf(*this, dim)] : 0;
}

void ConstraintOp::setUnfactoredLayout(LayoutAttr layout) {
  const auto dims = llvm::seq(rankOf(*this));
  if (getOpen())
    setOpen(ArrayRef(llvm::filter_to_vector(dims, [&](int64_t dim) { return isOpen(dim); })));
  if (getPriorities())
    setPriorities(
        ArrayRef(llvm::map_to_vector(dims, [&](int64_t dim) { return priorityOf(dim); })));
  setLayoutAttr(layout);
  removeFactorsAttr();
}

ShardingRule ConstraintOp::getShardingRule() { return ShardingRule::pointwise(shapeOf(*this), 1); }

void ConstraintOp::splitFactors(const ShardingRule &, ArrayRef<unsigned> parts) {
  if (llvm::all_of(parts, [](unsigned count) { return count == 1; }))
    return;
  SmallVector<int64_t> factors;
  for (auto [dim, count] : llvm::enumerate(parts))
    factors.append(count, layoutDimOf(*this, dim));
  setFactors(ArrayRef(factors));
}

OpKind ConstraintOp::getKind() { return OpKind::Movement; }

/// Propagation has filled in the open dimensions by now, so the gradient's are closed.
Value ConstraintOp::gradient(Backward &b, unsigned) {
  auto same = ConstraintOp::create(b.builder, b.location, b.incoming, getLayout(), getImplicit());
  same.setFactorsAttr(getFactorsAttr());
  same.setSeedAttr(getSeedAttr());
  return same;
}

ShardingRule BucketOp::getShardingRule() { return ShardingRule::pointwise(shapeOf(*this), 1); }

Value BucketOp::gradient(Backward &b, unsigned) { return b.incoming; }
