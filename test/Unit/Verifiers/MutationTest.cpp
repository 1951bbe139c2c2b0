// The verifiers can fail: every collective, padding mask and wait of a real partitioned model is
// deleted or altered in turn, and each mutant must be rejected by the stage that follows.

#include "kerf/Backend/Compile.h"
#include "kerf/Dialect/Exec.h"
#include "kerf/Dialect/LayoutTable.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Import/Import.h"
#include "kerf/Passes/Passes.h"

#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>

namespace kerf {
namespace {

struct Plan {
  const char *model, *mesh;
  bool sequenceParallel;
  bool train = false;

  /// A training step has many more ops to mutate, so it is that of the one-layer example.
  std::string path() const {
    return train ? std::string(KERF_SOURCE_DIR "/python-free-examples/") + model + "/model.mlir"
                 : std::string(KERF_SOURCE_DIR "/test/Models/") + model + "/model.pt2";
  }
};

class Mutation : public testing::TestWithParam<Plan> {
protected:
  void SetUp() override {
    DialectRegistry registry;
    registerDialects(registry);
    context.appendDialectRegistry(registry);
    context.getDiagEngine().registerHandler([](Diagnostic &) {});
    auto imported = importModel(GetParam().path(), context);
    ASSERT_TRUE(imported.ok());
    module = std::move(*imported);
    ASSERT_TRUE(compiler(*module).prepare().ok());
    ASSERT_TRUE(compiler(*module).reshard().ok());
  }

  static Compiler compiler(ModuleOp of) {
    return {of,
            {.mesh = *Mesh::parse(GetParam().mesh),
             .sequenceParallel = GetParam().sequenceParallel,
             .train = GetParam().train}};
  }

  /// Tries `mutate` on each op of type `Op` in a copy of the module. It returns whether it applies.
  template <typename Op>
  void expectAllRejected(const char *what, function_ref<bool(Op)> mutate) {
    int mutants = 0;
    module->walk([&](Op original) {
      if (alignsReplicas(original))
        return;
      IRMapping copies;
      OwningOpRef<ModuleOp> copy = cast<ModuleOp>(module.get()->clone(copies));
      if (!mutate(cast<Op>(copies.lookup(&*original))))
        return;
      ++mutants;
      EXPECT_FALSE(succeeded(verify(*copy)) && passesNextStage(*copy))
          << what << " in " << scopeOf(original).label().str();
    });
    EXPECT_GT(mutants, 0) << what;
  }

  /// Such a maximum changes nothing in exact arithmetic, so it may be left out or repeated.
  static bool alignsReplicas(Operation *op) {
    auto reduce = dyn_cast<dist::AllReduceOp>(op);
    return reduce && reduce.getReduction() == Reduction::Max &&
           scopeOf(op).phase() == StepPhase::Optimizer;
  }

  static bool passesNextStage(ModuleOp mutant) {
    auto model = mutant.lookupSymbol<func::FuncOp>("main");
    if (!model)
      return succeeded(exec::verifySchedule(mutant));
    return (model->hasAttr(attr::local) ? compiler(mutant).lower() : compiler(mutant).localize())
        .ok();
  }

