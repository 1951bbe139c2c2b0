#include "kerf/Dialect/Seeds.h"

#include "kerf/Support/Formatting.h"

#include "mlir/IR/DialectImplementation.h"

namespace kerf {

using dist::SeedAttr;

Attribute SeedAttr::parse(AsmParser &parser, Type) {
  StringRef keyword;
  if (parser.parseLess() || parser.parseKeyword(&keyword))
    return {};
  const std::optional<SeedKind> kind = symbolizeSeedKind(keyword);
  if (!kind) {
    parser.emitError(parser.getNameLoc()) << "there is no kind of seed " << quote(keyword);
    return {};
  }
  std::string name;
  (void)parser.parseOptionalString(&name);
  const bool withFsdp = succeeded(parser.parseOptionalKeyword("with_fsdp"));
  return parser.parseGreater() ? Attribute() : get(parser.getContext(), *kind, name, withFsdp);
}

void SeedAttr::print(AsmPrinter &printer) const {
  printer << '<' << stringifyEnum(getKind());
  if (!getName().empty()) {
    printer << ' ';
    printer.printString(getName());
  }
  printer << (getWithFsdp() ? " with_fsdp>" : ">");
}

SeedAttr seedOf(NamedTensor tensor) {
  const Attribute seed = tensor.get(attr::seed);
  if (auto words = dyn_cast_or_null<StringAttr>(seed))
    return SeedAttr::get(words.getContext(), SeedKind::Other, words.getValue());
  return cast_or_null<SeedAttr>(seed);
}

static std::string describeChooser(SeedAttr seed) {
  switch (seed.getKind()) {
  case SeedKind::LayoutMap:
    return "the layout map's " + quote(seed.getName());
  case SeedKind::Constraint:
    return "a constraint";
  case SeedKind::Axis:
    return "the " + seed.getName().str() + " axis";
  case SeedKind::DataParallelism:
    return "data parallelism";
  case SeedKind::TpSolver:
    return "the tp solver";
  case SeedKind::Backend:
    return "the backend";
  case SeedKind::EarlierCompile:
    return "an earlier compile";
  case SeedKind::Sharding:
    return "the module's sharding";
  case SeedKind::Heads:
  case SeedKind::Stripes:
    return "context parallelism";
  case SeedKind::Other:
    return seed.getName().str();
  }
  llvm_unreachable("the parser accepts no other kind");
}

std::string describeSeed(SeedAttr seed) {
  return seed ? describeChooser(seed) + (seed.getWithFsdp() ? " with fsdp" : "") : "propagation";
}

} // namespace kerf
