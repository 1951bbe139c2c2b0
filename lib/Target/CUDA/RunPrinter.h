// Prints what one thread does with one run of points.

#ifndef KERF_TARGET_CUDA_RUNPRINTER_H
#define KERF_TARGET_CUDA_RUNPRINTER_H

#include "CodeWriter.h"
#include "ThreadMapping.h"

#include "kerf/Support/Result.h"

#include "llvm/ADT/SmallBitVector.h"

namespace kerf::cuda {

/// The code expects buffer n in `a<n>`, and the coordinates of the run's first point in `i<dim>`.
/// What is the same at every point comes first, with the wide loads; then a loop over the points,
/// `e`; then the wide stores. A short last run has code of its own, with no wide access.
///
/// The names of what it prints last as long as the printer, so a nested C++ scope takes a copy.
class RunPrinter {
public:
  RunPrinter(exec::KernelOp kernel, const exec::KernelAnalysis &analysis,
             const ThreadMapping &mapping, CodeWriter &out)
      : kernel(kernel), analysis(analysis), mapping(mapping), out(out) {}

  /// A statement for each point, given the name of its index within the run.
  using PointStatement = std::function<std::string(const std::string &index)>;
  Status printRun(ArrayRef<Operation *> ops, ArrayRef<PointStatement> statements = {});
  /// The same for a run that is known to have `count` points.
  Status printPoints(ArrayRef<Operation *> ops, ArrayRef<PointStatement> statements, int64_t count);

  /// Prints ops that are the same along the row, outside any run.
  Status printOnce(ArrayRef<Operation *> ops);

  /// The dimensions whose coordinates the code for `ops` will mention.
  llvm::SmallBitVector coordinatesUsedBy(ArrayRef<Operation *> ops, bool inRun) const;

  std::string nameOf(Value value) const;
  void setName(Value value, std::string name) { names[value] = std::move(name); }
  /// A number that no other op of the kernel has.
  unsigned numberOf(Operation *op);

private:
  /// Where an op is printed: outside the run, once for the run, or in the loop over its points.
  enum class Level { Row, Run, Point };

  bool isUniform(Operation *op) const;
  bool isWide(Operation *op) const;
  /// Whether only the first point along `dim` should carry out `store`, as all would do the same.
  bool isRepeatedAlong(Operation *store, unsigned dim) const;
  std::string coordinate(unsigned dim, Level level) const;
  std::string address(const Access &access, Level level) const;
  std::string within(exec::WithinOp op, Level level) const;
  void printWideLoad(exec::LoadOp load);
  void printStore(exec::StoreOp store, StringRef function, const std::string &value, Level level);
  Status printScalar(Operation *op, Level level);

  mutable exec::KernelOp kernel;
  const exec::KernelAnalysis &analysis;
  const ThreadMapping &mapping;
  CodeWriter &out;
  DenseMap<Value, std::string> names;
  DenseMap<Operation *, unsigned> numbers;
};

} // namespace kerf::cuda

#endif // KERF_TARGET_CUDA_RUNPRINTER_H
