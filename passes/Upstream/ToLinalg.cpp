// kerf's simple ops as linalg and tensor ops. As in kerf's own kernels, sums of 16-bit floats are
// taken in f32.

#include "Export.h"

#include "kerf/Dialect/Subscripts.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"

namespace kerf {

using enum Function;
using Body = function_ref<Value(ScalarBuilder &, ValueRange)>;

void insertExportDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect, linalg::LinalgDialect,
                  math::MathDialect, scf::SCFDialect, shard::ShardDialect, tensor::TensorDialect>();
}

static Value empty(ScalarBuilder &b, RankedTensorType type) {
  return tensor::EmptyOp::create(b, type.getShape(), type.getElementType());
}

static Value filled(ScalarBuilder &b, RankedTensorType type, Value scalar) {
  return linalg::FillOp::create(b, scalar, empty(b, type)).getResult(0);
}

static auto yielding(Body body) {
  return [body](OpBuilder &builder, Location location, ValueRange arguments) {
    ScalarBuilder inside(location, builder);
    linalg::YieldOp::create(inside, body(inside, arguments));
  };
}

/// `maps` ends with that of `init`. The loops that it lacks are reductions.
static Value generic(ScalarBuilder &b, ValueRange inputs, Value init, ArrayRef<AffineMap> maps,
                     Body body) {
  auto iterators = llvm::map_to_vector(llvm::seq(maps.back().getNumDims()), [&](unsigned loop) {
    return maps.back().isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                             : utils::IteratorType::reduction;
  });
  return linalg::GenericOp::create(b, init.getType(), inputs, init, maps, iterators, yielding(body))
      .getResult(0);
}

static Value pointwise(ScalarBuilder &b, ValueRange inputs, RankedTensorType type, Body body) {
  SmallVector<AffineMap> maps(inputs.size() + 1, b.getMultiDimIdentityMap(type.getRank()));
  return generic(b, inputs, empty(b, type), maps, body);
}

static Value loopIndex(ScalarBuilder &b, uint64_t loop) {
  return arith::IndexCastOp::create(b, b.getI64Type(), linalg::IndexOp::create(b, loop));
}

static AffineMap mapOf(ScalarBuilder &b, StringRef letters, StringRef loops) {
  auto dims = llvm::map_to_vector(letters, [&](char c) { return unsigned(loops.find(c)); });
  return AffineMap::getMultiDimMapWithTargets(loops.size(), dims, b.getContext());
}

Value mapWithIndex(ScalarBuilder &b, Value input, int64_t dim,
                   function_ref<Value(ScalarBuilder &, Value, Value)> body) {
  return pointwise(b, input, typeOf(input), [&](ScalarBuilder &in, ValueRange elements) {
    return body(in, elements[0], loopIndex(in, dim));
  });
}

Value castUpstream(ScalarBuilder &b, Value input, Type element) {
  if (elementTypeOf(input) == element)
    return input;
  return pointwise(b, input, typeOf(input).clone(element), [&](ScalarBuilder &in, ValueRange x) {
    return in.toStorage(in.cast(in.fromStorage(x[0]), element), element);
  });
}

Value reshapeUpstream(ScalarBuilder &b, Value input, ArrayRef<int64_t> shape) {
  RankedTensorType from = typeOf(input), to = from.clone(shape);
  if (from == to)
    return input;
  std::optional<SmallVector<ReassociationIndices>> groups;
  if (from.getRank() == 0 || to.getRank() == 0)
    groups.emplace();
  else
    groups = getReassociationIndicesForReshape(from, to);
  if (!groups)
    return reshapeUpstream(b, reshapeUpstream(b, input, from.getNumElements()), shape);
  if (to.getRank() < from.getRank())
    return tensor::CollapseShapeOp::create(b, to, input, *groups);
  return tensor::ExpandShapeOp::create(b, to, input, *groups);
}

/// In the compute type.
static Value numberOf(ScalarBuilder &b, SplatOp splat) {
  Type type = b.computeType(elementTypeOf(splat));
  auto integer = dyn_cast<IntegerAttr>(splat.getValue());
  return integer ? b.integer(integer.getInt(), type) : b.number(splat.getNumber(), type);
}

