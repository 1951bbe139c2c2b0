// Minimises a sum of small terms over yes-or-no choices.

#ifndef KERF_PASSES_PREPARE_SEED_COSTMODEL_H
#define KERF_PASSES_PREPARE_SEED_COSTMODEL_H

#include "kerf/Support/MLIR.h"

#include "llvm/ADT/BitVector.h"

#include <set>
#include <vector>

namespace kerf {

/// Eliminates one choice at a time, the least connected first. That is exact, and linear for a
/// chain of layers around a few hubs such as the residual stream. A choice that is too connected
/// to eliminate is answered "no", so answering "no" to all must have a finite cost.
class CostModel {
public:
  explicit CostModel(unsigned numChoices) : termsOf(numChoices) {}

  void addIfChosen(unsigned choice, double cost);
  void addIfNoneChosen(ArrayRef<unsigned> choices, double cost);
  void forbidTogether(unsigned a, unsigned b);

  BitVector minimize();

private:
  /// Bit i of an index into `costs` is the answer to `choices[i]`.
  struct Term {
    SmallVector<unsigned> choices;
    std::vector<double> costs;
  };

  void add(Term term);
  SmallVector<unsigned> neighbours(unsigned choice) const;
  double costOf(ArrayRef<unsigned> ids, const BitVector &answers) const;

  std::vector<Term> terms;
  std::vector<std::set<unsigned>> termsOf;
  std::set<std::pair<unsigned, unsigned>> forbidden;
};

} // namespace kerf

#endif // KERF_PASSES_PREPARE_SEED_COSTMODEL_H
