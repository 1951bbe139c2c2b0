#include "DiagonalViews.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Shaping.h"

namespace kerf::pt2 {

using namespace nn;

/// With the two dimensions last, element i of the diagonal lies in row i of `along`.
static Tensor replaceDiagonal(const Tensor &base, const Tensor &part, int64_t along, int64_t across,
                              int64_t distance) {
  Shape order = base.allDims();
  llvm::erase_if(order, [&](int64_t dim) { return dim == along || dim == across; });
  order.append({along, across});
  View last = View::permuted(order);
  Shape matrix{base.size(along), base.size(across)};
  Tensor isOn = equal(base.builder().iota(matrix, 1) - base.builder().iota(matrix, 0), distance);
  Tensor rows = unsqueeze(pad(part, -1, 0, matrix[0] - part.size(-1)), -1);
  return last.write(base, where(isOn, rows, last.read(base)));
}

View diagonalView(int64_t rowDim, int64_t columnDim, int64_t offset) {
  auto write = [=](const Tensor &base, const Tensor &part) {
    // The view was read before it could be written, so both dimensions exist.
    int64_t row = base.axis(rowDim).value_or(0), column = base.axis(columnDim).value_or(0);
    return offset < 0 ? replaceDiagonal(base, part, column, row, -offset)
                      : replaceDiagonal(base, part, row, column, offset);
  };
  return {[=](const Tensor &base) { return diagonal(base, rowDim, columnDim, offset); }, write};
}

/// One character for each dimension. Those of an ellipsis sort before the letters, in their order.
static std::string labelsOf(StringRef spec, int64_t rank) {
  std::string labels = spec.str();
  if (size_t at = labels.find("..."); at != std::string::npos) {
    labels.erase(at, 3);
    for (int64_t hidden = rank - std::ssize(labels); hidden > 0; --hidden)
      labels.insert(at, 1, static_cast<char>(hidden));
  }
  return labels;
}

SmallVector<View> einsumViews(StringRef equation, int64_t operandRank, int64_t resultRank) {
  std::string text = equation.str();
  std::erase(text, ' ');
  auto [left, right] = StringRef(text).split("->");
  std::string labels = labelsOf(left, operandRank);
  SmallVector<View> views;
  for (size_t first = 0; first < labels.size();) {
    const char label = labels[first];
    if (size_t second = labels.find(label, first + 1); second != std::string::npos) {
      views.push_back(diagonalView(first, second, 0));
      labels.erase(second, 1).erase(first, 1).push_back(label);
    } else {
      ++first;
    }
  }
  if (std::ssize(labels) != resultRank)
    return {};

  std::string result = labelsOf(right, resultRank);
  if (result.empty())
    llvm::sort(result = labels);
  views.push_back(View::permuted(
      Shape(llvm::map_range(result, [&](char label) -> int64_t { return labels.find(label); }))));
  return views;
}

} // namespace kerf::pt2
