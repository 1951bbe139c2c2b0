// Afterwards the projections that read one input are one matmul, and so are their gradients:
//
//   x Q', x K', x V'      =>   slices of x [Q; K; V]'
//   dq Q + dk K + dv V    =>   [dq dk dv] [Q; K; V]
//   dq' x, dk' x, dv' x   =>   slices of [dq dk dv]' x
//
// Matrices are joined only where that copies nothing more than before: see InPlace.h.

#include "Epilogues.h"
#include "ModelPass.h"
#include "Operands.h"
#include "Views.h"

#include <deque>

#include "kerf/Dialect/Concatenate.h"

namespace kerf {
#define GEN_PASS_DEF_JOINMATMULSPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

using Matmuls = SmallVector<EinsumOp, 3>;

/// "layers.0.mlp" for a matmul in "layers.0.mlp.up". Only one module's matmuls are joined, so
/// that no weight is needed before its layer.
StringRef parentOf(Operation *matmul) {
  StringRef path = scopeOf(matmul).path();
  return path.contains('.') ? path.rsplit('.').first : StringRef();
}

Location locationOf(const Matmuls &matmuls) {
  EinsumOp first = matmuls.front();
  if (llvm::all_of(matmuls, [&](EinsumOp matmul) { return scopeOf(matmul) == scopeOf(first); }))
    return first.getLoc();
  return locationIn(first.getContext(), parentOf(first));
}

/// The sum that `value` is a term of, if it and the partial sums on the way have no other use.
Value sumAround(Value value) {
  constexpr int maxOps = 16;
  Value sum;
  for (int ops = 0; ops < maxOps && value.hasOneUse(); ++ops) {
    Operation *user = *value.user_begin();
    if (user->getNumResults() != 1)
      break;
    value = user->getResult(0);
    if (definedBy(value, Function::Add))
      sum = value;
    else if (sum || !isa<ReshapeOp>(user))
      break;
  }
  return sum;
}

/// Takes a term out of the sum around it.
void dropTerm(Value term) {
  while (isa<ReshapeOp>(*term.user_begin()))
    term = term.user_begin()->getResult(0);
  Operation *add = *term.user_begin();
  add->getResult(0).replaceAllUsesWith(add->getOperand(add->getOperand(0) == term ? 1 : 0));
  // It is erased after the sweep, and until then must not count as a use.
  add->setOperands({term, term});
}

/// Whether a matmul's result needs a buffer of its own, or adds itself to one.
bool needsOwnBuffer(EinsumOp matmul) {
  return llvm::any_of(readersOf(matmul), [](Operation *reader) {
    if (reader->getNumResults() == 1 && definedBy(reader->getResult(0), Function::Cast))
      return llvm::any_of(readersOf(reader->getResult(0)), llvm::IsaPred<dist::AccumulateOp>);
    return reader->hasTrait<OpTrait::IsTerminator>() || isa<dist::AccumulateOp>(reader) ||
           isCommunication(reader);
  });
}

class Joiner {
public:
  explicit Joiner(func::FuncOp model) : model(model), weights(findWeightValues(model)) {}

  void run() {
    sweep([&](EinsumOp matmul, unsigned side) { return siblingKey(matmul, side, true); },
          [&](Matmuls &matmuls, unsigned side) { joinSiblings(matmuls, side); });
    sweep([&](EinsumOp matmul, unsigned side) { return termKey(matmul, side); },
          [&](Matmuls &matmuls, unsigned side) { joinTerms(matmuls, side); });
    sweep([&](EinsumOp matmul, unsigned side) { return siblingKey(matmul, side, false); },
          [&](Matmuls &matmuls, unsigned side) { joinSiblings(matmuls, side); });
  }

private:
  /// Matrices that have been concatenated.
  struct Joint {
    SmallVector<std::pair<Value, Type>, 3> parts;
    int64_t dim;
    Value whole;
  };
  /// What the matmuls of a group have in common, besides their module and their forms.
  using Key = std::optional<std::pair<Value, const void *>>;

