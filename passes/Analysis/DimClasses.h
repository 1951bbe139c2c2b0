// Sets of dimensions that some relation makes one.

#ifndef KERF_PASSES_ANALYSIS_DIMCLASSES_H
#define KERF_PASSES_ANALYSIS_DIMCLASSES_H

#include "kerf/Dialect/Kerf.h"

#include "llvm/ADT/IntEqClasses.h"

namespace kerf {

class DimClasses {
public:
  /// Whether the dimensions that are `factor` belong together.
  using FactorTest = function_ref<bool(const Factor &)>;

  /// Unifies dimensions through the rule of each op. Values in `ignored` stand alone.
  DimClasses(func::FuncOp model, FactorTest links, const DenseSet<Value> &ignored = {});

  unsigned size() const { return classes.getNumClasses(); }
  unsigned of(Value value, unsigned dim) const { return classes[firstDim.lookup(value) + dim]; }

private:
  DenseMap<Value, unsigned> firstDim;
  llvm::IntEqClasses classes;
};

} // namespace kerf

#endif // KERF_PASSES_ANALYSIS_DIMCLASSES_H
