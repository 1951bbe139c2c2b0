// An op that the program table or the planner does not know is an error, and is never left out.

#include "Estimate/Simulate.h"

#include "kerf/Dialect/Instructions.h"
#include "kerf/Target/Program.h"

#include "mlir/Parser/Parser.h"

#include <gmock/gmock.h>

namespace kerf {
namespace {

using testing::HasSubstr;

/// Makes `arith.addi` an instruction that says nothing of its cost.
struct Uncosted : exec::InstructionOpInterface::ExternalModel<Uncosted, arith::AddIOp> {
  void emit(Operation *, exec::InstructionBuilder &builder) const { builder.set(rt::Wait{}); }
};

class UnknownOp : public testing::Test {
protected:
  UnknownOp() { context.loadDialect<exec::ExecDialect, arith::ArithDialect>(); }

  /// The verifier would refuse the op first, so it does not run.
  ModuleOp parse(const std::string &body) {
    module = mlir::parseSourceString<ModuleOp>(
        "exec.program arena 256 { %x = exec.buffer input \"x\" at 0 : memref<4xf32>\n" + body + "}",
        mlir::ParserConfig(&context, /*verifyAfterParse=*/false));
    return *module;
  }

  static std::string errorOf(const auto &result) {
    return result.ok() ? "" : result.error().message;
  }

  const std::string stranger =
      R"(%y = "arith.addi"(%x, %x) : (memref<4xf32>, memref<4xf32>) -> memref<4xf32>)";
  const Cluster cluster = Cluster::usual();
  MLIRContext context;
  mlir::OwningOpRef<ModuleOp> module;
};

TEST_F(UnknownOp, IsNeitherDroppedNorFree) {
  for (const std::string &body : {stranger, "%t = exec.task \"0F\" {" + stranger + "}"}) {
    EXPECT_EQ(errorOf(buildProgram(parse(body))),
              "the runtime has no instruction for 'arith.addi'");
    EXPECT_EQ(errorOf(simulate(*module, Costs(cluster))),
              "the planner has no cost for 'arith.addi'");
  }
}

TEST_F(UnknownOp, NeedsACostBesideItsInstruction) {
  arith::AddIOp::attachInterface<Uncosted>(context);
  Result<rt::Program> program = buildProgram(parse(stranger));
  ASSERT_EQ(errorOf(program), "");
  EXPECT_EQ(program->step.size(), 1);
  EXPECT_EQ(errorOf(simulate(*module, Costs(cluster))), "the planner has no cost for 'arith.addi'");
}

TEST_F(UnknownOp, MustSayHowItUsesItsOperands) {
  std::string message;
  context.getDiagEngine().registerHandler([&](mlir::Diagnostic &error) { message = error.str(); });
  auto program = *parse(stranger).getOps<exec::ProgramOp>().begin();
  EXPECT_TRUE(failed(exec::verifyEffects(&program.getBody()->back())));
  EXPECT_THAT(message, HasSubstr("declares neither MemRead nor MemWrite for operand 0"));
}

} // namespace
} // namespace kerf
