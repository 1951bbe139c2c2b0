// Operators that PyTorch defines by another one, with the same names for their arguments.

#include "OperatorTable.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf::pt2 {

/// Each list of names, and the operator that they stand for.
static constexpr std::pair<StringLiteral, StringLiteral> aliases[] = {
    {"absolute", "abs"},
    {"adjoint mH", "mT"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"clip.Tensor", "clamp"},
    {"conj_physical positive real resolve_conj resolve_neg", "alias"},
    {"divide.Tensor_mode", "div.Tensor"},
    {"feature_alpha_dropout", "alpha_dropout"},
    {"fix", "trunc"},
    {"ger", "outer"},
    {"greater.Tensor greater.Scalar", "gt.Tensor"},
    {"greater_equal.Tensor greater_equal.Scalar", "ge.Tensor"},
    {"less.Tensor less.Scalar", "lt.Tensor"},
    {"less_equal.Tensor less_equal.Scalar", "le.Tensor"},
    {"linalg_matmul vdot", "matmul"},
    {"matrix_H", "t"},
    {"matrix_power", "linalg_matrix_power"},
    {"moveaxis.int moveaxis.intlist", "movedim.int"},
    {"negative", "neg"},
    {"not_equal.Tensor not_equal.Scalar", "ne.Tensor"},
    {"row_stack", "vstack"},
    {"sgn", "sign"},
    {"special_erf", "erf"},
    {"special_erfc", "erfc"},
    {"special_exp2", "exp2"},
    {"special_expit", "sigmoid"},
    {"special_expm1", "expm1"},
    {"special_log1p", "log1p"},
    {"special_log_softmax", "log_softmax.int"},
    {"special_logit", "logit"},
    {"special_logsumexp", "logsumexp"},
    {"special_sinc", "sinc"},
    {"special_softmax", "softmax.int"},
    {"special_xlogy", "xlogy.Tensor"},
    {"trapz.x trapz.dx", "trapezoid.x"},
    {"unsafe_chunk", "chunk"},
    {"unsafe_split.Tensor", "split.Tensor"},
};

/// The views that have a form with "_copy" after the name, whose results share nothing.
static constexpr StringLiteral copiedViews =
    "alias diagonal expand narrow permute select.int slice.Tensor split.Tensor split_with_sizes "
    "squeeze squeeze.dim squeeze.dims t transpose.int unbind.int unfold unsqueeze view";

static OperatorTable::Importer copying(OperatorTable::Importer view) {
  return [view = std::move(view)](Node &n) {
    Results copies;
    for (Variable *result : view(n).views)
      copies.tensors.push_back(result ? result->read() : Tensor());
    return copies;
  };
}

/// The form that writes its one result to the argument `out`.
static OperatorTable::Importer intoOut(OperatorTable::Importer pure) {
  return [pure = std::move(pure)](Node &n) {
    const Tensor result = pure(n).tensors.front(), old = n.tensor("out");
    Variable *out = n.variable("out");
    if (result.shape() != old.shape())
      n.fail("its result " + result.str() + " does not fit in " + old.str(),
             "give `out` the shape of the result");
    if (!n.failed())
      out->write(convert(result, old.element()));
    return out;
  };
}

void addAliases(OperatorTable &table) {
  for (auto [names, original] : aliases)
    table.add(names, table.importerOf(original));
  for (StringRef view : llvm::split(copiedViews, ' ')) {
    const StringRef name = view.split('.').first;
    table.add((name + "_copy" + view.drop_front(name.size())).str(),
              copying(table.importerOf(view)));
  }
  table.add("div.out", intoOut(table.importerOf("div.Tensor")));
}

} // namespace kerf::pt2
