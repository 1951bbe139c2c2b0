// The ops of `tm_tensor` as calls of the builder. They go by their names, and nothing has verified
// them. Each has a last operand for every result, and a body that says how elements combine.

#include "LoopSpace.h"
#include "Torch/Torch.h"

#include "kerf/Import/Arithmetic.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Ordering.h"
#include "kerf/Import/Products.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace kerf::foreign {

using nn::Tensor;
using Tensors = SmallVector<Tensor, 2>;

namespace {

class Converter {
public:
  Converter(Operation *op, const IRMapping &tensors) : op(op), tensors(tensors), b(op) {}

  Status run() {
    const size_t count = op->getNumResults();
    if (count == 0 || op->getNumOperands() < count ||
        !llvm::all_of(op->getOperandTypes(), isModelTensor) ||
        !llvm::equal(op->getOperands().take_back(count).getTypes(), op->getResultTypes()))
      return refuse("its operands are not tensors of fixed sizes, with one for each result");
    for (OpOperand &operand : op->getOpOperands())
      (operand.getOperandNumber() + count < op->getNumOperands() ? ins : outs)
          .push_back(b.wrap(operand.get()));
    if (b.failed())
      return b.error();
    const StringRef name = op->getName().stripDialect();
    KERF_LET(results, name == "scan"        ? scan()
                      : name == "scatter"   ? scatter()
                      : name == "sort"      ? sort()
                      : name == "topk"      ? topK()
                      : name == "attention" ? attention()
                                            : cannotRaise(op));
    if (b.failed())
      return refuse(b.error().message);
    for (auto [result, out] : llvm::zip_equal(results, outs))
      if (result.shape() != out.shape() || result.element() != out.element())
        return refuse("it gives " + result.str() + ", and not " + out.str());
    for (auto [result, old] : llvm::zip_equal(results, op->getResults()))
      old.replaceAllUsesWith(result.value());
    return {};
  }

private:
  Error refuse(const std::string &reason) const { return cannotRaise(op, reason); }
  Error misfit() const { return refuse("its operands, attributes and body do not fit each other"); }

  std::optional<int64_t> dimension(const Tensor &x) const {
    auto dim = op->getAttrOfType<IntegerAttr>("dimension");
    if (!dim || dim.getValue().uge(x.rank()))
      return std::nullopt;
    return dim.getValue().getZExtValue();
  }

  /// What the body yields, if it takes two elements of each of `operands`.
  Value yielded(ArrayRef<Tensor> operands) {
    if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
      return {};
    body = &op->getRegion(0).front();
    if (body->empty() || body->back().getNumOperands() != 1 ||
        body->getNumArguments() != 2 * operands.size())
      return {};
    for (const BlockArgument argument : body->getArguments())
      if (argument.getType() != operands[argument.getArgNumber() / 2].element())
        return {};
    return body->back().getOperand(0);
  }

  /// Whether all that the body does is `inner`, of its first two arguments.
  bool isOfArguments(Operation *inner) const {
    return inner && inner->getNumOperands() == 2 && llvm::hasNItems(*body, 2) &&
           llvm::is_contained(inner->getOperands(), body->getArgument(0)) &&
           llvm::is_contained(inner->getOperands(), body->getArgument(1));
  }

