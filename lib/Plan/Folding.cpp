#include "Folding.h"

#include "FormatFields.h"

#include "kerf/Support/Formatting.h"

#include "llvm/ADT/StringExtras.h"

namespace kerf {

std::vector<FoldedTensor> foldTensors(const std::vector<TensorReport> &tensors) {
  auto blur = [](TensorReport tensor) {
    for (std::string *text : {&tensor.name, &tensor.tiedTo, &tensor.chosenBy})
      *text = withoutLayerNumbers(*text);
    return tensor;
  };
  auto keyOf = [&](const TensorReport &own) {
    const TensorReport tensor = blur(own);
    return Row{tensor.name,
               formatShape(tensor.shape),
               formatLayout(tensor.layout),
               tensor.tiedTo,
               tensor.chosenBy,
               tensor.detail,
               std::to_string(tensor.bytesPerRank)};
  };
  std::vector<FoldedTensor> folded;
  for (const auto &group : fold<TensorReport>(tensors, keyOf))
    folded.push_back({group.size() == 1 ? *group[0] : blur(*group[0]), std::ssize(group)});
  return folded;
}

std::vector<CollectiveReport> foldCollectives(const std::vector<CollectiveReport> &collectives) {
  auto keyOf = [](const CollectiveReport &row) {
    return Row{row.kind, llvm::join(row.axes, ", "), withoutLayerNumbers(row.source),
               withoutLayerNumbers(row.why)};
  };
  std::vector<CollectiveReport> folded;
  for (const auto &group : fold<CollectiveReport>(collectives, keyOf)) {
    CollectiveReport &sum = folded.emplace_back(*group[0]);
    for (const CollectiveReport *row : llvm::drop_begin(group)) {
      sum.count += row->count;
      sum.bytesSent += row->bytesSent;
      sum.seconds += row->seconds;
      sum.exposedSeconds += row->exposedSeconds;
    }
    if (group.size() > 1) {
      sum.source = withoutLayerNumbers(sum.source);
      sum.why = withoutLayerNumbers(sum.why);
    }
  }
  return folded;
}

std::vector<FoldedRanks> foldRanks(const PipelineReport &pipeline) {
  std::map<Row, size_t> places;
  std::vector<FoldedRanks> folded;
  for (auto [rank, figures] : llvm::enumerate(pipeline.ranks)) {
    std::vector<CollectiveReport> own = foldCollectives(figures.collectives);
    std::vector<CollectiveReport> blurred = own;
    Row key;
    for (CollectiveReport &row : blurred) {
      row.source = withoutLayerNumbers(row.source);
      row.why = withoutLayerNumbers(row.why);
      llvm::append_values(key, row.kind, llvm::join(row.axes, ", "), std::to_string(row.count),
                          std::to_string(row.bytesSent), row.source, row.why);
    }
    auto [place, isNew] = places.try_emplace(key, folded.size());
    folded.resize(places.size());
    FoldedRanks &alike = folded[place->second];
    alike.ranks.push_back(rank);
    if (isNew)
      alike.collectives = std::move(own);
    else
      for (auto [row, same] : llvm::zip_equal(alike.collectives, blurred))
        std::tie(row.source, row.why) = std::tie(same.source, same.why);
  }
  return folded;
}

} // namespace kerf
