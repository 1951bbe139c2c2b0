#include "Search/Sketch.h"

#include "kerf/Dialect/Stages.h"

namespace kerf {

using enum rt::CollectiveKind;

/// Of a master weight, a gradient or a moment.
constexpr double wide = 4;
constexpr double optimizerLaunches = 8;

/// One rank of `pp` under one plan.
class Sketcher::Rank {
public:
  Rank(const Sketcher &sketcher, const Candidate &plan, const Share &share)
      : costs(sketcher.costs), plan(plan), share(share), load(share.load), trains(sketcher.trains),
        width(sketcher.survey.width) {
    const Survey &survey = sketcher.survey;
    const int64_t ranks = plan.pp * plan.dp * plan.fsdp * plan.tp;
    tp = costs.spreadOf({{1, plan.tp}}, ranks);
    fsdp = costs.spreadOf({{plan.tp, plan.fsdp}}, ranks);
    dp = costs.spreadOf({{plan.tp * plan.fsdp, plan.dp}}, ranks);
    examples =
        llvm::divideCeil(llvm::divideCeil(survey.batch, plan.dp * plan.fsdp), plan.microbatches);
    part = static_cast<double>(examples) / survey.batch;
    if (survey.heads > 0)
      headPadding = static_cast<double>(llvm::alignTo(survey.heads, plan.tp)) / survey.heads;
    keepsWeights = plan.pp > 1 && plan.reshardAfterForward != ReshardAfterForward::Always;
    handedOn = sketcher.boundaryBytes * part / outerPieces();
    hop = costs.message(handedOn, ranks > costs.cluster.devicesPerNode);
  }

  double seconds() const {
    const double rounds = plan.microbatches, weights = load.weights / plan.tp;
    const double gather = ring(AllGather, load.weightBytes / plan.tp, fsdp, load.blocks);
    const double scatter = ring(ReduceScatter, wide * weights, fsdp, load.blocks);
    const double reduce = ring(AllReduce, wide * weights / plan.fsdp, dp, load.blocks);
    const bool reducesAtOnce = plan.microbatches == 1 && plan.pp == 1;
    const bool gathersAgain = plan.reshardAfterForward != ReshardAfterForward::Never;

    // A gathered bucket is copied apart into its weights.
    const double unpack =
        plan.fsdp == 1 ? 0 : costs.pass(2 * load.weightBytes / plan.tp, load.blocks);
    const double unpackEach = keepsWeights ? 0 : unpack;
    double round = beside(forward() + unpackEach, keepsWeights ? 0 : gather, 1);
    double once = keepsWeights ? gather + unpack : 0;
    if (trains) {
      round += beside(backward() + (gathersAgain ? unpackEach : 0),
                      (keepsWeights ? 0 : scatter + (gathersAgain ? gather : 0)) +
                          (reducesAtOnce ? reduce : 0),
                      1.5);
      once += (keepsWeights ? scatter : 0) + (reducesAtOnce ? 0 : reduce);
      // The narrowed weight, the norm, and an update that reads four tensors and writes three.
      once += costs.pass((10 * wide + width) * weights / plan.fsdp, optimizerLaunches);
    }
    // With fewer microbatches than ranks, the step is as long as the way of one through the stages.
    const double fill =
        std::max((plan.pp - 1.0) / plan.stagesPerRank * (splitsBackward() ? 0.45 : 1),
                 (plan.pp - rounds) * (splitsBackward() ? 0.7 : 1) +
                     (rounds - 1) / plan.stagesPerRank * !splitsBackward());
    const double hops = plan.pp == 1 ? 0 : plan.pp * plan.stagesPerRank - 1 + rounds / 2;
    return once + (rounds + fill) * round + (trains ? 2 : 1) * hops * hop;
  }

