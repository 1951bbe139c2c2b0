// `shard` ops as `mpi` ops.
//
// MLIR 22 can lower no collective but the all-reduce, for which it makes a communicator at each
// call and never frees it. So every collective is built on one exchange over the world's
// communicator, in which each member of a group sends a row to each other member:
//
//   all-to-all      Row i is the piece for member i.
//   all-gather      Every row is the whole shard.
//   reduce-scatter  An all-to-all, and then a reduction of the rows that came.
//   all-reduce      A reduce-scatter, and then an all-gather.
//
// That sends as many bytes as a ring does.

#include "Export.h"

#include "kerf/Dialect/Model.h"
#include "kerf/Dialect/TensorBuilder.h"
#include "kerf/Support/Formatting.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/Dialect/MPI/IR/MPI.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Shard/IR/ShardDialect.h"
#include "mlir/Dialect/Shard/IR/ShardOps.h"

namespace kerf {

using enum Function;

void insertMpiDialects(DialectRegistry &registry) {
  registry.insert<bufferization::BufferizationDialect, DLTIDialect, memref::MemRefDialect,
                  mpi::MPIDialect, scf::SCFDialect>();
}

namespace {

/// The ranks that differ from this one only on some axes of a grid.
struct Group {
  struct Axis {
    int64_t size, stride;
  };
  SmallVector<Axis> minorFirst;
  int64_t size = 1;

  /// The place of `rank` in its group.
  Value placeOf(ScalarBuilder &b, Value rank) const {
    Value place = b.index(0);
    for (Axis axis : llvm::reverse(minorFirst))
      place = b.apply(Add, {b.apply(Mul, place, axis.size), coordinate(b, rank, axis)});
    return place;
  }

  /// The rank at `place` in the group of `rank`.
  Value memberAt(ScalarBuilder &b, Value rank, Value place) const {
    for (Axis axis : minorFirst) {
      Value steps = b.apply(Sub, {b.apply(Rem, place, axis.size), coordinate(b, rank, axis)});
      rank = b.apply(Add, {rank, b.apply(Mul, steps, axis.stride)});
      place = b.apply(Div, place, axis.size);
    }
    return rank;
  }

  static Value coordinate(ScalarBuilder &b, Value rank, Axis axis) {
    return b.apply(Rem, b.apply(Div, rank, axis.stride), axis.size);
  }
};

class MpiWriter {
public:
  MpiWriter(func::FuncOp model, int64_t ranks) : symbols(model->getParentOp()) {
    auto b = ScalarBuilder(model.getLoc(), &model.front().front());
    world = mpi::CommWorldOp::create(b, mpi::CommType::get(b.getContext()));
    rank = mpi::CommRankOp::create(b, Type(), b.getI32Type(), world).getRank();
    rank = arith::ExtSIOp::create(b, b.getI64Type(), rank);
    // With too few ranks, MPI refuses the first message to one that is missing.
    cf::AssertOp::create(b, b.apply(Lt, {rank, b.index(ranks)}),
                         "this program is for " + std::to_string(ranks) + " ranks");
  }

  /// Null if the op is not one that ShardWriter writes.
  Value lower(Operation *op) {
    OpBuilder builder(op);
    TensorBuilder b(builder, op->getLoc());
    at = op;
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](shard::ProcessLinearIndexOp) -> Value {
          return arith::IndexCastOp::create(builder, op->getLoc(), builder.getIndexType(), rank);
        })
        .Case([&](shard::AllGatherOp gather) {
          return joinRows(b, allGather(b, gather.getInput(), groupOf(gather)), shapeOf(gather),
                          gather.getGatherAxis().getSExtValue());
        })
        .Case([&](shard::AllToAllOp swap) {
          Value rows =
              allToAll(b, swap.getInput(), swap.getSplitAxis().getSExtValue(), groupOf(swap));
          return joinRows(b, rows, shapeOf(swap), swap.getConcatAxis().getSExtValue());
        })
        .Case([&](shard::ReduceScatterOp scatter) {
          Value rows = allToAll(b, scatter.getInput(), scatter.getScatterAxis().getSExtValue(),
                                groupOf(scatter));
          return b.reshape(reduceRows(b, rows, scatter.getReduction()), shapeOf(scatter));
        })
        .Case([&](shard::AllReduceOp sum) { return allReduce(b, sum); })
        .Default(Value());
  }

