// Muon steps each matrix of the layers along its momentum, made nearly orthogonal. AdamW takes the
// other weights.
//
// That needs a matrix whole. So matrices that lie alike on the ranks are stacked, and the ranks
// exchange their parts of all of them for all of a few:
//
//   [_, fsdp, tp]   =>   [fsdp * tp, _, _]   =>   iterate   =>   [_, fsdp, tp]
//
// The iteration does not depend on the order of the rows or the columns, so the parts of a fused
// weight are simply put side by side.

#include "ModuleTree.h"
#include "Signature.h"

#include "kerf/Dialect/Concatenate.h"
#include "kerf/Passes/Optimizer.h"
#include "kerf/Support/Formatting.h"

#include <cmath>

namespace kerf {
namespace {

using enum Function;

/// The parts of one matrix of the model's file.
using Matrix = SmallVector<Trained, 1>;

/// The rows and the columns that a part has.
std::array<int64_t, 2> extentOf(NamedTensor part) {
  std::array<int64_t, 2> extent{1, 1};
  for (auto [size, source] : llvm::zip_equal(shapeOf(part.value()), part.view().getDims()))
    extent[source] *= size;
  return extent;
}

/// The dimension along which the parts follow each other, if they make up the matrix in that way.
std::optional<int64_t> findSeam(const Matrix &parts) {
  const ArrayRef<int64_t> whole = parts[0].weight.view().getShape();
  for (int64_t dim : {0, 1}) {
    int64_t length = 0;
    for (const Trained &part : parts)
      length += extentOf(part.weight)[1 - dim] == whole[1 - dim] ? extentOf(part.weight)[dim] : 0;
    if (length == whole[dim])
      return dim;
  }
  return std::nullopt;
}

/// Five quintic Newton-Schulz steps on each matrix of a stack, with Keller Jordan's coefficients.
Value orthogonalize(TensorBuilder &b, Value x) {
  constexpr double first = 3.4445, third = -4.7750, fifth = 2.0315;
  const bool isTall = shapeOf(x)[1] > shapeOf(x)[2];
  const Type narrow = elementTypeOf(x);
  auto combine = [&](Value p, double pTimes, Value q, double qTimes) {
    return b.cast(
        b.apply(Add, {b.apply(Mul, b.widen(p), pTimes), b.apply(Mul, b.widen(q), qTimes)}), narrow);
  };
  Value wide = b.widen(x);
  Value norm = b.apply(Sqrt, b.reduce(Reduction::Sum, b.apply(Mul, {wide, wide}), {1, 2}));
  x = b.cast(b.apply(Div, {wide, b.broadcast(b.apply(Max, norm, 1e-7), shapeOf(x), 0)}), narrow);
  for (int step = 0; step < 5; ++step) {
    Value gram = b.einsum(isTall ? "nki,nkj->nij" : "nik,njk->nij", x, x);
    Value factor = combine(gram, third, b.einsum("nik,nkj->nij", gram, gram), fifth);
    x = combine(x, first,
                isTall ? b.einsum("nkj,nij->nki", x, factor) : b.einsum("nij,njk->nik", factor, x),
                1);
  }
  return x;
}

Type typeInStep(Value weight) {
  for (Operation *user : weight.getUsers())
    if (user->getNumResults() == 1 && elementTypeOf(user->getResult(0)).isBF16())
      return elementTypeOf(user->getResult(0));
  return elementTypeOf(weight);
}

class Muon {
public:
  explicit Muon(UpdateBuilder &u)
      : u(u), b(u.b), rate(u.setting("lr")), momentum(u.setting("momentum or 0.95")),
        keep(u.setting("1 - lr * (weight_decay or 0.1)")) {
    for (const auto &[name, size] : u.layouts.rankAxes())
      if (const Axis axis = *u.layouts.mesh().find(name); size > 1 && axis != u.layouts.stageAxis())
        ranks.push_back(axis);
  }

