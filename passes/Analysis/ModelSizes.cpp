#include "ModelSizes.h"

#include "Blocks.h"
#include "StageBoundaries.h"

namespace kerf {

/// All of the query's dimensions but its positions and its features are the batch and the heads.
static int64_t countHeads(AttentionOp op, int64_t batch) {
  int64_t count = 1;
  for (auto [letter, size] : llvm::zip(op.getSpec().split(',').first, shapeOf(op.getQuery())))
    count *= letter == 's' || letter == 'd' ? 1 : size;
  return count / batch;
}

ModelSizes measureModel(func::FuncOp model) {
  ModelSizes sizes;
  const std::vector<NamedTensor> tensors = NamedTensor::all(model);
  for (NamedTensor tensor : llvm::reverse(tensors))
    if (tensor.isInput() && !tensor.view().getShape().empty())
      sizes.batch = tensor.view().getShape()[0];

  const Blocks blocks(model);
  DenseSet<int64_t> working;
  for (Operation *op : findStageWork(model)) {
    working.insert(blocks.of(op));
    if (auto attention = dyn_cast<AttentionOp>(op)) {
      sizes.heads = countHeads(attention, sizes.batch);
      sizes.positions =
          std::max(sizes.positions, shapeOf(attention.getQuery())[attention.getSpec().find('s')]);
    }
    if (auto experts = dyn_cast<ExpertsOp>(op))
      sizes.experts = std::max(sizes.experts, shapeOf(experts.getLayers()[0])[0]);
  }
  sizes.blocks = std::max<int64_t>(working.size(), 1);
  return sizes;
}

} // namespace kerf