  /// The elements in the largest message so far.
  int64_t longestMessage = 0;

private:
  template <typename ShardOp>
  Group groupOf(ShardOp op) {
    ArrayRef<int64_t> shape = symbols.lookup<shard::GridOp>(op.getGrid()).getShape();
    Group group;
    for (int16_t axis : llvm::reverse(op.getGridAxes())) {
      group.minorFirst.push_back({shape[axis], llvm::product_of(shape.drop_front(axis + 1))});
      group.size *= shape[axis];
    }
    return group;
  }

  static Value flatten(TensorBuilder &b, Value input) {
    return b.reshape(input, {typeOf(input).getNumElements()});
  }

  static Value reduceRows(TensorBuilder &b, Value rows, shard::ReductionKind kind) {
    return b.reduce(kind == shard::ReductionKind::Sum ? Reduction::Sum : Reduction::Max, rows, {0});
  }

  /// A tensor of `shape` whose pieces along `dim` are the rows.
  static Value joinRows(TensorBuilder &b, Value rows, ArrayRef<int64_t> shape, int64_t dim) {
    const int64_t outer = llvm::product_of(shape.take_front(dim));
    Value pieces = b.reshape(rows, {shapeOf(rows)[0], outer, shapeOf(rows)[1] / outer});
    return b.reshape(b.transpose(pieces, {1, 0, 2}), shape);
  }

  Value allGather(TensorBuilder &b, Value input, const Group &group) {
    return exchange(b, flatten(b, input), typeOf(input).getNumElements(), group);
  }

  Value allToAll(TensorBuilder &b, Value input, int64_t dim, const Group &group) {
    const int64_t outer = llvm::product_of(shapeOf(input).take_front(dim));
    const int64_t length = typeOf(input).getNumElements() / group.size;
    Value pieces = b.reshape(input, {outer, group.size, length / outer});
    return exchange(b, flatten(b, b.transpose(pieces, {1, 0, 2})), length, group);
  }

  Value allReduce(TensorBuilder &b, shard::AllReduceOp op) {
    const Group group = groupOf(op);
    Value flat = flatten(b, op.getInput());
    const int64_t count = shapeOf(flat)[0];
    flat = b.resize(flat, 0, llvm::alignTo(count, group.size));
    Value piece = reduceRows(b, allToAll(b, flat, 0, group), op.getReduction());
    return b.reshape(b.resize(flatten(b, allGather(b, piece, group)), 0, count), shapeOf(op));
  }

  /// The row of `length` elements from each member. `flat` holds a row for each, or one for all.
  Value exchange(TensorBuilder &b, Value flat, int64_t length, const Group &group) {
    longestMessage = std::max(longestMessage, length);
    // MPI has no booleans, and no 16-bit floats.
    Type element = elementTypeOf(flat);
    Type bits = IntegerType::get(element.getContext(), 8 * byteWidth(element));
    auto retype = [&](Value tensor, Type type) {
      if (element.isInteger(1))
        return b.cast(tensor, type);
      return element.isF16() || element.isBF16() ? b.bitcast(tensor, type) : tensor;
    };
    Value received = sendRows(retype(flat, bits), length, group);
    return b.reshape(retype(received, element), {group.size, length});
  }

