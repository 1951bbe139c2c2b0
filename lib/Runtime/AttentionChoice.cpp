#include "kerf/Runtime/AttentionChoice.h"

#include "KeySplit.h"

#include <algorithm>

namespace kerf::rt::attention {

std::optional<Problem> problemOf(const Instruction &instruction) {
  if (const auto *grad = std::get_if<AttentionGrad>(&instruction.operation))
    return Problem{grad->forward, grad};
  if (const auto *op = std::get_if<Attention>(&instruction.operation))
    return Problem{*op};
  return std::nullopt;
}

bool isEmpty(const Attention &op) {
  return std::ranges::count(op.batch, 0) > 0 ||
         std::min({op.queries, op.keys, op.headSize, op.valueSize}) == 0;
}

bool splitsKeys(const Problem &problem) {
  const auto &[op, grad] = problem;
  return !grad && op.queries <= KeySplit::mostQueries && op.keys <= KeySplit::mostKeys &&
         !op.rowState && !isEmpty(op);
}

KeySplit keySplitOf(const Problem &problem) {
  // About four blocks for each multiprocessor of a large GPU. This also bounds the workspace.
  constexpr int64_t mostBlocks = 512, mostParts = 128;
  const Attention &op = problem.op;
  int64_t groups = 1, groupRows = op.queries;
  for (size_t dim = 0; dim < op.batch.size(); ++dim)
    (op.key.strides[dim] == 0 && op.value.strides[dim] == 0 ? groupRows : groups) *= op.batch[dim];
  const int64_t blocks = groups * ((groupRows + KeySplit::blockRows - 1) / KeySplit::blockRows);
  const int64_t tiles = (op.keys + KeySplit::tileKeys - 1) / KeySplit::tileKeys;
  const int parts = std::clamp<int64_t>(std::min(mostBlocks / blocks, tiles), 1, mostParts);
  const int partFloats = 4 + (op.valueSize + 3) / 4 * 4;
  return {parts, partFloats, parts > 1 ? 4 * groups * groupRows * parts * partFloats : 0};
}

/// As measured on an H100, with cuDNN 9.19.
static bool isFasterWithoutAtomics(const AttentionGrad &grad) {
  // kerf's gradient has a block for each 64 keys, which takes the heads that share them in turn.
  constexpr int64_t keysPerBlock = 64, blocksToFillAGpu = 512, widestFastHead = 128;
  const Attention &op = grad.forward;
  double group = 1, blocks = double(op.keys) / keysPerBlock;
  for (size_t dim = 0; dim < op.batch.size(); ++dim)
    (grad.keyGrad.strides[dim] == 0 ? group : blocks) *= op.batch[dim];
  if (2 * group * padded(op.queries) * padded(op.keys) > maxScoreBytes)
    return false;
  return std::max(op.headSize, op.valueSize) > widestFastHead ||
         (group > 1 && blocks < blocksToFillAGpu);
}

bool suitsCudnn(const Problem &problem, bool usesAtomics) {
  const auto &[op, grad] = problem;
  // cuDNN draws its own masks for dropout, which would differ from one mesh to the next.
  if (op.rowState || op.firstPosition || isEmpty(op) || splitsKeys(problem))
    return false;
  if (op.sinks || op.softCap > 0 || op.keyBegins)
    return false;
  if (op.mask && op.mask->strides.back() == 0)
    return false;
  if (!grad)
    return true;
  // cuDNN 9.19's gradient is wrong under a bias that all queries share. It also trusts the
  // logSumExp, which an additive mask may have rounded away.
  if (op.mask && (isAdditive(op) || op.mask->strides[op.batch.size()] == 0))
    return false;
  return usesAtomics || isFasterWithoutAtomics(*grad);
}

Biases biasesOf(const Problem &problem) {
  const Attention &op = problem.op;
  if (!op.mask)
    return {};
  std::vector<int64_t> strides = op.mask->strides;
  const size_t dims = op.batch.size();
  auto widthOf = [](int64_t stride, int64_t length) {
    return stride ? (length + biasTileColumns - 1) / biasTileColumns * biasTileColumns
                  : biasRunColumns;
  };
  const int64_t width = widthOf(strides[dims + 1], op.keys);
  int64_t count = (strides[dims] ? op.queries : 1) * width;
  if (problem.grad)
    count = std::max(count, (strides[dims + 1] ? op.keys : 1) * widthOf(strides[dims], op.queries));
  strides[dims] = strides[dims] ? width : 0;
  strides[dims + 1] = 1;
  for (size_t dim = dims; dim-- > 0;)
    if (strides[dim] != 0)
      strides[dim] = std::exchange(count, count * op.batch[dim]);
  return {{0, strides}, 2 * padded(count)};
}

Strided spareFloatsOf(const Problem &problem) {
  const Attention &op = problem.op;
  Strided view = {biasesOf(problem).bytes, std::vector<int64_t>(op.batch.size() + 2, 1)};
  int64_t count = op.queries;
  for (size_t dim = op.batch.size(); dim-- > 0; count *= op.batch[dim])
    view.strides[dim] = count;
  return view;
}

/// The bytes of so many 32-bit words for each batch entry.
static int64_t bytesForEach(const Attention &op, int64_t words) {
  for (int64_t size : op.batch)
    words *= size;
  return 4 * padded(words);
}

int64_t sightsOffsetOf(const Problem &problem) {
  const Attention &op = problem.op;
  return biasesOf(problem).bytes + bytesForEach(op, isAdditive(op) ? op.queries : 0);
}

int64_t ownWorkspaceBytes(const Problem &problem) {
  const auto &[op, grad] = problem;
  if (splitsKeys(problem))
    return keySplitOf(problem).workspaceBytes;
  if (!isHalf(op.dtype))
    return 0;
  const int64_t tiles = (op.queries + rangeTileQueries - 1) / rangeTileQueries;
  return sightsOffsetOf(problem) + bytesForEach(op, grad && op.keyBegins ? 4 * tiles : 0);
}

} // namespace kerf::rt::attention