static Value lower(ScalarBuilder &b, SplatOp op) {
  return filled(b, typeOf(op), b.toStorage(numberOf(b, op), elementTypeOf(op)));
}

static Value lower(ScalarBuilder &b, IotaOp op) {
  return pointwise(b, {}, typeOf(op),
                   [&](ScalarBuilder &in, ValueRange) { return loopIndex(in, op.getDim()); });
}

static Value lower(ScalarBuilder &b, ElementwiseOp op) {
  AffineMap identity = b.getMultiDimIdentityMap(rankOf(op));
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
  for (Value input : op.getInputs()) {
    if (input.getDefiningOp<SplatOp>())
      continue;
    auto broadcast = input.getDefiningOp<BroadcastOp>();
    inputs.push_back(broadcast ? Value(broadcast.getInput()) : input);
    maps.push_back(broadcast ? identity.getSubMap(llvm::to_vector_of<unsigned>(broadcast.getDims()))
                             : identity);
  }
  maps.push_back(identity);
  Function function = op.getFunction();
  return generic(b, inputs, empty(b, typeOf(op)), maps, [&](ScalarBuilder &in, ValueRange rest) {
    SmallVector<Value> scalars;
    for (Value input : op.getInputs()) {
      auto splat = input.getDefiningOp<SplatOp>();
      scalars.push_back(splat ? numberOf(in, splat) : in.fromStorage(rest.front()));
      rest = rest.drop_front(splat ? 0 : 1);
      // A number is compared as the tensor would hold it.
      if (splat && isComparison(function))
        scalars.back() = in.cast(scalars.back(), elementTypeOf(input));
    }
    return in.toStorage(in.compute(op, scalars), elementTypeOf(op));
  });
}

/// Where a reduction into a tensor like `result` starts.
static Value accumulator(ScalarBuilder &b, Reduction reduction, Value result) {
  Type element = b.computeType(elementTypeOf(result));
  return filled(b, typeOf(result).clone(element), b.identityOf(reduction, element));
}

static Value lower(ScalarBuilder &b, EinsumOp op) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  std::string loops = Subscripts{{spec.result(), spec.letters()}}.letters();
  auto maps =
      llvm::map_to_vector(spec.tensors, [&](StringRef own) { return mapOf(b, own, loops); });
  Value init = accumulator(b, Reduction::Sum, op), product;
  if (loops.size() == spec.result().size()) {
    product = generic(b, op.getOperands(), init, maps, [](ScalarBuilder &in, ValueRange x) {
      return in.apply(Mul, {in.fromStorage(x[0]), in.fromStorage(x[1])});
    });
  } else if (llvm::equal(maps, linalg::MatmulOp::getDefaultIndexingMaps(b.getContext()))) {
    product = linalg::MatmulOp::create(b, op.getOperands(), init).getResult(0);
  } else {
    product = linalg::ContractOp::create(b, init.getType(), op.getOperands(), init,
                                         b.getAffineMapArrayAttr(maps))
                  .getResult(0);
  }
  return castUpstream(b, product, elementTypeOf(op));
}

static Value lower(ScalarBuilder &b, ReduceOp op) {
  Function function = op.getReduction() == Reduction::Sum ? Add
                      : elementTypeOf(op).isInteger(1)    ? Or
                                                          : Max;
  auto body = [&](ScalarBuilder &in, ValueRange x) {
    return in.apply(function, {in.fromStorage(x[0]), x[1]});
  };
  auto reduce = linalg::ReduceOp::create(b, op.getInput(), accumulator(b, op.getReduction(), op),
                                         op.getDims(), yielding(body));
  return castUpstream(b, reduce.getResult(0), elementTypeOf(op));
}

static Value lower(ScalarBuilder &b, BroadcastOp op) {
  auto added = llvm::filter_to_vector(
      llvm::seq(rankOf(op)), [&](int64_t dim) { return !llvm::is_contained(op.getDims(), dim); });
  return linalg::BroadcastOp::create(b, op.getInput(), empty(b, typeOf(op)), added)->getResult(0);
}

static Value lower(ScalarBuilder &b, TransposeOp op) {
  return linalg::TransposeOp::create(b, op.getInput(), empty(b, typeOf(op)), op.getOrder())
      ->getResult(0);
}