  /// The same axes, with the last one exchanged for the other axis of the mesh.
  static dist::AxesAttr otherAxes(Operation *op, dist::AxesAttr given) {
    LayoutTable layouts(op);
    Axes axes = layouts.fromAttr(given);
    axes.back() = layouts.mesh().axis(1 - axes.back().index);
    return layouts.toAttr(axes);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
};

bool isCollective(Operation *op) {
  return isa<dist::DistDialect>(op->getDialect()) && !isa<dist::BucketOp>(op);
}

bool bypass(Operation *op) {
  op->getResult(0).replaceAllUsesWith(op->getOperand(0));
  op->erase();
  return true;
}

/// Adds one to each attribute of these names that `op` has, modulo the rank of its operand.
bool moveDim(Operation *op, StringRef name) {
  auto dim = dyn_cast_or_null<IntegerAttr>(op->getInherentAttr(name).value_or(Attribute()));
  if (!dim || rankOf(op->getOperand(0)) < 2)
    return false;
  op->setAttr(name,
              IntegerAttr::get(dim.getType(), (dim.getInt() + 1) % rankOf(op->getOperand(0))));
  return true;
}

TEST_P(Mutation, OfACollectiveIsRejected) {
  expectAllRejected<Operation *>("deleted",
                                 [](Operation *op) { return isCollective(op) && bypass(op); });
  expectAllRejected<Operation *>("other axes", [](Operation *op) {
    if (isCollective(op))
      op->setAttr("axes", otherAxes(op, cast<dist::AxesAttr>(*op->getInherentAttr("axes"))));
    return isCollective(op);
  });
  expectAllRejected<Operation *>("the other reduction", [](Operation *op) {
    if (!isa<dist::AllReduceOp, dist::ReduceScatterOp>(op))
      return false;
    auto largest = ReductionAttr::get(op->getContext(), Reduction::Max);
    auto sum = ReductionAttr::get(op->getContext(), Reduction::Sum);
    op->setAttr("reduction", op->getAttr("reduction") == largest ? sum : largest);
    return true;
  });
  expectAllRejected<Operation *>("twice", [](Operation *op) {
    // The maximum of a maximum is the same.
    auto reduce = dyn_cast<dist::AllReduceOp>(op);
    if (!isCollective(op) || (reduce && reduce.getReduction() == Reduction::Max))
      return false;
    Operation *first = OpBuilder(op).clone(*op);
    op->setOperand(0, first->getResult(0));
    return true;
  });
  if (GetParam().sequenceParallel)
    expectAllRejected<Operation *>("another dimension", [](Operation *op) {
      return isCollective(op) && (moveDim(op, "dim") || moveDim(op, "split_dim"));
    });
}

TEST_P(Mutation, OfAReductionIsRejectedAfterLocalizingToo) {
  ASSERT_TRUE(compiler(*module).localize().ok());
  auto reduces = llvm::IsaPred<dist::AllReduceOp, dist::ReduceScatterOp>;
  expectAllRejected<Operation *>("deleted",
                                 [&](Operation *op) { return reduces(op) && bypass(op); });
  expectAllRejected<Operation *>("other axes", [&](Operation *op) {
    if (reduces(op))
      op->setAttr("axes", otherAxes(op, cast<dist::AxesAttr>(*op->getInherentAttr("axes"))));
    return reduces(op);
  });
}

TEST_P(Mutation, OfAMaskIsRejected) {
  ASSERT_TRUE(compiler(*module).localize().ok());
  using Mask = dist::MaskOp;
  expectAllRejected<Mask>("deleted", [](Mask op) { return bypass(op); });
  expectAllRejected<Mask>("another dimension", [](Mask op) { return moveDim(op, "dim"); });
  for (int64_t change : {-1, 1})
    expectAllRejected<Mask>("another size", [&](Mask op) {
      op.setSize(op.getSize() + change);
      return true;
    });
  expectAllRejected<Mask>("other axes", [](Mask op) {
    op.setAxesAttr(otherAxes(op, op.getAxes()));
    return true;
  });
  expectAllRejected<Mask>("another identity", [](Mask op) {
    op.setReduction(op.getReduction() == Reduction::Sum ? Reduction::Max : Reduction::Sum);
    return true;
  });
}

TEST_P(Mutation, OfAWaitOrABufferIsRejected) {
  ASSERT_TRUE(compiler(*module).localize().ok());
  ASSERT_TRUE(compiler(*module).lower().ok());
  using exec::CollectiveOp, exec::WaitOp;
  expectAllRejected<WaitOp>("a deleted wait", [](WaitOp op) {
    op.erase();
    return true;
  });
  expectAllRejected<WaitOp>("a late wait", [](WaitOp op) {
    Value result = op.getEvent().getDefiningOp<CollectiveOp>().getOutput();
    auto reads = [&](Operation *user) {
      return !isa<exec::ViewOp, WaitOp>(user) &&
             llvm::any_of(user->getOperands(), [&](Value operand) {
               return exec::bufferOf(operand) == exec::bufferOf(result);
             });
    };
    Operation *next = op->getNextNode();
    while (next && !reads(next))
      next = next->getNextNode();
    if (next)
      op->moveAfter(next);
    return next != nullptr;
  });
  expectAllRejected<CollectiveOp>("a deleted collective", [](CollectiveOp op) {
    op->user_begin()->erase();
    op.erase();
    return true;
  });
  expectAllRejected<CollectiveOp>("overlapping buffers", [](CollectiveOp op) {
    exec::bufferOf(op.getOutput()).setOffset(exec::bufferOf(op.getInput()).getOffset());
    return true;
  });
  expectAllRejected<exec::BufferOp>("scratch on a parameter", [](exec::BufferOp op) {
    op.setOffset(0);
    return op.getRole() == exec::BufferRole::Scratch;
  });
}

INSTANTIATE_TEST_SUITE_P(Models, Mutation,
                         testing::Values(Plan{"gpt2", "dp=3,tp=3", false},
                                         Plan{"opt", "dp=3,tp=5", true},
                                         Plan{"llama", "dp=3,tp=6", true},
                                         Plan{"transformer", "fsdp=3,tp=5", true, true}),
                         [](const auto &info) {
                           return info.param.model +
                                  std::string(info.param.train ? "Training" : "");
                         });

class PipelineMutation : public Mutation {};

TEST_P(PipelineMutation, OfAMessageOrASlotIsRejected) {
  ASSERT_TRUE(compiler(*module).localize().ok());
  ASSERT_TRUE(compiler(*module).lower().ok());
  ASSERT_TRUE(passesNextStage(*module));
  expectAllRejected<exec::WaitOp>("a deleted wait", [](exec::WaitOp op) {
    op.erase();
    return true;
  });
  expectAllRejected<exec::ExchangeOp>("a deleted exchange", [](exec::ExchangeOp op) {
    op->user_begin()->erase();
    op.erase();
    return true;
  });
  expectAllRejected<exec::RunOp>("a deleted action", [](exec::RunOp op) {
    op.erase();
    return true;
  });
  // The first stage runs both forward passes before a backward pass.
  expectAllRejected<exec::BufferOp>("one slot for all microbatches", [](exec::BufferOp op) {
    if (op->getParentOfType<exec::ProgramOp>().getRank() != 0 || !op.getPerMicrobatch() ||
        op.getRole() != exec::BufferRole::Scratch || op->hasOneUse() ||
        llvm::any_of(op->getUsers(), llvm::IsaPred<exec::ExchangeOp>))
      return false;
    op.setShifts(SmallVector<int64_t>(op.getShifts()->size(), 0));
    return true;
  });
}

INSTANTIATE_TEST_SUITE_P(Models, PipelineMutation,
                         testing::Values(Plan{"transformer", "pp=2,fsdp=2", false, true}));

} // namespace
} // namespace kerf
