// Afterwards the function takes a chunk of each row's tokens, with their positions, and keeps the
// keys and values of the earlier ones as state. The model's sequence becomes the cache's length.
//
//   main(ids [B, S]) -> logits [B, S, V]   =>   main(ids [B, C], positions [B, C]) -> logits [B, C,
//   V]
//
// That is right if only causal attention joins positions, which the sharding rules show: every
// other op must be parallel along the sequence. The layouts and the stages are settled already, so
// the steps for all sizes of chunk hold their weights and caches alike.

#include "Cache.h"
#include "ModelPass.h"

#include "kerf/Dialect/Constraints.h"
#include "kerf/Dialect/Scope.h"
#include "kerf/Dialect/Stages.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Runtime/Program.h"
#include "kerf/Support/Formatting.h"

namespace kerf {
#define GEN_PASS_DEF_DERIVEDECODINGPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

constexpr const char *useRun = "only a causal decoder can generate; 'kerf run' takes any model";

constexpr const char *showCausality =
    "a causal decoder must return the logits of all positions, and use is_causal=True or a "
    "triangular mask of -inf; 'kerf run' takes any model";

/// The model's one input, which is [batch, sequence].
Result<std::pair<NamedTensor, TokenDims>> findTokens(func::FuncOp model) {
  const auto inputs =
      llvm::filter_to_vector(NamedTensor::all(model), std::mem_fn(&NamedTensor::isInput));
  if (inputs.size() != 1 || inputs[0].view().getShape().size() != 2 ||
      !isa<IntegerType>(elementTypeOf(inputs[0].value())) || model.getNumResults() == 0)
    return Error{"decoding needs a model that takes one matrix of tokens and returns their logits",
                 useRun};
  SmallVector<unsigned> dims[2];
  for (auto [dim, source] : llvm::enumerate(inputs[0].view().getDims()))
    if (shapeOf(inputs[0].value())[dim] > 1)
      dims[source].push_back(dim);
  if (dims[1].empty())
    return Error{"the model takes one token, which leaves nothing to cache",
                 "give it the longest sequence that it is to see"};
  if (dims[0].size() > 1 || dims[1].size() > 1)
    return Error{std::string("the model regroups its ") +
                     (dims[1].size() > 1 ? "sequence" : "batch") +
                     ", so it cannot take one token at a time",
                 useRun};
  return std::pair(
      inputs[0], TokenDims{dims[1][0], dims[0].empty() ? std::nullopt : std::optional(dims[0][0])});
}

class Deriver {
public:
  Deriver(Positions &positions, Caches &caches, const DenseMap<Value, int64_t> &stages)
      : positions(positions), caches(caches), stages(stages) {}

  /// `rule` is from before any type was changed.
  LogicalResult visit(Operation *op, const std::optional<ShardingRule> &rule) {
    const auto first =
        llvm::find_if(op->getOperands(), [&](Value x) { return tokens.contains(x); });
    if (first == op->operand_end())
      return success();
    if (!rule)
      return refuse(op, "has no sharding rule, so kerf cannot tell whether it joins positions");
    const unsigned from = first - op->operand_begin();
    const TokenDims dims = tokens.at(*first);
    const Factor &factor = rule->factors[rule->tensors[from][dims.sequence]];
    auto attention = dyn_cast<AttentionOp>(op);
    if (attention && from == 0 && attention.getSpec()[dims.sequence] == 's') {
      if (failed(attachCache(attention, dims)))
        return failure();
    } else if (factor.kind != FactorKind::Parallel || factor.slides || factor.even) {
      return refuse(op, joins);
    } else if (dims.batch &&
               rule->factors[rule->tensors[from][*dims.batch]].kind != FactorKind::Parallel) {
      return refuse(op, joinsRows);
    } else {
      for (OpOperand &operand : op->getOpOperands())
        if (failed(adapt(operand, dims.through(*rule, from, operand.getOperandNumber()))))
          return failure();
    }
    for (OpResult result : op->getResults()) {
      const auto own = dims.through(*rule, from, rule->numOperands + result.getResultNumber());
      if (!own || own->batch.has_value() != dims.batch.has_value() ||
          (own->batch && shapeOf(result)[*own->batch] != positions.rows))
        return refuse(op, own ? joinsRows : joins);
      resize(result, *own);
    }
    return success();
  }

  void resize(Value value, TokenDims dims) {
    SmallVector<int64_t> shape(shapeOf(value));
    shape[dims.sequence] = positions.chunk;
    value.setType(typeOf(value).clone(shape));
    tokens[value] = dims;
  }

  DenseMap<Value, TokenDims> tokens; ///< The values that depend on the input.

private:
  static constexpr const char *joins =
      "joins the positions of the sequence, and is no causal attention";

  static constexpr const char *joinsRows = "joins the rows of the batch";

  static LogicalResult refuse(Operation *op, const char *why) {
    return emitError(op->getLoc(), Error{"the model cannot decode: " +
                                             quote(op->getName().getStringRef()) + " " + why,
                                         showCausality});
  }

  LogicalResult adapt(OpOperand &operand, std::optional<TokenDims> dims) {
    if (auto found = tokens.find(operand.get()); found != tokens.end())
      return found->second == dims ? success() : refuse(operand.getOwner(), joins);
    if (dims && positions.rows > 1 && !dims->batch)
      return refuse(operand.getOwner(), "needs the same position in every row");
    if (dims)
      operand.set(positions.at(operand.get(), *dims, operand.getOwner()));
    return success();
  }

