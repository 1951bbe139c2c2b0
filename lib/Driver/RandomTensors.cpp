#include "RandomTensors.h"

#include "kerf/Dialect/ElementTypes.h"
#include "kerf/Formats/Shard.h"
#include "kerf/Runtime/OutputFile.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

#include <random>

namespace kerf::driver {

/// The size of the smallest table that `integers` index as they are. A mask indexes none.
static int64_t boundOf(Value integers, int64_t otherwise) {
  std::optional<int64_t> bound;
  auto tighten = [&](int64_t size) { bound = std::min(bound.value_or(size), size); };
  SetVector<Value> copies;
  copies.insert(integers);
  for (size_t next = 0; next < copies.size(); ++next)
    for (OpOperand &use : copies[next].getUses()) {
      Operation *user = use.getOwner();
      if (auto check = dyn_cast<CheckIndexOp>(user)) {
        tighten(check.getHigh());
      } else if (auto gather = dyn_cast<GatherOp>(user); gather && use.getOperandNumber() > 0) {
        for (const Factor &factor : gather.getShardingRule().factors)
          if (factor.isReduced())
            tighten(factor.size);
      } else if (isa<BroadcastOp, ConcatOp, ReshapeOp, SliceOp, TransposeOp>(user) ||
                 (user->getNumResults() == 1 && definedBy(user->getResult(0), Function::Cast))) {
        copies.insert(user->getResult(0));
      }
    }
  return bound.value_or(otherwise);
}

static void fill(NamedTensor tensor, rt::DType dtype, std::vector<char> &bytes, int64_t seed) {
  // A tensor's values do not depend on which others the model has.
  std::mt19937_64 random(llvm::xxh3_64bits(tensor.name()) ^ seed);
  int64_t width = rt::byteWidth(dtype);
  if (!rt::isFloat(dtype)) {
    uint64_t most = dtype == rt::DType::Bool ? 2 : uint64_t(1) << (8 * width - 1);
    // Positions count up, and begin a few documents in each row.
    const bool counts = tensor.name() == "position_ids" && !tensor.view().getShape().empty();
    const int64_t length = counts ? tensor.view().getShape().back() : 2;
    const uint64_t bound = std::min<uint64_t>(boundOf(tensor.value(), length), most);
    uint64_t number = 0;
    for (size_t at = 0; at < bytes.size(); at += width) {
      const uint64_t drawn = random();
      const bool goesOn = at / width % length != 0 && drawn % length > 1;
      number = (!counts ? drawn : goesOn ? number + 1 : 0) % bound;
      rt::convert(rt::DType::I64, &number, 1, dtype, &bytes[at], 1);
    }
    return;
  }

  // A vector may be a gain or a variance, so it stays positive.
  ArrayRef<int64_t> shape = tensor.view().getShape();
  double mean = 0, deviation = 1;
  if (tensor.isParameter() && shape.size() < 2)
    std::tie(mean, deviation) = std::pair(0.5, 0.1);
  else if (tensor.isParameter())
    deviation = 1 / std::sqrt(llvm::product_of(shape.drop_front(), 1.0));
  std::uniform_real_distribution<double> uniform(-std::sqrt(3), std::sqrt(3));
  for (size_t at = 0; at < bytes.size(); at += width) {
    double number = mean + deviation * uniform(random);
    rt::convert(rt::DType::F64, &number, 1, dtype, &bytes[at], 1);
  }
}

/// Some are -100, so that the ranks do not all count the same number of tokens.
static std::vector<int64_t> randomLabels(ArrayRef<int64_t> logits, int64_t seed) {
  constexpr int64_t ignored = -100, oneIgnoredIn = 5;
  std::mt19937_64 random(seed);
  std::vector<int64_t> labels(llvm::product_of(logits.drop_back(), int64_t(1)));
  for (auto [index, label] : llvm::enumerate(labels))
    label = index > 0 && random() % oneIgnoredIn == 0
                ? ignored
                : static_cast<int64_t>(random() % logits.back());
  return labels;
}

Status writeRandomTensors(const std::string &path, ArrayRef<NamedTensor> tensors, int64_t seed,
                          ArrayRef<int64_t> logits) {
  // The file is written as the outputs of a program for one rank.
  rt::Program program;
  std::vector<NamedTensor> distinct;
  llvm::StringSet<> names;
  DenseSet<std::pair<Attribute, Type>> ties;
  for (NamedTensor tensor : tensors) {
    Attribute storage = tensor.get(attr::storage);
    if (!names.insert(tensor.name()).second ||
        (storage && !ties.insert({storage, tensor.value().getType()}).second))
      continue;
    distinct.push_back(tensor);
    program.bindings.push_back(
        rt::wholeOutput(tensor.name(), dtypeOf(tensor.value()), tensor.view().getShape()));
  }
  if (!logits.empty())
    program.bindings.push_back(rt::wholeOutput("labels", rt::DType::I64, logits.drop_back()));

  KERF_LET(file, rt::OutputFile::create(path, program));
  for (auto [tensor, binding] : llvm::zip_first(distinct, program.bindings)) {
    std::vector<char> bytes(rt::bufferBytes(binding));
    fill(tensor, binding.dtype, bytes, seed);
    KERF_TRY(file.write(binding, 0, bytes.data()));
  }
  if (!logits.empty())
    KERF_TRY(file.write(program.bindings.back(), 0,
                        reinterpret_cast<const char *>(randomLabels(logits, seed).data())));
  return file.commit();
}

} // namespace kerf::driver
