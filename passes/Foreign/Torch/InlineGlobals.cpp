// Afterwards `@main` neither loads nor stores a global of `ml_program`. A load gives what was last
// stored, or else the initial value, since a run calls the model once.

#include "ForeignPasses.h"
#include "ModelPass.h"
#include "Torch/Resources.h"

#include "kerf/Dialect/TrainingNotes.h"
#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Training.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

namespace kerf {
#define GEN_PASS_DEF_INLINEGLOBALSPASS
#include "kerf/Passes/ForeignPasses.h.inc"

/// `seed`, with each bit flipped at random in each training step. Outside training a dropout keeps
/// everything, so no bit is flipped.
static Value varyByStep(Operation *load, Value seed) {
  nn::ModelBuilder b(load);
  const nn::Tensor isDropped = nn::equal(nn::dropout(b.full(64, 1, b.f32()), 0.5), 0);
  const nn::Tensor bits = nn::apply(Function::Shl, {nn::convert(isDropped, b.i64()), b.arange(64)});
  return nn::apply(Function::Xor, {b.wrap(seed), nn::sum(bits, 0)}).value();
}

namespace {

class Globals {
public:
  explicit Globals(ModuleOp module) : module(module), symbols(module) {}

  Status replace(Operation *op) {
    auto name = op->getAttrOfType<FlatSymbolRefAttr>("global");
    auto global = name ? symbols.lookup<ml_program::GlobalOp>(name.getAttr()) : nullptr;
    if (!global || !isa<func::FuncOp>(op->getParentOp()) ||
        !isa<ml_program::GlobalLoadOp, ml_program::GlobalLoadConstOp, ml_program::GlobalStoreOp>(
            op))
      return Error{"kerf cannot compute this " + quote(op->getName().getStringRef()),
                   "load and store the module's own globals, outside any region"};
    const bool isSeed = name.getValue() == foreign::seedGlobal &&
                        global.getType() == RankedTensorType::get({}, Builder(op).getI64Type());
    Value &current = values[global];
    if (isa<ml_program::GlobalStoreOp>(op)) {
      if (!isSeed)
        noteRefusal(module, Error{"the model stores to the global " + quote(name.getValue()) +
                                      ", which training would not carry from step to step",
                                  "export it without that state, as with model.eval()"});
      current = op->getOperand(0);
      return {};
    }
    if (!current) {
      auto initial = dyn_cast_or_null<TypedAttr>(global.getValueAttr());
      if (!initial || !arith::ConstantOp::isBuildableWith(initial, op->getResult(0).getType()))
        return Error{"the global " + quote(name.getValue()) + " has no initial value of its type",
                     "give it one, or pass it as an argument"};
      OpBuilder builder(op);
      current = arith::ConstantOp::create(builder, op->getLoc(), initial);
      if (isSeed)
        current = varyByStep(op, current);
    }
    op->getResult(0).replaceAllUsesWith(current);
    return {};
  }

private:
  ModuleOp module;
  SymbolTable symbols;
  DenseMap<Operation *, Value> values;
};

struct InlineGlobals : impl::InlineGlobalsPassBase<InlineGlobals> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto model = module.lookupSymbol<func::FuncOp>("main");
    if (!model || module.getOps<ml_program::GlobalOp>().empty())
      return;
    const ScopeInheritance scopes(module);
    Globals globals(module);
    const WalkResult walked = model.walk([&](Operation *op) {
      if (op->getName().getDialectNamespace() != "ml_program")
        return WalkResult::advance();
      if (const Status status = globals.replace(op); !status.ok())
        return WalkResult(emitError(op->getLoc(), status.error()));
      op->erase();
      return WalkResult::advance();
    });
    if (walked.wasInterrupted())
      return signalPassFailure();
    if (llvm::hasSingleElement(module.getOps<func::FuncOp>()))
      for (auto global : llvm::make_early_inc_range(module.getOps<ml_program::GlobalOp>()))
        global.erase();
  }
};

} // namespace
} // namespace kerf