  /// In round k, the members whose places add up to k swap rows, and the lower one sends first. So
  /// nobody waits in a circle, even if every send blocks.
  Value sendRows(Value flat, int64_t length, const Group &group) {
    ScalarBuilder b(at->getLoc(), at);
    Type element = elementTypeOf(flat);
    Value out = bufferization::ToBufferOp::create(b, MemRefType::get(shapeOf(flat), element), flat,
                                                  /*read_only=*/true);
    Value in = memref::AllocOp::create(b, MemRefType::get({group.size * length}, element));
    Value own = group.placeOf(b, rank);
    auto rounds = scf::ForOp::create(b, b.index(0), b.index(group.size), b.index(1));

    ScalarBuilder round(b.getLoc(), rounds.getBody()->getTerminator());
    Value other = round.apply(Sub, {rounds.getInductionVar(), own});
    other = round.apply(Rem, round.apply(Add, other, group.size), group.size);
    auto rowOf = [&](Value buffer) -> Value {
      if (cast<MemRefType>(buffer.getType()).getNumElements() == length)
        return buffer;
      OpFoldResult first =
          arith::IndexCastOp::create(round, b.getIndexType(), round.apply(Mul, other, length))
              .getResult();
      return memref::SubViewOp::create(round, buffer, {first}, {b.getIndexAttr(length)},
                                       {b.getIndexAttr(1)});
    };
    Value sent = rowOf(out), kept = rowOf(in), tag = round.integer(0, b.getI32Type());
    Value peer = arith::TruncIOp::create(round, b.getI32Type(), group.memberAt(round, rank, other));
    auto when = [&](Function order) {
      auto branch = scf::IfOp::create(round, round.apply(order, {own, other}), false);
      return ImplicitLocOpBuilder(b.getLoc(), branch.thenYield());
    };
    ImplicitLocOpBuilder lower = when(Lt), same = when(Eq), higher = when(Gt);
    mpi::SendOp::create(lower, Type(), sent, tag, peer, world);
    mpi::RecvOp::create(lower, Type(), kept, tag, peer, world);
    memref::CopyOp::create(same, sent, kept);
    mpi::RecvOp::create(higher, Type(), kept, tag, peer, world);
    mpi::SendOp::create(higher, Type(), sent, tag, peer, world);
    return bufferization::ToTensorOp::create(b, typeOf(flat).clone({group.size * length}), in,
                                             /*restrict=*/true, /*writable=*/true);
  }

  SymbolTable symbols;
  Value world, rank;
  Operation *at = nullptr;
};

} // namespace

LogicalResult rewriteShardAsMpi(func::FuncOp model, StringRef library) {
  if (library != "openmpi" && library != "mpich")
    return emitError(model.getLoc(), Error{"unknown MPI library " + quote(library),
                                           "the libraries are 'openmpi' and 'mpich'"});
  auto module = model->getParentOfType<ModuleOp>();
  auto grids = llvm::to_vector(module.getOps<shard::GridOp>());
  if (grids.empty())
    return success();

  MpiWriter writer(model, llvm::product_of(grids[0].getShape()));
  for (Operation &op : llvm::make_early_inc_range(model.front())) {
    if (!isa_and_nonnull<shard::ShardDialect>(op.getDialect()))
      continue;
    Value result = writer.lower(&op);
    if (!result)
      return emitError(op.getLoc(), Error{quote(op.getName().getStringRef()) + " has no MPI form",
                                          "leave the option 'mpi' out"});
    if (writer.longestMessage > std::numeric_limits<int32_t>::max())
      return emitError(op.getLoc(), Error{"a message is past MPI's limit of 2^31 elements",
                                          "use more ranks, or a smaller batch"});
    op.replaceAllUsesWith(ValueRange(result));
    op.erase();
  }

  Builder b(module);
  module->setAttr("model.grid", b.getI64ArrayAttr(grids[0].getShape()));
  for (shard::GridOp grid : grids)
    grid.erase();
  auto entry = DataLayoutEntryAttr::get(b.getStringAttr("MPI:Implementation"),
                                        b.getStringAttr(library == "mpich" ? "MPICH" : "OpenMPI"));
  module->setAttr("dlti.map", MapAttr::get(b.getContext(), {entry}));
  return success();
}

} // namespace kerf
