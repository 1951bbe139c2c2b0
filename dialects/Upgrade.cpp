// From version 1 to 2: the name in each op's location becomes its kerf.scope, and each kerf.barrier
// becomes the op for the job that it had.
//
//   id 3 * block + kind, with dist.bucket    dist.bucket
//   id -1, fixed in another layout           dist.constraint
//   id -1 - block                            kerf.remat
//   any other                                kerf.fence, with the id as its tag
//
// kerf-reshard removed the attributes that tell the first two apart. By then a barrier's only job
// is to stay apart from those with other ids, which the last two rows keep.
//
// The phrase that version 1 had in dist.seed becomes a #dist.seed.

#include "kerf/Dialect/Upgrade.h"
#include "kerf/Dialect/Scope.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Model.h"

#include "llvm/ADT/StringSwitch.h"

namespace kerf {

static bool saysItIsCurrent(ModuleOp module) {
  auto version = module ? module->getAttrOfType<IntegerAttr>(attr::version) : nullptr;
  return version && version.getValue().sge(irVersion);
}

LogicalResult Version1BarrierOp::verify() {
  if (saysItIsCurrent((*this)->getParentOfType<ModuleOp>()))
    return kerf::emitError(getLoc(),
                           Error{"'kerf.barrier' is an op of version 1, and this module is newer",
                                 "write 'kerf.fence %x tag N' for 'kerf.barrier %x id N'"});
  return success();
}

static bool isConstraint(Version1BarrierOp barrier) {
  if (barrier.getId() != -1 || !barrier->hasAttr(attr::fixed) || !barrier->hasAttr(attr::layout) ||
      !isa<func::FuncOp>(barrier.getInput().getParentRegion()->getParentOp()))
    return false;
  const LayoutTable layouts(barrier);
  return layouts.get(barrier) != layouts.get(barrier.getInput());
}

static Operation *buildSuccessor(Version1BarrierOp barrier) {
  OpBuilder builder(barrier);
  const Location location = barrier.getLoc();
  const Value input = barrier.getInput();
  const int64_t id = barrier.getId();
  if (isConstraint(barrier)) {
    const LayoutTable layouts(barrier);
    return dist::ConstraintOp::create(builder, location, input,
                                      layouts.toAttr(layouts.get(barrier).completed()),
                                      /*implicit=*/true);
  }
  constexpr int64_t kinds = 3;
  const Type type = input.getType();
  Operation *op = nullptr;
  if (barrier->removeDiscardableAttr(attr::bucket))
    op = dist::BucketOp::create(builder, location, type, input, llvm::divideFloorSigned(id, kinds),
                                static_cast<Traffic>(llvm::mod(id, kinds)));
  else if (id < 0)
    op = RematOp::create(builder, location, type, input, -1 - id);
  else
    op = FenceOp::create(builder, location, type, input, id > 0 ? barrier.getIdAttr() : nullptr);
  op->setDiscardableAttrs(barrier->getDiscardableAttrDictionary());
  return op;
}

static dist::SeedAttr readSeed(StringAttr phrase) {
  StringRef text = phrase.getValue();
  const bool withFsdp = text.consume_back(" with fsdp");
  auto seed = [&](SeedKind kind, StringRef name = "") {
    return dist::SeedAttr::get(phrase.getContext(), kind, name, withFsdp);
  };
  if (StringRef key = text; key.consume_front("the layout map's '") && key.consume_back("'"))
    return seed(SeedKind::LayoutMap, key);
  if (StringRef axis = text; axis.consume_front("the ") && axis.consume_back(" axis"))
    return seed(SeedKind::Axis, axis);
  return llvm::StringSwitch<dist::SeedAttr>(text)
      .Case("data parallelism", seed(SeedKind::DataParallelism))
      .Case("the tp solver", seed(SeedKind::TpSolver))
      .Case("the backend", seed(SeedKind::Backend))
      .Case("an earlier compile", seed(SeedKind::EarlierCompile))
      .Default(seed(SeedKind::Other, text));
}

/// `tensors` has a dictionary for each argument, or for each result.
static ArrayAttr upgradeSeeds(ArrayAttr tensors) {
  SmallVector<Attribute> upgraded;
  for (auto own : tensors.getAsRange<DictionaryAttr>()) {
    NamedAttrList attributes(own);
    if (auto phrase = own.getAs<StringAttr>(attr::seed))
      attributes.set(attr::seed, readSeed(phrase));
    upgraded.push_back(attributes.getDictionary(tensors.getContext()));
  }
  return ArrayAttr::get(tensors.getContext(), upgraded);
}

void upgradeModule(ModuleOp module) {
  if (saysItIsCurrent(module))
    return;
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (ArrayAttr arguments = function.getArgAttrsAttr())
      function.setArgAttrsAttr(upgradeSeeds(arguments));
    if (ArrayAttr results = function.getResAttrsAttr())
      function.setResAttrsAttr(upgradeSeeds(results));
  }
  bool isOld = module->hasAttr(attr::version);
  module.walk([&](Version1BarrierOp barrier) {
    barrier->replaceAllUsesWith(buildSuccessor(barrier));
    barrier.erase();
    isOld = true;
  });
  if (!isOld)
    return;
  recordScopes(module);
  module->setAttr(attr::version, Builder(module).getI64IntegerAttr(irVersion));
}

} // namespace kerf