  LogicalResult attachCache(AttentionOp op, TokenDims query) {
    const Subscripts spec = Subscripts::parse(op.getSpec());
    if (!op.getCausal() || op.getFirstPosition() || !op.getKeyRange().empty())
      return refuse(op, op.getMask() || !op.getKeyRange().empty()
                            ? "has a mask that is not known to hide all later tokens"
                            : "is not causal: each token also sees the later ones");
    const char batch = query.batch ? spec.tensors[0][*query.batch] : '\0';
    for (auto [index, operand] : llvm::drop_begin(llvm::enumerate(op->getOperands()))) {
      const auto own = tokens.find(operand);
      if (index > 2 && own != tokens.end())
        return refuse(op, "has a mask that depends on the tokens");
      if (index <= 2 && (own == tokens.end() || spec.tensors[index][own->second.sequence] != 't' ||
                         (batch && spec.tensors[index][*own->second.batch] != batch)))
        return refuse(op, "has keys or values that are not those of the row's own tokens");
    }
    const auto stage = stages.find(op);
    caches.attach(op, batch, stage == stages.end() ? std::nullopt : std::optional(stage->second));
    return success();
  }

  Positions &positions;
  Caches &caches;
  const DenseMap<Value, int64_t> &stages;
};

struct DeriveDecoding : ModelPass<impl::DeriveDecodingPassBase<DeriveDecoding>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    const auto found = findTokens(model);
    if (Status status = found.ok() ? checkMesh(model) : found.error(); !status.ok())
      return emitError(UnknownLoc::get(&getContext()), status.error());
    const FailureOr<DenseMap<Value, int64_t>> stages = findStages(model);
    if (failed(stages))
      return failure();
    {
      SignatureEditor editor(model);
      for (unsigned argument : llvm::seq(model.getNumArguments()))
        editor.set(argument, attr::fixed, UnitAttr::get(&getContext()));
    }
    if (failed(derive(model, found->first, found->second, *stages)))
      return failure();
    eraseDeadOps(model,
                 [](Operation *op) { return isConstraint(op) || isa<dist::TransferOp>(op); });
    return success();
  }

  Status checkMesh(func::FuncOp model) const {
    if (chunk < 1 || longestChunk < chunk)
      return Error{"a chunk needs at least one token, and no more than the longest chunk"};
    if (LayoutTable(model).timeAxis())
      return Error{"a decoding step has one microbatch", "leave --microbatches out"};
    return {};
  }

  LogicalResult derive(func::FuncOp model, NamedTensor input, TokenDims dims,
                       const DenseMap<Value, int64_t> &stages) const {
    std::vector<std::pair<Operation *, std::optional<ShardingRule>>> ops;
    for (Operation &op : model.front().without_terminator())
      ops.emplace_back(&op, getShardingRule(&op));
    const int64_t rows = input.view().getShape()[0], length = input.view().getShape()[1];
    const SmallVector<int64_t> shape{rows, std::min<int64_t>(chunk, length)};
    const NamedTensor output = NamedTensor::result(model, 0);
    Value logits = output.value(), old = input.value();
    const ViewAttr view = output.view();
    const LayoutTable layouts(model);

    auto builder = OpBuilder::atBlockBegin(&model.front());
    TensorBuilder b(builder, locationIn(model.getContext(), ""));
    model->getParentOp()->setAttr(rt::decoding::lengthAttribute, builder.getI64IntegerAttr(length));
    SignatureExtender signature(model);
    signature.removeResults();
    auto addInput = [&](StringRef name, Type element) {
      return signature.addArgument(RankedTensorType::get(shape, element),
                                   {{attr::input, builder.getStringAttr(name)},
                                    {attr::layout, layouts.toAttr(Layout::replicated(2))},
                                    {attr::fixed, builder.getUnitAttr()}});
    };
    Value ids = addInput(rt::decoding::tokens, builder.getI64Type());
    Value given = addInput(rt::decoding::positions, builder.getI64Type());
    given = CheckIndexOp::create(builder, b.location, given.getType(), given, int64_t(-1), length);
    Positions positions(b, rows > 1 ? given : b.reshape(given, shape.back()));
    Caches caches(model, signature, positions, length, std::min<int64_t>(longestChunk, length));
    Deriver deriver(positions, caches, stages);

    deriver.resize(old, dims);
    Value own = b.reshape(b.cast(ids, elementTypeOf(old)), shapeOf(old));
    old.replaceAllUsesWith(own);
    deriver.tokens[own] = dims;
    deriver.tokens.erase(old);
    signature.removeArgument(input.position());
    for (const auto &[op, rule] : ops)
      if (failed(deriver.visit(op, rule)))
        return failure();

    const auto last = deriver.tokens.find(logits);
    if (view.getShape().size() != 3 || last == deriver.tokens.end() ||
        view.getDims()[last->second.sequence] != 1 || !isa<FloatType>(elementTypeOf(logits)))
      return emitError(builder.getUnknownLoc(),
                       Error{"the model's first output is " + formatShape(view.getShape().vec()) +
                                 ", and no logits of [batch, sequence, vocabulary]",
                             useRun});
    builder.setInsertionPoint(model.front().getTerminator());
    if (!prefills)
      signature.addResult(b.reshape(b.transpose(logits, storedOrder(view)),
                                    {rows, positions.chunk, view.getShape()[2]}),
                          {{attr::output, builder.getStringAttr(rt::decoding::logits)}});
    return success();
  }
};

} // namespace
} // namespace kerf