  Result<Tensors> scan() {
    if (ins.size() != 1 || outs.size() != 2)
      return misfit();
    Tensor x = ins[0];
    const std::optional<int64_t> dim = dimension(x);
    auto inclusive = op->getAttrOfType<BoolAttr>("inclusive");
    const Value next = yielded(x);
    if (!dim || !inclusive || !next)
      return misfit();
    Operation *combiner = next.getDefiningOp();
    if (!isOfArguments(combiner) ||
        !isa<arith::AddFOp, arith::AddIOp, arith::MulFOp, arith::MulIOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp, arith::MaxSIOp, arith::MinSIOp,
             arith::MaxUIOp, arith::MinUIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp>(combiner))
      return refuse("its body is not one sum, product, maximum, minimum or bitwise op");
    const int64_t size = x.size(*dim);
    if (!inclusive.getValue())
      x = nn::concat({nn::unsqueeze(outs[1], *dim), nn::slice(x, *dim, 0, size - 1)}, *dim);
    if (isa<arith::AddFOp, arith::AddIOp>(combiner) && !x.isBool()) {
      x = nn::convert(nn::cumsum(x, *dim), x.element());
    } else {
      OpBuilder builder(op);
      TensorBuilder ops(builder, op->getLoc());
      // Each round doubles the run of elements that a place has combined.
      for (int64_t reach = 1; reach < size && !b.failed(); reach *= 2) {
        KERF_LET(later, raiseArithmetic(ops, combiner,
                                        {ops.slice(x.value(), *dim, 0, size - reach),
                                         ops.slice(x.value(), *dim, reach, size - reach)}));
        x = nn::concat({nn::slice(x, *dim, 0, reach), b.wrap(later)}, *dim);
      }
    }
    return Tensors{x, nn::unflatten(nn::slice(x, *dim, size - 1, 1), *dim, {})};
  }

  static std::optional<nn::Write> writeOf(Operation *combiner, bool isBool) {
    using enum nn::Write;
    if (isBool)
      return isa<arith::OrIOp, arith::MaxUIOp>(combiner)                   ? std::optional(Max)
             : isa<arith::AndIOp, arith::MulIOp, arith::MinUIOp>(combiner) ? std::optional(Min)
                                                                           : std::nullopt;
    return isa<arith::AddFOp, arith::AddIOp>(combiner)        ? std::optional(Add)
           : isa<arith::MulFOp, arith::MulIOp>(combiner)      ? std::optional(Multiply)
           : isa<arith::MaximumFOp, arith::MaxSIOp>(combiner) ? std::optional(Max)
           : isa<arith::MinimumFOp, arith::MinSIOp>(combiner) ? std::optional(Min)
                                                              : std::nullopt;
  }

  /// The body takes an update, and then the element that it goes to.
  Result<Tensors> scatter() {
    auto map = op->getAttrOfType<DenseI64ArrayAttr>("dimension_map");
    if (ins.size() != 2 || outs.size() != 1 || !map || map.empty())
      return misfit();
    const Tensor &updates = ins[0], &indices = ins[1], &base = outs[0];
    Value term = yielded(base);
    if (!term || indices.rank() != 2 || indices.size(1) != map.size() || updates.rank() == 0 ||
        updates.rank() - 1 > base.rank() || updates.element() != base.element() ||
        !llvm::all_of(map.asArrayRef(), [&](int64_t d) { return d >= 0 && d < base.rank(); }))
      return misfit();

    std::optional<nn::Write> write = nn::Write::Replace;
    const Value current = body->getArgument(1);
    if (Operation *combiner = term.getDefiningOp();
        combiner && combiner->getNumOperands() == 2 &&
        llvm::is_contained(combiner->getOperands(), current)) {
      write = writeOf(combiner, base.isBool());
      term = combiner->getOperand(combiner->getOperand(0) == current ? 1 : 0);
    }
    OpBuilder builder(op);
    TensorBuilder ops(builder, op->getLoc());
    LoopSpace space(ops, updates.shape(), tensors);
    space.bind(body->getArgument(0), {updates.value(), space.letters()});
    KERF_TRY(space.evaluate(*body));
    const Field source = space.lookup(term, *body);
    if (!write || !source || !isModelTensor(source.tensor.getType()))
      return refuse("its body neither replaces, adds, multiplies nor takes a maximum or minimum");

    SmallVector<Tensor> columns;
    for (auto [column, dim] : llvm::enumerate(map.asArrayRef()))
      columns.push_back(nn::wrapIndex(nn::slice(indices, 1, column, 1), base.size(dim)));
    const nn::ScatterDims dims{.updateWindowDims = nn::dimRange(1, updates.rank()),
                               .insertedWindowDims =
                                   nn::dimRange(0, base.rank() - updates.rank() + 1),
                               .scatterDimsToOperandDims = nn::Shape(map.asArrayRef()),
                               .indexVectorDim = 1};
    const Value values = space.guard(space.spread(source, space.letters()), space.letters());
    return Tensors{nn::scatterWindows(base, nn::concat(columns, 1), b.wrap(values), dims, *write)};
  }

