// Afterwards a module whose mesh has `pp` holds its schedule, from which the later passes learn the
// number of stages and of microbatches, and which rank has which stage.

#include "ModelPass.h"

#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_CHOOSESCHEDULEPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

struct ChooseSchedule : ModelPass<impl::ChooseSchedulePassBase<ChooseSchedule>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    Builder builder(&getContext());
    std::optional<Axis> axis = LayoutTable(model).stageAxis();
    if (!axis && (!schedule.empty() || stagesPerRank != 0))
      emitWarning(builder.getUnknownLoc(), "the mesh has no pipeline, so there is no schedule")
              .attachNote()
          << "add an axis such as pp=2 to --mesh";
    if (!axis)
      return success();

    Result<Schedule> chosen = choose(axis->size);
    if (!chosen.ok())
      return emitError(builder.getUnknownLoc(), chosen.error());
    std::vector<std::string> lines = (train ? *chosen : chosen->withoutBackward()).lines();
    getOperation()->setAttr(attr::schedule,
                            builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(lines)));
    if (keepsWeights)
      getOperation()->setAttr(attr::keepsWeights, builder.getUnitAttr());
    return success();
  }

  Result<Schedule> choose(int64_t ranks) {
    if (Schedule::isFile(schedule)) {
      KERF_LET(own, Schedule::read(schedule));
      KERF_TRY(checkFits(own, ranks, quote(schedule)));
      return std::move(own);
    }
    if (std::optional<Schedule> own = scheduleOf(getOperation()); own && schedule.empty()) {
      KERF_TRY(checkFits(*own, ranks, "the module's schedule"));
      return std::move(*own);
    }
    const int64_t usual = schedule == "interleaved" ? 2 : 1;
    return Schedule::named(schedule.empty() ? "1f1b" : schedule.getValue(), ranks,
                           stagesPerRank != 0 ? stagesPerRank.getValue() : usual,
                           microbatches != 0 ? microbatches.getValue() : ranks);
  }

  Status checkFits(const Schedule &own, int64_t ranks, const std::string &subject) {
    auto count = [](int64_t number) { return std::to_string(number); };
    if (own.numRanks() != ranks)
      return Error{subject + " is for pp=" + count(own.numRanks()) +
                       ", but the mesh has pp=" + count(ranks),
                   "give it a row for each rank, or change --mesh"};
    if (microbatches != 0 && microbatches != own.numMicrobatches())
      return Error{subject + " is for " + count(own.numMicrobatches()) +
                       " microbatches, but --microbatches is " + count(microbatches),
                   "leave the option out: the table says how many there are"};
    if (stagesPerRank != 0 && stagesPerRank != double(own.numStages()) / ranks)
      return Error{subject + " has " + count(own.numStages()) + " stages on " + count(ranks) +
                       " ranks, but --stages-per-rank is " + count(stagesPerRank),
                   "leave the option out: the table says which rank has which stage"};
    if (train && own.backwardPhases().empty())
      return Error{subject + " has no backward passes, so it cannot train",
                   "add a B, or an I and a W, for each F"};
    return {};
  }
};

} // namespace
} // namespace kerf
