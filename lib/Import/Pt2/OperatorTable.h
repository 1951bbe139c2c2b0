// The table from ATen operator to builder calls. Each family fills its part from its own file.

#ifndef KERF_LIB_IMPORT_PT2_OPERATORTABLE_H
#define KERF_LIB_IMPORT_PT2_OPERATORTABLE_H

#include "Node.h"

namespace kerf::pt2 {

class OperatorTable {
public:
  using Importer = std::function<Results(Node &)>;

  struct Match {
    const Importer *importer;
    /// The result also replaces the contents of the first operand.
    bool inPlace;
  };

  static const OperatorTable &get();

  /// `names` are separated by spaces, and leave out "aten." and ".default": "relu add.Tensor".
  void add(StringRef names, const Importer &importer);
  /// For an operator that is built of several steps. PyTorch computes it in f32 where the operands
  /// have 16 bits, and rounds once, so no step may round or overflow.
  void addWide(StringRef names, const Importer &importer);
  /// For an operator that autocast runs in 16 bits.
  void addAutocast(StringRef names, const Importer &importer);
  /// For an operator outside ATen, by its whole name.
  void addTarget(StringRef target, const Importer &importer);
  /// The importer of an entry that exists, for an operator that is defined by that one.
  Importer importerOf(StringRef name) const;
  SmallVector<StringRef> targets() const { return llvm::to_vector(importers.keys()); }
  /// `target` is "aten.add.Tensor". "aten.add_.Tensor" finds the same entry, unless it has its own.
  std::optional<Match> find(StringRef target) const;

private:
  llvm::StringMap<Importer> importers;
};

/// An argument as `count` integers. One stands for all, and none for the fallback.
Shape perDim(Node &n, StringRef name, int64_t count, const Shape &fallback);
inline Tensor isNan(const Tensor &x) { return notEqual(x, x); }
/// log(exp(a) + exp(b)), without overflow.
Tensor logAddExp(const Tensor &a, const Tensor &b);
/// log(1 + exp(x)), without overflow.
Tensor softplus(const Tensor &x);
/// The norm of this order, in f32 or wider.
Tensor vectorNorm(const Tensor &x, double order, ArrayRef<int64_t> dims, bool keep);

void addActivationOperators(OperatorTable &table);
void addArithmeticOperators(OperatorTable &table);
void addBagOperators(OperatorTable &table);
void addDistanceOperators(OperatorTable &table);
void addFactoryOperators(OperatorTable &table);
void addIndexingOperators(OperatorTable &table);
void addJoiningOperators(OperatorTable &table);
void addLossOperators(OperatorTable &table);
void addMatrixOperators(OperatorTable &table);
void addNormOperators(OperatorTable &table);
void addProductOperators(OperatorTable &table);
void addRearrangingOperators(OperatorTable &table);
void addRecurrentOperators(OperatorTable &table);
void addReductionOperators(OperatorTable &table);
void addResamplingOperators(OperatorTable &table);
void addScanOperators(OperatorTable &table);
void addScatterOperators(OperatorTable &table);
void addSpecialOperators(OperatorTable &table);
void addSplitOperators(OperatorTable &table);
void addViewOperators(OperatorTable &table);
void addWindowOperators(OperatorTable &table);
/// After the families.
void addAliases(OperatorTable &table);

} // namespace kerf::pt2

#endif // KERF_LIB_IMPORT_PT2_OPERATORTABLE_H