  /// The order in which the body wants the first of `operands`.
  Result<nn::SortKey> sortKey(ArrayRef<Tensor> operands) {
    const Value isInOrder = yielded(operands);
    if (!isInOrder)
      return misfit();
    Operation *test = isInOrder.getDefiningOp();
    StringRef predicate;
    if (auto floats = dyn_cast_or_null<arith::CmpFOp>(test))
      predicate = stringifyEnum(floats.getPredicate());
    else if (auto integers = dyn_cast_or_null<arith::CmpIOp>(test))
      predicate = stringifyEnum(integers.getPredicate());
    if (predicate.size() != 3 || !llvm::is_contained({'l', 'g'}, predicate[1]) ||
        !isOfArguments(test))
      return refuse("its body is not one comparison of the first operand's elements");
    nn::SortKey key{operands[0],
                    (predicate[1] == 'g') == (test->getOperand(0) == body->getArgument(0))};
    if (key.values.isBool())
      key.descending ^= predicate[0] == 's';
    else if (!key.values.isFloat() && predicate[0] == 'u')
      key.values = nn::apply(Function::Xor, {key.values, nn::lowest(key.values.element())});
    return key;
  }

  /// torch-mlir writes a top-k as a sort, of which only the start is read.
  int64_t countRead(int64_t dim) const {
    int64_t count = 1;
    for (Operation *user : op->getUsers()) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
      if (!slice || slice.getStaticOffsets()[dim] != 0 || slice.getStaticStrides()[dim] != 1 ||
          slice.isDynamicSize(dim))
        return outs[0].size(dim);
      count = std::max(count, slice.getStaticSize(dim));
    }
    return std::min(count, outs[0].size(dim));
  }

  /// The elements of `x` at `order`, which needs no lookup if `x` counts along `dim`.
  static Tensor reorder(const Tensor &x, int64_t dim, const Tensor &order) {
    auto spread = x.value().getDefiningOp<BroadcastOp>();
    if (spread && spread.getDims() == ArrayRef(dim) && spread.getInput().getDefiningOp<IotaOp>())
      return order;
    return nn::takeAlong(x, dim, order);
  }

  Result<Tensors> sort() {
    const std::optional<int64_t> dim = dimension(outs[0]);
    if (!ins.empty() || !dim ||
        llvm::any_of(outs, [&](const Tensor &x) { return x.shape() != outs[0].shape(); }))
      return misfit();
    KERF_LET(key, sortKey(outs));
    const Tensor order = nn::argsort(key, *dim, countRead(*dim));
    // The slices that read a top-k are as valid on the shorter tensors.
    for (Tensor &out : outs)
      out = reorder(out, *dim, order);
    return outs;
  }

  /// Of a first call, whose `outs` hold nothing yet.
  Result<Tensors> topK() {
    const std::optional<int64_t> dim = ins.empty() ? std::nullopt : dimension(ins[0]);
    if (!dim || ins.size() > 2 || outs.size() != 2 || outs[0].rank() != ins[0].rank())
      return misfit();
    KERF_LET(key, sortKey(ins[0]));
    if (!splatValue(outs[0].value()))
      return refuse("it merges its result with an earlier one");
    const Tensor order = nn::argsort(key, *dim, outs[0].size(*dim));
    return Tensors{
        nn::takeAlong(ins[0], *dim, order),
        nn::convert(ins.size() == 2 ? reorder(ins[1], *dim, order) : order, outs[1].element())};
  }

  Result<Tensors> attention() {
    if (ins.size() < 3 || ins.size() > 4 || outs.size() != 1)
      return misfit();
    nn::AttentionOptions options;
    if (ins.size() == 4)
      options.mask = ins[3];
    return Tensors{nn::attention(ins[0], ins[1], ins[2], options)};
  }

  Operation *op;
  const IRMapping &tensors;
  nn::ModelBuilder b;
  Tensors ins, outs;
  Block *body = nullptr;
};

} // namespace

Status convertTmTensor(Operation *op, const IRMapping &tensors) {
  return Converter(op, tensors).run();
}

} // namespace kerf::foreign
