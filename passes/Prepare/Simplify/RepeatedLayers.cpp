#include "RepeatedLayers.h"

namespace kerf {
namespace {

/// Room for a layer with 256 experts of three matrices each. This bound keeps the search linear.
constexpr size_t maxReadsInLayer = 1024;

/// `length` reads, of which each but the first `period` repeats the one `period` before it.
struct Stretch {
  size_t period = 1, length = 0;

  size_t layers() const { return length / period; }
  size_t readsInLayers() const { return layers() * period; }
};

class RepeatFinder {
public:
  explicit RepeatFinder(const WeightReads &model) : reads(model.reads) {
    DenseMap<std::tuple<StringRef, Type, Type>, unsigned> known;
    for (const WeightRead &read : reads) {
      Operation *op = model.work[read.place];
      auto elementwise = dyn_cast<ElementwiseOp>(op);
      const StringRef name =
          elementwise ? stringifyEnum(elementwise.getFunction()) : op->getName().getStringRef();
      const std::tuple kind(name, read.weight.getType(), op->getResult(0).getType());
      kinds.push_back(known.try_emplace(kind, known.size()).first->second);
    }
  }

  /// Of the stretches from `start` with two layers or more, the one that covers most. The shortest
  /// period wins a tie.
  Stretch longestAt(size_t start) const {
    Stretch best;
    for (size_t period = 1; period <= maxReadsInLayer && start + 2 * period <= reads.size();
         ++period) {
      size_t end = start + period;
      while (end < reads.size() && kinds[end] == kinds[end - period] &&
             reads[end].depth > reads[end - period].depth)
        ++end;
      if (const Stretch own{period, end - start};
          own.layers() > 1 && own.readsInLayers() > best.readsInLayers())
        best = own;
    }
    return best;
  }

  /// What comes before or after the layers may look like a part of one, so the layers can be
  /// shifted within the stretch. They begin where least passes from one to the next.
  size_t firstLayerOf(size_t start, Stretch stretch) const {
    auto cost = [&](size_t first) {
      const WeightRead &second = reads[first + stretch.period];
      return std::pair(second.adjustsPrevious, second.liveBytes);
    };
    size_t best = start;
    for (size_t first = start; first <= start + stretch.length % stretch.period; ++first)
      if (cost(first) < cost(best))
        best = first;
    return best;
  }

private:
  ArrayRef<WeightRead> reads;
  std::vector<unsigned> kinds; ///< Equal for reads that are alike.
};

} // namespace

std::vector<std::optional<int64_t>> findRepeatedLayers(const WeightReads &model) {
  const RepeatFinder finder(model);
  std::vector<std::optional<int64_t>> layerOf(model.reads.size());
  int64_t layers = 0;
  for (size_t at = 0; at < layerOf.size();) {
    const Stretch stretch = finder.longestAt(at);
    if (stretch.length == 0) {
      ++at;
      continue;
    }
    at = finder.firstLayerOf(at, stretch);
    for (size_t read : llvm::seq(stretch.readsInLayers()))
      layerOf[at++] = layers + read / stretch.period;
    layers += stretch.layers();
  }
  return layerOf;
}

} // namespace kerf