  double bytes() const {
    const double weights = load.weights / plan.tp, block = share.blockWeights / plan.tp;
    const bool holdsAll =
        plan.fsdp == 1 ? trains && width < wide
                       : keepsWeights || plan.reshardAfterForward == ReshardAfterForward::Never;
    const double gathered = width * (holdsAll ? weights : plan.fsdp > 1 ? 2 * block : 0);
    const double logits = load.logitBytes * part / plan.tp;
    const double working = share.blockActivations * part / (plan.sequenceParallel ? plan.tp : 1);
    const int64_t groups = (plan.pp > 1) + (trains && plan.dp > 1) + (plan.fsdp > 1) +
                           (plan.tp > 1) + (trains && plan.fsdp > 1 && plan.tp > 1) +
                           (trains && plan.dp > 1 && (plan.fsdp > 1 || plan.sequenceParallel));
    // A stage has two neighbours. The embedding's columns become tokens by an all-to-all.
    const double forMessages =
        costs.peerBuffers({{plan.tp * plan.fsdp * plan.dp, plan.pp}},
                          std::min<int64_t>(plan.pp - 1, 2)) +
        costs.peerBuffers({{1, plan.tp}}, plan.sequenceParallel ? plan.tp - 1 : 0);
    const double fixed = costs.workspaces(true, groups) + forMessages + gathered;
    if (!trains)
      return fixed + load.weightBytes / plan.tp / plan.fsdp + logits * plan.microbatches + working;

    // With one microbatch, the gradients are made as the activations are freed.
    const double shards = wide * weights / plan.fsdp;
    const double gradients = keepsWeights ? wide * weights : shards;
    const double activations = inFlight() * kept(plan.recompute) + putOff();
    // The peak is in the loss, or in a block's backward pass.
    const double recomputed =
        (kept(Recompute::None) - kept(plan.recompute)) / std::max(load.attentions, 1.0);
    const double inBlock = working + recomputed + (addsInProducts() ? 0 : (wide + width) * block);
    const double passing = std::max(2 * logits, inBlock);
    return fixed + 3 * shards +
           (plan.microbatches == 1 && plan.pp == 1
                ? std::max(gradients + inBlock, activations + passing)
                : gradients + activations + passing);
  }

  double sent() const {
    auto others = [](int64_t members) { return (members - 1.0) / members; };
    const double passes = !trains ? 1 : plan.recompute == Recompute::Full ? 3 : 2;
    const double gathers =
        trains && !keepsWeights && plan.reshardAfterForward != ReshardAfterForward::Never ? 2 : 1;
    const double gradients = trains ? wide * load.weights / plan.tp : 0;
    const double stages = plan.pp == 1 ? 0 : (trains && plan.pp > 2 ? 2 : 1) * plan.stagesPerRank;
    return plan.microbatches *
               (passes * 2 * others(plan.tp) * part * load.summedBytes + stages * handedOn) +
           (keepsWeights ? 1 : plan.microbatches) * others(plan.fsdp) *
               (gathers * load.weightBytes / plan.tp + gradients) +
           2 * others(plan.dp) * gradients / plan.fsdp;
  }

private:
  bool splitsBackward() const { return trains && plan.schedule == "zero-bubble"; }
  /// Whether the products add the weights' gradients straight into their sums.
  bool addsInProducts() const { return plan.microbatches > 1 && (keepsWeights || plan.fsdp == 1); }
  double outerPieces() const { return plan.sequenceParallel ? plan.tp : 1; }
  double local(Load::Bytes bytes) const {
    return part * (bytes.inner / plan.tp + bytes.outer / outerPieces());
  }

  double ring(rt::CollectiveKind kind, double whole, Spread spread, double calls) const {
    const double passes = kind == AllReduce ? 2 : 1;
    return costs.collective(kind, passes * whole * (spread.members - 1) / spread.members, spread,
                            calls);
  }

  /// Buckets overlap the blocks, but for the first or the last. They may share a link with `tp`.
  double beside(double work, double traffic, double tpRounds) const {
    if (traffic > 0 && tp.crossesNodes() == (plan.fsdp > 1 ? fsdp : dp).crossesNodes())
      return std::max(work + std::min(traffic, tpRounds * sums()) / 2, traffic + tpRounds * sums());
    return std::max(work, traffic) + std::min(work, traffic) / load.blocks;
  }

  double products() const {
    // About a third of the products are attention's, which are padded with its heads.
    const double padding = (2 + headPadding) / 3;
    return costs.product(padding * part * load.productFlops / plan.tp,
                         load.productWeightBytes / plan.tp + 2 * local(load.multiplied), width,
                         load.products);
  }
  double attention(double times) const {
    return costs.attention(times * headPadding * part * load.attentionFlops / plan.tp, 0, width,
                           load.attentions);
  }
  double passes() const {
    // A collective's pieces are contiguous, so those of several sequences are copied.
    const double copies = plan.sequenceParallel && examples > 1 ? 2 : 0;
    return costs.pass(local(load.passed) + copies * 1.5 * part * load.summedBytes,
                      load.passes + copies * load.sums);
  }
  double sums() const {
    return plan.sequenceParallel ? 2 * ring(AllGather, part * load.summedBytes, tp, load.sums)
                                 : ring(AllReduce, part * load.summedBytes, tp, load.sums);
  }

  double forward() const { return products() + attention(1) + passes() + sums(); }