static Value lower(ScalarBuilder &b, ReshapeOp op) {
  return reshapeUpstream(b, op.getInput(), shapeOf(op));
}

static Value lower(ScalarBuilder &b, SliceOp op) {
  SmallVector<OpFoldResult> offsets(rankOf(op), b.getIndexAttr(0)),
      steps(rankOf(op), b.getIndexAttr(1));
  offsets[op.getDim()] = b.getIndexAttr(op.getStart());
  steps[op.getDim()] = b.getIndexAttr(op.getStep());
  return tensor::ExtractSliceOp::create(b, op.getInput(), offsets,
                                        getAsIndexOpFoldResult(b.getContext(), shapeOf(op)), steps);
}

static Value lower(ScalarBuilder &b, ConcatOp op) {
  return tensor::ConcatOp::create(b, op.getDim(), op.getInputs());
}

static Value isWithin(ScalarBuilder &b, Value index, int64_t low, int64_t high) {
  return b.both(b.apply(Ge, index, low), b.apply(Lt, index, high));
}

static Value lower(ScalarBuilder &b, GatherOp op) {
  Subscripts spec = Subscripts::parse(op.getSpec());
  auto maps = llvm::map_to_vector(llvm::drop_begin(spec.tensors),
                                  [&](StringRef own) { return mapOf(b, own, spec.result()); });
  auto body = [&](ScalarBuilder &in, ValueRange rest) {
    SmallVector<Value> place;
    Value isInside;
    for (auto [letter, size] : llvm::zip_equal(spec.tensors[0], shapeOf(op.getTable()))) {
      if (spec.inResult(letter)) {
        place.push_back(linalg::IndexOp::create(in, spec.result().find(letter)));
        continue;
      }
      Value fits = isWithin(in, rest.front(), 0, size);
      Value safe = in.apply(Select, {fits, rest.front(), in.index(0)});
      place.push_back(arith::IndexCastOp::create(in, in.getIndexType(), safe));
      isInside = in.both(isInside, fits);
      rest = rest.drop_front();
    }
    Value found = tensor::ExtractOp::create(in, op.getTable(), place);
    return isInside ? in.apply(Select, {isInside, found, in.integer(0, found.getType())}) : found;
  };
  return generic(b, op.getIndices(), empty(b, typeOf(op)), maps, body);
}

Value loopNestUpstream(ScalarBuilder &b, Operation *op, ExportBuilder::LoopBody body) {
  const ShardingRule rule = *getShardingRule(op);
  auto maps = llvm::map_to_vector(rule.tensors, [&](ArrayRef<unsigned> factors) {
    return AffineMap::getMultiDimMapWithTargets(rule.factors.size(), factors, b.getContext());
  });
  Value result = op->getResult(0);
  Value sums =
      generic(b, op->getOperands(), accumulator(b, Reduction::Sum, result), maps,
              [&](ScalarBuilder &in, ValueRange elements) {
                return body(in, elements, [&](unsigned factor) { return loopIndex(in, factor); });
              });
  return castUpstream(b, sums, elementTypeOf(result));
}

static Value lower(ScalarBuilder &b, CheckIndexOp op) {
  unsigned rank = rankOf(op);
  Value yes = filled(b, RankedTensorType::get({}, b.getI1Type()), b.integer(1, b.getI1Type()));
  Value allFit = generic(b, op.getInput(), yes,
                         {b.getMultiDimIdentityMap(rank), AffineMap::get(rank, 0, b.getContext())},
                         [&](ScalarBuilder &in, ValueRange x) {
                           return in.both(x[1], isWithin(in, x[0], op.getLow(), op.getHigh()));
                         });
  cf::AssertOp::create(
      b, tensor::ExtractOp::create(b, allFit, ValueRange()),
      llvm::formatv("an index is outside {0} to {1}", op.getLow(), op.getHigh() - 1).str());
  return op.getInput();
}

Value lowerToLinalg(ScalarBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<SplatOp, IotaOp, ElementwiseOp, EinsumOp, ReduceOp, BroadcastOp, TransposeOp, ReshapeOp,
            SliceOp, ConcatOp, GatherOp, CheckIndexOp>([&](auto typed) { return lower(b, typed); })
      .Default(Value());
}

} // namespace kerf