  void sweep(function_ref<Key(EinsumOp, unsigned side)> keyOf,
             function_ref<void(Matmuls &, unsigned side)> join) {
    order.emplace(model);
    using Form = std::tuple<unsigned, unsigned, char, char>;
    llvm::MapVector<std::tuple<Key::value_type, StringRef, Form>, Matmuls> groups;
    for (EinsumOp matmul : model.getOps<EinsumOp>())
      for (unsigned side : {0U, 1U}) {
        if (matmul.getSpec() != matmulSpec || shapeOf(matmul)[0] != 1)
          break;
        if (Key key = keyOf(matmul, side)) {
          const Form form{side, order->sectionOf(matmul), MatrixOperand(matmul, 0).isTransposed,
                          MatrixOperand(matmul, 1).isTransposed};
          groups[{*key, parentOf(matmul), form}].push_back(matmul);
          break;
        }
      }
    for (auto &[key, matmuls] : groups)
      if (matmuls.size() > 1 && matmuls.size() <= maxConcatInputs)
        join(matmuls, std::get<0>(std::get<Form>(key)));
    eraseDeadOps(model);
  }

  bool hasWeightAt(EinsumOp matmul, unsigned side) const {
    return weights.contains(matmul->getOperand(side)) &&
           !weights.contains(matmul->getOperand(1 - side));
  }

  /// The operands at `side` are weights, or else have been joined already.
  Key siblingKey(EinsumOp matmul, unsigned side, bool ofWeights) const {
    const Joint *joint =
        ofWeights ? nullptr : jointOf.lookup(MatrixOperand(matmul, side).identity());
    if (!(ofWeights ? hasWeightAt(matmul, side) : bool(joint)) || needsOwnBuffer(matmul))
      return std::nullopt;
    return std::pair(matmul->getOperand(1 - side), joint);
  }

  Key termKey(EinsumOp matmul, unsigned side) const {
    Value sum = hasWeightAt(matmul, side) ? sumAround(matmul) : Value();
    return sum ? Key({sum, matmul.getType().getAsOpaquePointer()}) : std::nullopt;
  }

  /// Sorts the matmuls as their operands at `side` were joined before, if they were.
  void sortAsJoined(Matmuls &matmuls, unsigned side) const {
    if (const Joint *joint = jointOf.lookup(MatrixOperand(matmuls[0], side).identity()))
      llvm::sort(matmuls, [&](EinsumOp a, EinsumOp b) {
        return llvm::find(joint->parts, MatrixOperand(a, side).identity()) <
               llvm::find(joint->parts, MatrixOperand(b, side).identity());
      });
  }

  /// The operands at `side`, joined along their dimension `dim`.
  struct Operands {
    Joint joint;
    SmallVector<Value, 3> matrices;
    MatrixOperand first;
    Operation *after = nullptr; ///< Where they are joined, if that is in an earlier section.
  };

  /// The last of the ops that compute `matrices`, if they are all in one section before `reader`'s.
  /// A pipeline casts and gathers its weights once, before its tasks.
  Operation *findEarlierSource(ArrayRef<Value> matrices, Operation *reader) const {
    Operation *last = nullptr;
    for (Value matrix : matrices) {
      Value source = beforeReshapes(matrix);
      Operation *op = source.getDefiningOp(), *writer = writerOf(matrix);
      if (!writer || !weights.contains(source) ||
          order->sectionOf(op) != order->sectionOf(writer) ||
          order->sectionOf(op) == order->sectionOf(reader) ||
          (last && order->sectionOf(op) != order->sectionOf(last)))
        return nullptr;
      last = last && order->isBefore(op, last) ? last : op;
    }
    return last;
  }

  std::optional<Operands> findOperands(const Matmuls &matmuls, unsigned side, int64_t dim) const {
    const MatrixOperand first(matmuls[0], side);
    Operands found{{{}, first.storedDim(dim), Value()}, {}, first};
    for (EinsumOp matmul : matmuls) {
      const MatrixOperand factor(matmul, side);
      if (llvm::is_contained(found.joint.parts, factor.identity()))
        return std::nullopt;
      found.joint.parts.push_back(factor.identity());
      found.matrices.push_back(factor.matrix);
    }
    for (const auto &part : found.joint.parts)
      if (const Joint *known = jointOf.lookup(part)) {
        if (known->parts != found.joint.parts || known->dim != found.joint.dim)
          return std::nullopt;
        found.matrices = {found.joint.whole = known->whole};
        return found;
      }
    auto isWritten = [&](Value matrix) { return isWrittenAnyway(matrix, matmuls[0], *order); };
    found.after = findEarlierSource(found.matrices, matmuls[0]);
    if (!found.after && !canAdjoin(found.matrices, found.joint.dim) &&
        !llvm::all_of(found.matrices, isWritten))
      return std::nullopt;
    return found;
  }