  double backward() const {
    const double again = plan.recompute == Recompute::Full ? 0.8 * forward()
                         : plan.recompute == Recompute::Selective
                             ? 0.6 * passes() + (plan.sequenceParallel ? sums() / 2 : 0)
                             : 0;
    // Gradients are widened into buckets, whose shards are summed over the microbatches.
    const double weights = load.weights / plan.tp;
    const double summed = plan.microbatches == 1 ? 0 : 3 * wide * weights / plan.fsdp;
    const double gradients =
        addsInProducts() ? 0 : costs.pass((width + wide) * weights + summed, load.blocks);
    const double loss =
        costs.pass(4 * part * load.logitBytes / plan.tp, load.logitBytes > 0 ? 6 : 0);
    return 2 * products() + attention(2.5) + 2 * passes() + sums() + again + gradients + loss;
  }

  /// For the backward pass of one microbatch.
  double kept(Recompute recompute) const {
    const double entering = part * load.entering / outerPieces();
    if (recompute == Recompute::Full)
      return entering;
    const double results = local(load.multiplied);
    if (recompute == Recompute::Selective)
      return results;
    return results + local(load.computed) + part * load.columnInputs * (1 - 1 / outerPieces());
  }

  /// What the weights' gradients read, while they wait. Recomputation does not shrink it.
  double putOff() const {
    const double waiting = splitsBackward() ? std::min(share.rank + 1, plan.microbatches) : 0;
    return waiting * (local(load.multiplied) + local(load.computed));
  }

  /// How many microbatches the rank keeps activations for.
  double inFlight() const {
    const double ahead = plan.pp - share.rank, each = plan.stagesPerRank;
    return std::min<double>(plan.microbatches, plan.schedule == "gpipe" ? plan.microbatches
                                               : each > 1
                                                   ? (2 * ahead - 1 + (each - 1) * plan.pp) / each
                                                   : ahead);
  }

  const Costs &costs;
  const Candidate &plan;
  const Share &share;
  const Load &load;
  bool trains, keepsWeights;
  int64_t width;
  Spread tp, fsdp, dp;
  int64_t examples; ///< In one microbatch of one rank,
  double part;      ///< and their share of the batch.
  double headPadding = 1;
  double handedOn, hop; ///< Bytes and seconds from one stage to the next.
};

Sketcher::Sketcher(const Survey &survey, const Costs &costs, bool trains)
    : survey(survey), costs(costs), trains(trains), costBefore{0} {
  for (const Load &block : survey.blocks) {
    costBefore.push_back(costBefore.back() +
                         estimateWork(block.productFlops + block.attentionFlops,
                                      block.multiplied.inner + block.multiplied.outer + 1));
    boundaryBytes = std::max(boundaryBytes, block.entering);
  }
}

const std::vector<Sketcher::Share> &Sketcher::sharesOf(int64_t ranks, int64_t stagesPerRank) {
  auto [entry, isNew] = shares.try_emplace({ranks, stagesPerRank});
  if (!isNew)
    return entry->second;
  std::vector<Share> all(ranks);
  std::vector<double> work(ranks);
  const int64_t stages = ranks * stagesPerRank;
  int64_t stage = -1;
  for (auto [index, block] : llvm::enumerate(survey.blocks)) {
    const double middle = (costBefore[index] + costBefore[index + 1]) / 2 / costBefore.back();
    // No stage is empty.
    const int64_t blocksLeft = survey.blocks.size() - index;
    const bool advances =
        stage < static_cast<int64_t>(middle * stages) || stage + blocksLeft < stages;
    stage = std::min(stage + advances, stages - 1);
    const int64_t rank = stage % ranks;
    Share &share = all[rank];
    share.rank = rank;
    share.load += block;
    share.blockWeights = std::max(share.blockWeights, block.weights);
    share.blockActivations = std::max(share.blockActivations, 2 * block.computed.outer);
    work[rank] += costBefore[index + 1] - costBefore[index];
  }
  const int64_t busiest = llvm::max_element(work) - work.begin();
  for (const Share &share : all)
    if (share.load.blocks > 0 && llvm::is_contained({int64_t(0), busiest, ranks - 1}, share.rank))
      entry->second.push_back(share);
  return entry->second;
}

Guess Sketcher::guess(const Candidate &candidate) {
  Guess worst;
  for (const Share &share : sharesOf(candidate.pp, candidate.stagesPerRank)) {
    const Rank rank(*this, candidate, share);
    worst = {std::max(worst.seconds, rank.seconds()), std::max(worst.bytes, rank.bytes()),
             std::max(worst.sent, rank.sent())};
  }
  return worst;
}

} // namespace kerf