  void stepAll(ArrayRef<Matrix> alike) {
    // Enough to fill a GPU, and little beside the weights.
    constexpr int64_t elementsOnRank = 1 << 25;
    const int64_t elements = llvm::product_of(alike[0][0].weight.view().getShape(), int64_t(1));
    const size_t most = numPieces(ranks) * std::max<int64_t>(elementsOnRank / elements, 1);
    for (size_t first = 0; first < alike.size(); first += most)
      stepStack(alike.drop_front(first).take_front(most));
  }

private:
  void stepStack(ArrayRef<Matrix> stack) {
    const int64_t count = std::ssize(stack), seam = 1 + *findSeam(stack[0]);
    Axes sharing;
    for (Axis axis : ranks)
      if (numPieces(sharing) < count)
        sharing.push_back(axis);

    SmallVector<Value> parts;
    SmallVector<std::pair<Value, Value>>
        forms; // Of each stack of parts: as stored, and shared out.
    for (auto [index, part] : llvm::enumerate(stack[0])) {
      auto rows =
          llvm::map_to_vector(stack, [&](const Matrix &own) { return directionOf(own[index]); });
      Layout stored = u.layouts.get(part.weight.value());
      stored.dims.insert(stored.dims.begin(), Axes());
      Layout shared = Layout::replicated(stored.dims.size());
      shared.dims[0] = sharing;
      Value home = u.fence(concatInGroups(b, rows, 0), stored), whole = u.fence(home, shared);
      forms.emplace_back(home, whole);
      const auto [height, width] = extentOf(part.weight);
      parts.push_back(b.reshape(b.transpose(whole, orderOfStack(part)), {count, height, width}));
    }
    Value all = orthogonalize(b, concatInGroups(b, parts, seam));

    int64_t start = 0;
    for (auto [index, part] : llvm::enumerate(stack[0])) {
      const auto [home, whole] = forms[index];
      const int64_t length = shapeOf(parts[index])[seam];
      Value own =
          fromStoredOrder(b, b.slice(all, seam, start, length), shapeOf(whole), orderOfStack(part));
      own = u.fence(u.fence(own, u.layouts.get(whole)), u.layouts.get(home));
      for (auto [row, matrix] : llvm::enumerate(stack))
        move(matrix[index], b.slice(own, 0, row, 1));
      start += length;
    }
  }

  static SmallVector<int64_t> orderOfStack(const Trained &part) {
    SmallVector<int64_t> order{0};
    for (int64_t dim : storedOrder(part.weight.view()))
      order.push_back(dim + 1);
    return order;
  }

  /// Nesterov's momentum, as a stack of one, in the type that the step computes with the weight.
  Value directionOf(const Trained &part) {
    Value gradient = u.clipped(part), weight = part.weight.value();
    Value average = u.average(part.weight, "muon_average", gradient, "1 - (momentum or 0.95)");
    Value direction =
        b.apply(Add, {gradient, u.with(Mul, b.apply(Sub, {average, gradient}), momentum)});
    SmallVector<int64_t> shape{1};
    llvm::append_range(shape, shapeOf(weight));
    return b.reshape(b.cast(direction, typeInStep(weight)), shape);
  }

  void move(const Trained &part, Value direction) {
    Value value = part.weight.value();
    const ArrayRef<int64_t> whole = part.weight.view().getShape();
    Value step = b.cast(b.reshape(direction, shapeOf(value)), elementTypeOf(value));
    step = u.with(Mul, step,
                  b.apply(Mul, rate, std::sqrt(std::max(1.0, double(whole[0]) / whole[1]))));
    u.replace(part.weight, value,
              b.apply(Sub, {part.decays ? u.with(Mul, value, keep) : value, step}));
  }

  UpdateBuilder &u;
  TensorBuilder &b;
  Value rate, momentum, keep;
  Axes ranks;
};

/// Equal for matrices that can be stacked.
Attribute formOf(const Matrix &parts, UpdateBuilder &u) {
  SmallVector<Attribute> form;
  for (const Trained &part : parts) {
    Value value = part.weight.value();
    Attribute stage = part.weight.get(attr::stage);
    form.append({TypeAttr::get(value.getType()), TypeAttr::get(typeInStep(value)),
                 part.weight.view(), u.layouts.toAttr(u.layouts.get(value)),
                 stage ? stage : u.builder.getUnitAttr()});
  }
  return u.builder.getArrayAttr(form);
}

} // namespace

Status stepWithMuon(UpdateBuilder &u, ArrayRef<Trained> all) {
  auto moduleOf = [](const Trained &own) {
    return cast<StringAttr>(own.weight.get(attr::param)).getValue().rsplit('.').first;
  };
  const ModuleTree modules(llvm::map_to_vector(all, [&](const Trained &own) {
    return ModuleTree::Read{moduleOf(own), own.weight.value()};
  }));
  llvm::MapVector<std::pair<Attribute, Attribute>, Matrix> matrices;
  SmallVector<Trained> others;
  for (const Trained &own : all)
    if (own.weight.view().getShape().size() == 2 && modules.layerAround(moduleOf(own)))
      matrices[{own.weight.get(attr::param), own.weight.get(attr::stage)}].push_back(own);
    else
      others.push_back(own);
  if (matrices.empty())
    return Error{
        "muon takes the matrices of a model's repeated layers, but no such matrix is trained",
        "use --optimizer adamw or sgd"};

  llvm::MapVector<Attribute, SmallVector<Matrix, 0>> stacks;
  for (const Matrix &parts : llvm::make_second_range(matrices)) {
    if (!findSeam(parts))
      return Error{"muon needs " + quote(parts[0].weight.name()) +
                       " whole, but the model reads it in "
                       "parts that are on different stages, or that are cut both ways",
                   "use --optimizer adamw or sgd"};
    stacks[formOf(parts, u)].push_back(parts);
  }
  Muon muon(u);
  for (const auto &alike : llvm::make_second_range(stacks))
    muon.stepAll(alike);
  return stepWithAdamW(u, others);
}

} // namespace kerf
