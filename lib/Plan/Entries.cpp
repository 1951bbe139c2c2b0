#include "kerf/Plan/Entries.h"

#include "kerf/Dialect/Exec.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Support/Formatting.h"

#include "mlir/IR/Verifier.h"

namespace kerf {

using exec::BufferOp;
using exec::BufferRole;

static bool isShared(BufferOp buffer) {
  return buffer.getRole() == BufferRole::Parameter || buffer.getRole() == BufferRole::State;
}

/// Equal for two buffers that hold the same elements in the same order.
static auto contentsOf(BufferOp buffer) {
  return std::tuple<Attribute, Attribute, Attribute, Attribute, Type, unsigned>(
      buffer.getNameAttr(), buffer.getViewAttr(), buffer.getShapeAttr(), buffer.getLayoutAttr(),
      buffer.getType(), buffer.getCopy());
}

static Status share(exec::ProgramOp host, exec::ProgramOp guest) {
  DenseMap<decltype(contentsOf({})), int64_t> places;
  int64_t floor = 0;
  for (BufferOp buffer : host.getOps<BufferOp>()) {
    if (isShared(buffer))
      places[contentsOf(buffer)] = *buffer.getOffset();
    const int64_t shift = buffer.getShifts() ? *llvm::max_element(*buffer.getShifts()) : 0;
    if (!llvm::is_contained({BufferRole::Scratch, BufferRole::Output, BufferRole::Gradient},
                            buffer.getRole()))
      floor = std::max(floor, *buffer.getOffset() + shift + buffer.getBytes());
  }
  // The shared buffers were planned first.
  int64_t start = 0;
  for (BufferOp buffer : guest.getOps<BufferOp>())
    if (isShared(buffer))
      start = std::max(start, *buffer.getOffset() + buffer.getBytes());
  const int64_t shift =
      llvm::alignTo(floor, exec::bufferAlignment) - llvm::alignTo(start, exec::bufferAlignment);
  for (BufferOp buffer : guest.getOps<BufferOp>())
    if (!isShared(buffer))
      buffer.setOffset(*buffer.getOffset() + shift);
    else if (auto place = places.find(contentsOf(buffer)); place != places.end())
      buffer.setOffset(place->second);
    else
      return Error{"it needs " + quote(*buffer.getName()) + " in another form or on other ranks",
                   "fix that tensor with --layout-map, or the stages with --split-points"};
  guest.setArena(std::max(*guest.getArena() + shift, *host.getArena()));
  return {};
}

static Result<OwningOpRef<ModuleOp>> compileToShare(ModuleOp program, ModuleOp model,
                                                    const CompileOptions &options, bool isApart) {
  OwningOpRef<ModuleOp> entry = model.clone();
  if (isApart)
    entry.get()->setAttr(attr::parametersApart, UnitAttr::get(model.getContext()));
  KERF_TRY(Compiler(*entry, options).compile());
  for (auto [host, guest] :
       llvm::zip_equal(program.getOps<exec::ProgramOp>(), entry->getOps<exec::ProgramOp>()))
    KERF_TRY(share(host, guest));
  std::string complaint;
  const ScopedDiagnosticHandler handler(
      model.getContext(), [&](Diagnostic &diagnostic) { complaint = diagnostic.str(); });
  if (failed(verify(*entry)))
    return Error{complaint, "this is a bug in kerf"};
  return std::move(entry);
}

/// It is an error if the program and the entry hold a weight in different ways.
static Status addEntry(ModuleOp program, Report &report, StringRef name, ModuleOp model,
                       const CompileOptions &options) {
  Result<OwningOpRef<ModuleOp>> entry = compileToShare(program, model, options, /*isApart=*/false);
  // Left alone, another graph may be cut into other stages, or join other weights.
  CompileOptions pinned = options;
  if (report.pipeline)
    pinned.splitPoints = report.pipeline->splitPoints;
  for (const CompileOptions *tried : {&options, &std::as_const(pinned)})
    if (!entry.ok())
      if (auto again = compileToShare(program, model, *tried, /*isApart=*/true); again.ok())
        entry = std::move(again);
  if (!entry.ok())
    return Error{"cannot compile the entry " + quote(name) + ": " + entry.error().message,
                 entry.error().remedy};

  for (auto [host, guest] :
       llvm::zip_equal(program.getOps<exec::ProgramOp>(), (*entry)->getOps<exec::ProgramOp>())) {
    host.setArena(guest.getArena());
    report.peakBytesPerRank = std::max(report.peakBytesPerRank, *guest.getArena());
  }
  (*entry)->setSymName(name);
  program.push_back(entry->release());
  return {};
}

Status addUsualEntries(ModuleOp program, Report &report, ModuleOp model, CompileOptions options,
                       const Compiler::WarningHandler &doWithout) {
  if (!options.decode && !options.train)
    return {};
  (options.decode ? options.prefills : options.evaluates) = true;
  options.statsModules.clear();
  options.stopOnNan = false;
  Status added =
      addEntry(program, report, options.decode ? rt::decoding::prefillEntry : rt::evaluationEntry,
               model, options);
  if (added.ok() || options.decode || !doWithout)
    return added;
  doWithout(added.error());
  return {};
}

} // namespace kerf
