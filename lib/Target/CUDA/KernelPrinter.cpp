#include "KernelPrinter.h"

#include "RowSchedule.h"
#include "RunPrinter.h"
#include "ScalarExpression.h"

#include "kerf/Support/Formatting.h"

#include "mlir/IR/TypeUtilities.h"

namespace kerf::cuda {
namespace {

using llvm::formatv;
using Team = ThreadMapping::Team;

class KernelPrinter {
public:
  KernelPrinter(exec::KernelOp kernel, const ThreadMapping &mapping, bool isBody, CodeWriter &out)
      : kernel(kernel), analysis(kernel), mapping(mapping), isBody(isBody),
        schedule(kernel, analysis, mapping), scope(kernel, analysis, mapping, out), out(out),
        indexType(mapping.needs64Bits ? "uint64_t" : "unsigned") {}

  Status print(StringRef function, StringRef callee);

private:
  void printSignature(StringRef function);
  void printCoordinates(StringRef linear, unsigned begin, unsigned end,
                        const llvm::SmallBitVector &used);
  void printRowCoordinates();
  bool unrollsSweeps() const;
  bool peelsTail();
  void openSweep(const llvm::SmallBitVector &used, bool goesBack = false);
  Status printPointwise();
  Status printSweep(const RowSchedule::Phase &phase);
  Status printScan(const RowSchedule::Phase &phase);

  std::string blockIndex() const {
    const std::string index = isBody ? "block" : "blockIdx.x";
    return mapping.needs64Bits ? "uint64_t(" + index + ")" : index;
  }
  bool hasSpareLanes() const { return mapping.runs % mapping.lanes != 0; }

