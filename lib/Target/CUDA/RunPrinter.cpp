#include "RunPrinter.h"

#include "ScalarExpression.h"

#include "kerf/Support/Formatting.h"

namespace kerf::cuda {

using llvm::formatv;

unsigned RunPrinter::numberOf(Operation *op) {
  if (numbers.empty())
    for (Operation &each : *kernel.getBody())
      if (!isa<arith::ConstantOp>(each))
        numbers.try_emplace(&each, numbers.size());
  return numbers.lookup(op);
}

std::string RunPrinter::nameOf(Value value) const {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return formatv("a{0}", argument.getArgNumber());
  if (auto constant = value.getDefiningOp<arith::ConstantOp>())
    return literal(constant);
  return names.lookup(value);
}

bool RunPrinter::isUniform(Operation *op) const {
  auto isUniformValue = [&](Value value) { return analysis.isUniform(value, mapping.width); };
  auto store = dyn_cast<exec::StoreOp>(op);
  if (!store)
    return isUniformValue(op->getResult(0));
  return (mapping.width == 1 || store.getStrides().back() == 0) &&
         isUniformValue(store.getValue()) &&
         (!store.getCondition() || isUniformValue(store.getCondition()));
}

bool RunPrinter::isWide(Operation *op) const {
  return mapping.width > 1 && isa<exec::LoadOp, exec::StoreOp>(op) &&
         analysis.isAlignedRun(op, mapping.width);
}

bool RunPrinter::isRepeatedAlong(Operation *store, unsigned dim) const {
  return kernel.getSpace()[dim] > 1 && !analysis.varies(store, dim);
}

llvm::SmallBitVector RunPrinter::coordinatesUsedBy(ArrayRef<Operation *> ops, bool inRun) const {
  ArrayRef<int64_t> space = kernel.getSpace();
  llvm::SmallBitVector used(space.size());
  used[space.size() - 1] = inRun && mapping.tail != 0;
  for (Operation *op : ops) {
    const std::optional<Access> access = Access::of(op);
    for (unsigned dim = 0; dim < (inRun ? space.size() : mapping.firstRowDim); ++dim) {
      const bool mentions =
          access ? access->strides[dim] != 0 || (isa<exec::StoreOp>(op) && isRepeatedAlong(op, dim))
                 : isa<exec::IndexOp, exec::WithinOp>(op) && analysis.varies(op, dim);
      if (mentions && space[dim] > 1)
        used.set(dim);
    }
  }
  return used;
}

std::string RunPrinter::coordinate(unsigned dim, Level level) const {
  ArrayRef<int64_t> space = kernel.getSpace();
  if (space[dim] == 1)
    return "0";
  return formatv(level == Level::Point && dim + 1 == space.size() ? "(i{0} + e)" : "i{0}", dim);
}

std::string RunPrinter::address(const Access &access, Level level) const {
  SmallVector<std::string> terms;
  if (access.shift)
    terms.push_back(
        formatv("{0}({1})", mapping.needs64Bits ? "uint64_t" : "unsigned", nameOf(access.shift)));
  for (auto [dim, stride] : llvm::enumerate(access.strides))
    if (stride != 0 && kernel.getSpace()[dim] > 1)
      terms.push_back(coordinate(dim, level) + (stride == 1 ? "" : " * " + std::to_string(stride)));
  if (access.offset != 0)
    terms.push_back(std::to_string(access.offset));
  if (terms.empty())
    return nameOf(access.buffer);

  std::string index = terms.front();
  for (StringRef term : llvm::drop_begin(terms))
    index += term.starts_with("-") ? " - " + term.drop_front().str() : " + " + term.str();
  return formatv(terms.size() == 1 ? "{0} + {1}" : "{0} + ({1})", nameOf(access.buffer), index);
}

std::string RunPrinter::within(exec::WithinOp op, Level level) const {
  const int64_t size = kernel.getSpace()[op.getDim()];
  if (std::max<int64_t>(op.getLow(), 0) >= std::min(op.getHigh(), size))
    return "false";
  SmallVector<std::string> tests;
  if (op.getLow() > 0)
    tests.push_back(formatv("{0} >= {1}", coordinate(op.getDim(), level), op.getLow()));
  if (op.getHigh() < size)
    tests.push_back(formatv("{0} < {1}", coordinate(op.getDim(), level), op.getHigh()));
  return tests.empty() ? "true" : llvm::join(tests, " && ");
}

void RunPrinter::printWideLoad(exec::LoadOp load) {
  std::string run =
      formatv("loadRun<{0}>({1})", mapping.width, address(*Access::of(load), Level::Run));
  if (load.getCondition())
    run = formatv("{0} ? {1} : Run<{2}, {3}>()", nameOf(load.getCondition()), run,
                  typeName(load.getType()), mapping.width);
  out.line("const auto v{0} = {1};", numberOf(load), run);
  setName(load, formatv("v{0}[e]", numberOf(load)));
}

void RunPrinter::printStore(exec::StoreOp store, StringRef function, const std::string &value,
                            Level level) {
  SmallVector<std::string> tests;
  if (mapping.rows % mapping.rowsPerBlock != 0)
    tests.push_back("rowExists");
  if (level == Level::Row && mapping.lanes > 1)
    tests.push_back("Team::lane() == 0");
  const unsigned dims = level == Level::Row ? mapping.firstRowDim : kernel.getSpace().size();
  for (unsigned dim = 0; dim < dims; ++dim)
    if (isRepeatedAlong(store, dim))
      tests.push_back(coordinate(dim, level) + " == 0");
  if (store.getCondition())
    tests.push_back(nameOf(store.getCondition()));

  if (!tests.empty())
    out.line("if ({0})", llvm::join(tests, " && "));
  out.line("{0}{1}({2}, {3});", tests.empty() ? "" : "  ", function,
           address(*Access::of(store), level), value);
}

Status RunPrinter::printScalar(Operation *op, Level level) {
  if (auto store = dyn_cast<exec::StoreOp>(op)) {
    printStore(store, "store", nameOf(store.getValue()), level);
    return {};
  }
  const Value result = op->getResult(0);
  std::optional<std::string> expression;
  if (auto load = dyn_cast<exec::LoadOp>(op)) {
    expression = "load(" + address(*Access::of(op), level) + ")";
    if (load.getCondition())
      expression = formatv("{0} ? {1} : {2}()", nameOf(load.getCondition()), *expression,
                           typeName(result.getType()));
  } else if (auto index = dyn_cast<exec::IndexOp>(op)) {
    expression = coordinate(index.getDim(), level);
  } else if (auto range = dyn_cast<exec::WithinOp>(op)) {
    expression = within(range, level);
  } else {
    expression = scalarExpression(
        op, llvm::map_to_vector(op->getOperands(), [&](Value operand) { return nameOf(operand); }));
  }
  if (!expression)
    return Error{"kernel " + quote(kernel.getSymName()) + " holds " +
                 quote(op->getName().getStringRef()) + ", which the CUDA target cannot print for " +
                 typeName(result.getType())};
  setName(result, formatv("v{0}", numberOf(op)));
  out.line("const {0} {1} = {2};", typeName(result.getType()), nameOf(result), *expression);
  return {};
}

Status RunPrinter::printOnce(ArrayRef<Operation *> ops) {
  for (Operation *op : ops)
    KERF_TRY(printScalar(op, Level::Row));
  return {};
}

Status RunPrinter::printRun(ArrayRef<Operation *> ops, ArrayRef<PointStatement> statements) {
  if (mapping.tail == 0)
    return printPoints(ops, statements, mapping.width);
  ArrayRef<int64_t> space = kernel.getSpace();
  const int64_t lastRun = space.back() - mapping.tail;
  for (bool isLast : {false, true}) {
    out.open("if (i{0} {1} {2})", space.size() - 1, isLast ? "==" : "<", lastRun);
    KERF_TRY(printPoints(ops, statements, isLast ? mapping.tail : mapping.width));
    out.close();
  }
  return {};
}

Status RunPrinter::printPoints(ArrayRef<Operation *> ops, ArrayRef<PointStatement> statements,
                               int64_t count) {
  SmallVector<Operation *> perPoint;
  SmallVector<exec::StoreOp> wideStores;
  for (Operation *op : ops) {
    if (isUniform(op))
      KERF_TRY(printScalar(op, Level::Run));
    else if (count < mapping.width || !isWide(op))
      perPoint.push_back(op);
    else if (auto load = dyn_cast<exec::LoadOp>(op))
      printWideLoad(load);
    else
      wideStores.push_back(cast<exec::StoreOp>(op));
  }
  if (mapping.width == 1) {
    for (const PointStatement &statement : statements)
      out.verbatim(statement("0"));
    return {};
  }
  if (perPoint.empty() && wideStores.empty() && statements.empty())
    return {};

  for (exec::StoreOp store : wideStores)
    out.line("Run<{0}, {1}> out{2};", typeName(store.getValue().getType()), mapping.width,
             numberOf(store));
  out.line("#pragma unroll");
  out.open("for (int e = 0; e < {0}; ++e)", count);
  for (Operation *op : perPoint)
    KERF_TRY(printScalar(op, Level::Point));
  for (exec::StoreOp store : wideStores)
    out.line("out{0}[e] = {1};", numberOf(store), nameOf(store.getValue()));
  for (const PointStatement &statement : statements)
    out.verbatim(statement("e"));
  out.close();
  for (exec::StoreOp store : wideStores)
    printStore(store, "storeRun", formatv("out{0}", numberOf(store)), Level::Run);
  return {};
}

} // namespace kerf::cuda
