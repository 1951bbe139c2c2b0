#include "FormatFields.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf {

StringRef nameOf(BufferCategory category) {
  static constexpr StringLiteral names[numBufferCategories] = {
      "parameters", "gradients", "optimizer state", "activations", "communication"};
  return names[static_cast<size_t>(category)];
}

std::string formatMesh(const Report &report) {
  const int64_t ranks = llvm::product_of(llvm::make_second_range(report.mesh));
  const std::string count = std::to_string(ranks) + (ranks == 1 ? " rank" : " ranks");
  auto axes = llvm::map_range(
      report.mesh, [](const auto &axis) { return axis.first + "=" + std::to_string(axis.second); });
  return report.mesh.empty() ? count : llvm::join(axes, ", ") + " (" + count + ")";
}

std::string formatList(ArrayRef<int64_t> numbers) {
  return llvm::join(llvm::map_range(numbers, llvm::itostr), ", ");
}

std::string describeChoice(const TensorReport &tensor) {
  return tensor.chosenBy + (tensor.chosenBy.empty() || tensor.detail.empty() ? "" : "; ") +
         tensor.detail;
}

std::string formatLayout(const NamedLayout &layout) {
  auto dims = llvm::map_range(
      layout, [](const auto &axes) { return axes.empty() ? "_" : llvm::join(axes, " * "); });
  return "[" + llvm::join(dims, ", ") + "]";
}

std::string formatFit(const Report &report) {
  const int64_t spare = report.cluster.usableBytes() - report.memory.total;
  return (spare >= 0 ? "fits " : "does not fit ") + report.cluster.name + ", with " +
         formatBytes(std::abs(spare)) + (spare >= 0 ? " to spare" : " missing");
}

} // namespace kerf