  exec::KernelOp kernel;
  exec::KernelAnalysis analysis;
  const ThreadMapping &mapping;
  bool isBody;
  RowSchedule schedule;
  RunPrinter scope; ///< The function's own.
  CodeWriter &out;
  StringRef indexType;
};

StringRef operatorOf(exec::ReduceOp reduction) {
  return reduction.getReduction() == Reduction::Sum ? "Sum" : "Max";
}

void KernelPrinter::printSignature(StringRef function) {
  std::string summary = "// " + formatShape(kernel.getSpace()) + " points";
  if (mapping.width > 1)
    summary += formatv(", in runs of {0}", mapping.width);
  if (mapping.team != Team::None)
    summary += formatv(", {0} thread{1} to a row", mapping.lanes, mapping.lanes > 1 ? "s" : "");
  out.verbatim(summary + ".");

  SmallVector<std::string> parameters;
  if (isBody)
    parameters.push_back("unsigned block");
  for (BlockArgument buffer : kernel.getBody()->getArguments())
    parameters.push_back(formatv("{0}{1} *__restrict__ {2}",
                                 kernel.writes(buffer.getArgNumber()) ? "" : "const ",
                                 typeName(getElementTypeOrSelf(buffer)), scope.nameOf(buffer)));
  out.verbatim(isBody ? "KERF_KERNEL_BODY" : qualifiers(mapping.threads(), mapping.isSparse()));
  const std::string separator =
      parameters.size() > 2 ? ",\n" + std::string(function.size() + 1, ' ') : ", ";
  out.open("{0}({1})", function, llvm::join(parameters, separator));
}

/// Takes the coordinates of dimensions [begin, end) out of the row-major index `linear`.
void KernelPrinter::printCoordinates(StringRef linear, unsigned begin, unsigned end,
                                     const llvm::SmallBitVector &used) {
  SmallVector<int64_t> sizes(kernel.getSpace());
  sizes.back() = llvm::divideCeilSigned(sizes.back(), mapping.width);
  for (unsigned dim = begin; dim < end; ++dim) {
    if (!used[dim])
      continue;
    std::string value = linear.str();
    if (const int64_t inner =
            ShapedType::getNumElements(ArrayRef(sizes).slice(dim + 1, end - dim - 1));
        inner > 1)
      value += formatv(" / {0}", inner);
    if (ShapedType::getNumElements(ArrayRef(sizes).slice(begin, dim - begin)) > 1)
      value += formatv(" % {0}", sizes[dim]);
    if (dim + 1 == sizes.size() && mapping.width > 1)
      value += formatv(" * {0}", mapping.width);
    out.line("const {0} i{1} = {2};", indexType, dim, value);
  }
}

Status KernelPrinter::printPointwise() {
  out.line("const {0} run = {1} * {2} + threadIdx.x;", indexType, blockIndex(), mapping.threads());
  if (hasSpareLanes()) {
    out.line("if (run >= {0})", mapping.runs);
    out.line("  return;");
  }
  ArrayRef<Operation *> ops = schedule.phases.front().sweep;
  printCoordinates("run", 0, kernel.getSpace().size(), scope.coordinatesUsedBy(ops, true));
  return scope.printRun(ops);
}

void KernelPrinter::printRowCoordinates() {
  out.line("using Team = {0}Team<{1}, {2}>;",
           mapping.team == Team::Adjacent ? "Adjacent" : "Interleaved", mapping.lanes,
           mapping.rowsPerBlock);
  llvm::SmallBitVector used = scope.coordinatesUsedBy(schedule.beforeScan, true);
  for (const RowSchedule::Phase &phase : schedule.phases)
    used |= scope.coordinatesUsedBy(phase.once, false) | scope.coordinatesUsedBy(phase.sweep, true);

  const std::string row =
      mapping.rowsPerBlock == 1
          ? blockIndex()
          : formatv("{0} * {1} + Team::row()", blockIndex(), mapping.rowsPerBlock).str();
  const bool hasSpareRows = mapping.rows % mapping.rowsPerBlock != 0;
  if (hasSpareRows) {
    out.line("// Threads past the last row still take part, on row 0, but store nothing.");
    out.line("const bool rowExists = {0} < {1};", row, mapping.rows);
  }
  if (mapping.rows > 1)
    out.line(hasSpareRows ? "const {0} row = rowExists ? {1} : 0;" : "const {0} row = {1};",
             indexType, row);
  printCoordinates("row", 0, mapping.firstRowDim, used);
}

bool KernelPrinter::unrollsSweeps() const {
  return schedule.keepsValues || mapping.trips() <= mapping.tripsInFlight;
}

/// Whether the row's one short run follows the loop, which then needs no branch.
bool KernelPrinter::peelsTail() {
  return mapping.tail != 0 && mapping.firstRowDim + 1 == kernel.getSpace().size() &&
         !unrollsSweeps();
}

/// Opens the loop over a lane's runs. In a scan, `run` may be past the end of the row.
void KernelPrinter::openSweep(const llvm::SmallBitVector &used, bool goesBack) {
  const bool isUnrolled = unrollsSweeps();
  out.line("#pragma unroll{0}", isUnrolled ? "" : " " + std::to_string(mapping.tripsInFlight));
  if (!isUnrolled && goesBack) {
    const int64_t runs = mapping.runs - peelsTail();
    out.open("for ({0} back = Team::lane(); back < {1}; back += {2})", indexType, runs,
             mapping.lanes);
    out.line("const {0} run = {1} - back;", indexType, runs - 1);
  } else if (!isUnrolled && !schedule.scan) {
    // With no exit in its body, nvcc issues the loads of several trips together.
    out.open("for ({0} run = Team::lane(); run < {1}; run += {2})", indexType,
             mapping.runs - peelsTail(), mapping.lanes);
  } else {
    out.open("for ({0} trip = 0; trip < {1}; ++trip)", indexType, mapping.trips());
    out.line("const {0} run = trip * {1} + Team::lane();", indexType, mapping.lanes);
    if (hasSpareLanes() && !schedule.scan) {
      out.line("if (run >= {0})", mapping.runs);
      out.line("  break;");
    }
  }
  printCoordinates("run", mapping.firstRowDim, kernel.getSpace().size(), used);
}

Status KernelPrinter::printSweep(const RowSchedule::Phase &phase) {
  RunPrinter inner = scope;
  SmallVector<RunPrinter::PointStatement> statements;
  for (Value value : phase.keeps) {
    const std::string array = formatv("kept{0}", scope.numberOf(value.getDefiningOp()));
    const bool isUniform = analysis.isUniform(value, mapping.width);
    out.line("{0} {1}[{2}]{3};", typeName(value.getType()), array, mapping.trips(),
             isUniform ? "" : formatv("[{0}]", mapping.width).str());
    scope.setName(value, array + (isUniform ? "[trip]" : "[trip][e]"));
    statements.push_back([&, value](const std::string &) {
      return scope.nameOf(value) + " = " + inner.nameOf(value) + ";";
    });
  }
  for (exec::ReduceOp reduction : phase.reductions) {
    const std::string total = formatv("v{0}", scope.numberOf(reduction));
    out.line("{0} {1} = {2}::identity<{0}>();", typeName(reduction.getType()), total,
             operatorOf(reduction));
    scope.setName(reduction, total);
    statements.push_back([&, reduction, total](const std::string &) mutable -> std::string {
      return formatv("{0} = {1}::combine({0}, {2});", total, operatorOf(reduction),
                     inner.nameOf(reduction.getInput()));
    });
  }

  const llvm::SmallBitVector used = scope.coordinatesUsedBy(phase.sweep, true);
  // A row that is read again starts from the end that the caches still hold.
  openSweep(used, /*goesBack=*/(&phase - schedule.phases.data()) % 2 == 1);
  if (peelsTail()) {
    KERF_TRY(inner.printPoints(phase.sweep, statements, mapping.width));
    out.close();
    out.open("if (Team::lane() == {0})", (mapping.runs - 1) % mapping.lanes);
    out.line("const {0} run = {1};", indexType, mapping.runs - 1);
    printCoordinates("run", mapping.firstRowDim, kernel.getSpace().size(), used);
    KERF_TRY(inner.printPoints(phase.sweep, statements, mapping.tail));
  } else {
    KERF_TRY(inner.printRun(phase.sweep, statements));
  }
  out.close();
  for (exec::ReduceOp reduction : phase.reductions)
    out.line("{0} = Team::reduce<{1}>({0});", scope.nameOf(reduction), operatorOf(reduction));
  return {};
}

/// Spare lanes stay in the loop, with zeros, because the scan needs the whole team.
Status KernelPrinter::printScan(const RowSchedule::Phase &phase) {
  const std::string type = typeName(schedule.scan.getType());
  const std::string guard = hasSpareLanes() ? formatv("if (run < {0})", mapping.runs).str() : "";
  out.line("{0} carry = 0;", type);
  openSweep(scope.coordinatesUsedBy(schedule.beforeScan, true) |
            scope.coordinatesUsedBy(phase.sweep, true));
  out.line("auto sums = Run<{0}, {1}>();", type, mapping.width);

  RunPrinter before = scope;
  const RunPrinter::PointStatement collect = [&](const std::string &index) {
    return "sums[" + index + "] = " + before.nameOf(schedule.scan.getInput()) + ";";
  };
  out.open("{0}", guard);
  KERF_TRY(before.printRun(schedule.beforeScan, collect));
  out.close();
  out.line("Team::scan(sums, carry);");

  RunPrinter after = scope;
  after.setName(schedule.scan, mapping.width > 1 ? "sums[e]" : "sums[0]");
  out.open("{0}", guard);
  KERF_TRY(after.printRun(phase.sweep));
  out.close();
  out.close();
  return {};
}

Status KernelPrinter::print(StringRef function, StringRef callee) {
  if (mapping.blocks > INT32_MAX)
    return Error{"kernel " + quote(kernel.getSymName()) + " covers " +
                     formatShape(kernel.getSpace()) + " points, which is more than a CUDA grid can",
                 "spread the model over more ranks with --mesh"};
  printSignature(function);
  if (!callee.empty()) {
    std::string arguments = "blockIdx.x";
    for (BlockArgument buffer : kernel.getBody()->getArguments())
      arguments += ", " + scope.nameOf(buffer);
    out.line("{0}({1});", callee, arguments);
  } else if (mapping.team == Team::None) {
    KERF_TRY(printPointwise());
  } else {
    printRowCoordinates();
    for (const RowSchedule::Phase &phase : schedule.phases) {
      out.line("");
      KERF_TRY(scope.printOnce(phase.once));
      if (schedule.scan)
        KERF_TRY(printScan(phase));
      else if (!phase.sweep.empty() || !phase.reductions.empty())
        KERF_TRY(printSweep(phase));
    }
  }
  out.close();
  return {};
}

} // namespace

Result<ThreadMapping> printKernel(exec::KernelOp kernel, StringRef function, StringRef body,
                                  CodeWriter &out) {
  const ThreadMapping mapping(kernel, exec::KernelAnalysis{kernel});
  KERF_TRY(KernelPrinter(kernel, mapping, /*isBody=*/false, out).print(function, body));
  return mapping;
}

Status printKernelBody(exec::KernelOp kernel, const ThreadMapping &mapping, StringRef function,
                       CodeWriter &out) {
  return KernelPrinter(kernel, mapping, /*isBody=*/true, out).print(function, "");
}

} // namespace kerf::cuda
