// Afterwards the arguments of `@main` have fixed sizes. The body sees them through casts to their
// old types, until kerf-flatten carries the sizes to every value.

#include "ForeignPasses.h"
#include "Functions.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Support/ErrorCode.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

namespace kerf {
#define GEN_PASS_DEF_BINDSIZESPASS
#include "kerf/Passes/ForeignPasses.h.inc"

namespace {

using Shape = SmallVector<int64_t>;

struct BindSizes : impl::BindSizesPassBase<BindSizes> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    // Loading the dialect takes longer than this pass does, and only a size needs it.
    if (batchSize > 0 || seqLen > 0 || !shapes.empty())
      registry.insert<tensor::TensorDialect>();
  }

  void runOnOperation() override {
    func::FuncOp model = foreign::findMain(getOperation());
    if (!model)
      return;
    llvm::StringMap<StringRef> given;
    for (StringRef entry : shapes)
      given.insert(entry.rsplit('='));
    OpBuilder builder = OpBuilder::atBlockBegin(&model.front());
    for (BlockArgument argument : model.getArguments()) {
      auto open = dyn_cast<RankedTensorType>(argument.getType());
      if (!open || open.hasStaticShape())
        continue;
      Result<Shape> shape = bind(*NamedTensor::of(argument), open, given);
      if (!shape.ok()) {
        (void)emitError(argument.getLoc(), shape.error());
        return signalPassFailure();
      }
      // An encoding would hold bounds for the sizes.
      argument.setType(RankedTensorType::get(*shape, open.getElementType()));
      auto cast = tensor::CastOp::create(builder, model.getLoc(), open, argument);
      argument.replaceAllUsesExcept(cast, cast);
    }
    model.setType(
        builder.getFunctionType(model.front().getArgumentTypes(), model.getResultTypes()));
  }

  Result<Shape> bind(NamedTensor tensor, RankedTensorType open,
                     const llvm::StringMap<StringRef> &given) const {
    const std::string subject = (tensor.isInput() ? "input " : "weight ") + quote(tensor.name());
    Shape shape(open.getShape());
    if (auto found = given.find(tensor.name()); found != given.end()) {
      shape.clear();
      bool fits = true;
      for (StringRef size : llvm::split(found->second, 'x'))
        fits &= llvm::to_integer(size, shape.emplace_back(), 10) && shape.back() > 0;
      if (!fits || failed(verifyCompatibleShape(shape, open.getShape())))
        return Error{llvm::formatv("the {0} is given with the shape {1}, but the model takes a {2}",
                                   subject, found->second, open),
                     "give a tensor of that shape, in which each '?' is at least 1"};
    }
    const int64_t options[] = {batchSize, seqLen};
    for (auto [dim, size] : llvm::enumerate(shape)) {
      if (ShapedType::isStatic(size))
        continue;
      const bool hasOption = tensor.isInput() && dim < std::size(options);
      if (hasOption && options[dim] > 0) {
        size = options[dim];
        continue;
      }
      return Error{llvm::formatv("dimension {0} of the {1} has no fixed size", dim, subject),
                   !hasOption ? "give an --inputs file that has this tensor"
                   : dim == 0 ? "give --batch-size, or an --inputs file"
                              : "give --seq-len, or an --inputs file",
                   ErrorCode::OpenInputSize};
    }
    return shape;
  }
};

} // namespace
} // namespace kerf