  Value build(Operands &operands, TensorBuilder &b) {
    Joint &joint = operands.joint;
    if (!joint.whole) {
      const OpBuilder::InsertionGuard guard(b.builder);
      if (operands.after) {
        b.builder.setInsertionPointAfter(operands.after);
        for (Value &matrix : operands.matrices)
          matrix = b.reshape(beforeReshapes(matrix), shapeOf(matrix));
      }
      joint.whole = b.concat(operands.matrices, joint.dim);
      markInPlace(joint.whole.getDefiningOp());
      const Joint *kept = &joints.emplace_back(joint);
      for (const auto &part : joint.parts)
        jointOf[part] = kept;
    }
    return operands.first.readLikewise(b, joint.whole);
  }

  void joinSiblings(Matmuls &matmuls, unsigned side) {
    EinsumOp first = matmuls[0];
    sortAsJoined(matmuls, side);
    const int64_t dim = side + 1;
    std::optional<Operands> operands = findOperands(matmuls, side, dim);
    if (!operands || !order->hoist(operands->matrices, first))
      return;
    OpBuilder builder(first);
    TensorBuilder b(builder, locationOf(matmuls));
    Value factors[] = {first.getLhs(), first.getRhs()};
    factors[side] = build(*operands, b);
    Value joined = b.einsum(matmulSpec, factors[0], factors[1]);
    int64_t start = 0;
    for (EinsumOp matmul : matmuls) {
      const int64_t size = shapeOf(matmul)[dim];
      matmul.getResult().replaceAllUsesWith(
          TensorBuilder(builder, matmul.getLoc()).slice(joined, dim, start, size));
      start += size;
    }
  }

  void joinTerms(Matmuls &matmuls, unsigned weightSide) {
    EinsumOp first = matmuls[0];
    sortAsJoined(matmuls, weightSide);
    std::optional<Operands> left = findOperands(matmuls, 0, 2), right = findOperands(matmuls, 1, 1);
    if (!left || !right ||
        !order->hoist(llvm::to_vector(llvm::concat<Value>(left->matrices, right->matrices)), first))
      return;
    OpBuilder builder(first);
    TensorBuilder b(builder, locationOf(matmuls));
    Value lhs = build(*left, b), rhs = build(*right, b);
    for (EinsumOp matmul : matmuls)
      if (matmul != first)
        dropTerm(matmul);
    first.getResult().replaceAllUsesWith(b.einsum(matmulSpec, lhs, rhs));
  }

  func::FuncOp model;
  DenseSet<Value> weights;
  std::optional<Order> order;
  std::deque<Joint> joints;
  DenseMap<std::pair<Value, Type>, const Joint *> jointOf;
};

/// A slice keeps all of its matmul alive. If one small slice is needed long after the others, as
/// the value is by attention's gradient, it is copied out.
void copyLongLivedSlices(func::FuncOp model) {
  const Order order(model);
  for (EinsumOp matmul : model.getOps<EinsumOp>()) {
    Value whole = matmul;
    if (matmul->hasOneUse() && isInPlace(*matmul->user_begin()))
      whole = matmul->user_begin()->getResult(0);
    if (whole.hasOneUse() || !llvm::all_of(whole.getUsers(), llvm::IsaPred<SliceOp>))
      continue;
    SmallVector<std::pair<unsigned, Operation *>> ends;
    for (Operation *slice : whole.getUsers()) {
      unsigned &end = ends.emplace_back(0, slice).first;
      for (Operation *reader : readersOf(slice->getResult(0)))
        end = std::max(end, order.matmulsBefore(reader));
    }
    llvm::sort(ends, llvm::less_first());
    auto [end, slice] = ends.pop_back_val();
    Value last = slice->getResult(0);
    if (end <= ends.back().first + 1 || 3 * bytesOf(last) > bytesOf(whole))
      continue;
    OpBuilder builder(slice->getNextNode());
    Value copy = createCopy(builder, last);
    last.replaceAllUsesExcept(copy, copy.getDefiningOp());
  }
}

struct JoinMatmuls : ModelPass<impl::JoinMatmulsPassBase<JoinMatmuls>, IrForm::Cut> {
  LogicalResult runOnModel(func::FuncOp model) override {
    eraseDeadOps(model);
    Joiner(model).run();
    padMatmuls(model);
    addEpilogues(model);
    copyLongLivedSlices(model);
    return success();
  }
};

} // namespace
} // namespace kerf
