// The assembly of meshes, axes and layouts.

#include "kerf/Dialect/Dist.h"
#include "kerf/Layout/Mesh.h"

#include "mlir/IR/DialectImplementation.h"

using namespace kerf;
using namespace kerf::dist;

Attribute MeshAttr::parse(AsmParser &parser, Type) {
  SmallVector<StringAttr> names;
  SmallVector<int64_t> sizes;
  SMLoc location = parser.getCurrentLocation();
  auto parseEntry = [&]() -> ParseResult {
    StringRef name;
    if (parser.parseKeyword(&name) || parser.parseEqual() ||
        parser.parseInteger(sizes.emplace_back()))
      return failure();
    names.push_back(parser.getBuilder().getStringAttr(name));
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, parseEntry))
    return {};
  if (failed(verify([&] { return parser.emitError(location); }, names, sizes)))
    return {};
  return get(parser.getContext(), names, sizes);
}

void MeshAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(llvm::zip_equal(getNames(), getSizes()), printer, [&](auto axis) {
    printer << std::get<0>(axis).getValue() << " = " << std::get<1>(axis);
  });
  printer << '>';
}

LogicalResult MeshAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<StringAttr> names, ArrayRef<int64_t> sizes) {
  Mesh mesh;
  for (auto [name, size] : llvm::zip_equal(names, sizes))
    if (Status added = mesh.addAxis(name, size); !added.ok())
      return emitError() << added.error().message;
  return success();
}

static ParseResult parseAxis(AsmParser &parser, SmallVectorImpl<AxisAttr> &axes) {
  StringRef name;
  int64_t size = 0, stride = 1;
  if (parser.parseKeyword(&name))
    return failure();
  if (succeeded(parser.parseOptionalLParen())) {
    if (parser.parseInteger(size) || parser.parseKeyword("by") || parser.parseInteger(stride) ||
        parser.parseRParen())
      return failure();
    if (size < 1 || stride < 1)
      return parser.emitError(parser.getNameLoc(), "a part of an axis needs positive numbers");
  }
  axes.push_back(
      AxisAttr::get(parser.getContext(), parser.getBuilder().getStringAttr(name), size, stride));
  return success();
}

static void printAxes(AsmPrinter &printer, ArrayRef<AxisAttr> axes, StringRef separator) {
  auto printAxis = [&](AxisAttr axis) {
    printer << axis.getName().getValue();
    if (axis.getSize())
      printer << '(' << axis.getSize() << " by " << axis.getStride() << ')';
  };
  llvm::interleave(axes, printer, printAxis, separator);
}

Attribute AxisAttr::parse(AsmParser &parser, Type) {
  SmallVector<AxisAttr> axes;
  if (parser.parseLess() || parseAxis(parser, axes) || parser.parseGreater())
    return {};
  return axes[0];
}

void AxisAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printAxes(printer, *this, "");
  printer << '>';
}

Attribute AxesAttr::parse(AsmParser &parser, Type) {
  SmallVector<AxisAttr> axes;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                     [&] { return parseAxis(parser, axes); }))
    return {};
  return get(parser.getContext(), axes);
}

void AxesAttr::print(AsmPrinter &printer) const {
  printer << '[';
  printAxes(printer, getAxes(), ", ");
  printer << ']';
}

Attribute LayoutAttr::parse(AsmParser &parser, Type type) {
  MLIRContext *context = parser.getContext();
  SmallVector<AxesAttr> dims;
  auto parseDim = [&]() -> ParseResult {
    SmallVector<AxisAttr> axes;
    if (failed(parser.parseOptionalKeyword("_"))) {
      do {
        if (parseAxis(parser, axes))
          return failure();
      } while (succeeded(parser.parseOptionalStar()));
    }
    dims.push_back(AxesAttr::get(context, axes));
    return success();
  };
  if (parser.parseLess() || parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseDim))
    return {};

  StringRef word = "sum";
  Attribute pending = AxesAttr::get(context, {});
  if (succeeded(parser.parseOptionalKeyword(&word, {"sum", "max"})))
    pending = AxesAttr::parse(parser, {});
  if (!pending || parser.parseGreater())
    return {};
  // With nothing pending the word is not printed, so it must not tell two layouts apart.
  auto axes = cast<AxesAttr>(pending);
  Attribute layout =
      get(context, dims, axes, *symbolizeReduction(axes.getAxes().empty() ? "sum" : word));
  // MLIR gives any `: type` that follows an attribute to the attribute. After a layout it is that
  // of a dist.constraint, whose parser takes it from here.
  return type && !isa<NoneType>(type) ? ArrayAttr::get(context, {layout, TypeAttr::get(type)})
                                      : layout;
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<[";
  llvm::interleaveComma(getDims(), printer, [&](AxesAttr dim) {
    if (dim.getAxes().empty())
      printer << '_';
    printAxes(printer, dim.getAxes(), " * ");
  });
  printer << ']';
  if (!getPending().getAxes().empty()) {
    printer << ' ' << stringifyReduction(getReduction()) << ' ';
    getPending().print(printer);
  }
  printer << '>';
}
