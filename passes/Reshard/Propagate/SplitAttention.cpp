// Afterwards each attention whose sequence is split says how the ranks share its work, and its
// gradient will be shared in the same way.
//
//   q, k, v [_, cp, _, _]   =>   q, k, v [_, _, cp, _]        positions are exchanged for heads
//
// What the heads cannot take of `cp` stays on the queries, and the keys and values are gathered
// over it. Under a causal mask late queries have more work than early ones, so they are dealt out
// first. Of the ways that give all ranks equal work, the one that sends least is taken.

#include "KeyRange.h"
#include "ModelPass.h"
#include "Stripes.h"

#include "kerf/Dialect/Roles.h"
#include "kerf/Dialect/Subscripts.h"
#include "kerf/Layout/ReshardPlanner.h"

#include <numeric>

namespace kerf {
#define GEN_PASS_DEF_SPLITATTENTIONPASS
#include "kerf/Passes/Passes.h.inc"

namespace {

using enum Function;

/// The axes on each letter of an attention, as its result has them.
using LetterAxes = std::map<char, Axes>;

/// `whole` with its minor part of `size` taken off, and that part.
std::pair<Axis, Axis> splitOff(Axis whole, int64_t size) {
  return {{whole.index, whole.size / size, whole.stride * size}, {whole.index, size, whole.stride}};
}

class AttentionSplitter {
public:
  AttentionSplitter(AttentionOp op, const LayoutTable &layouts, const DenseSet<Value> &constants,
                    DenseMap<Value, Value> &wholeBounds)
      : op(op), layouts(layouts), wholeBounds(wholeBounds), builder(op),
        b(builder, op.getLoc(), layouts, constants), spec(Subscripts::parse(op.getSpec())),
        queries(sizeOf('s')), keys(shapeOf(op.getKey())[spec.tensors[1].find('t')]) {
    for (auto [letter, axes] : llvm::zip_equal(spec.result(), layouts.get(op).dims))
      given[letter] = axes;
  }

  const Axes &axesOfQueries() { return given['s']; }

  /// The queries stay where they are. So the last rank has the most work, if the op is causal.
  void keepInPlace() {
    if (!op.getCausal())
      return;
    const double pieces = numPieces(given['s']), reach = op.getWindow() ? op.getWindow() : keys;
    gatherKeyRange();
    sayLimitsInRanges(std::min(reach / double(keys), 1 - 1 / (2 * pieces)));
  }

  /// `cp` is the only axis on the queries.
  void share(ReshardPlanner &planner) {
    LetterAxes best, axes = given;
    double least = INFINITY;
    auto consider = [&] {
      // With more on the heads, fewer keys are gathered, and cuDNN may run it.
      if (const double sent = elementsSent(planner, axes); sent <= least)
        std::tie(least, best) = std::pair(sent, axes);
    };
    consider();
    for (bool keysHaveIt : {true, false}) {
      while (moveToHeads(axes, keysHaveIt)) {
      }
      consider();
    }
    gatherKeyRange();
    apply(best);
  }

private:
  int64_t sizeOf(char letter) { return shapeOf(op.getQuery())[spec.tensors[0].find(letter)]; }

  /// Moves the largest part of the queries' axis that divides some batch letter to that letter.
  bool moveToHeads(LetterAxes &axes, bool keysHaveIt) {
    if (axes['s'].empty())
      return false;
    std::pair<int64_t, char> best{1, 0};
    for (char letter : spec.result())
      if (letter != 's' && letter != 'e' &&
          (spec.has(1, letter) && spec.has(2, letter)) == keysHaveIt)
        if (const int64_t part =
                std::gcd(pieceSize(sizeOf(letter), axes[letter]), axes['s'][0].size);
            part > 1 && part >= best.first)
          best = {part, letter};
    if (best.first == 1)
      return false;
    const auto [rest, part] = splitOff(axes['s'][0], best.first);
    axes[best.second].push_back(part);
    axes['s'].assign(rest.size > 1, rest);
    return true;
  }

  /// A window that is short beside the sequence gives every query about the same work.
  bool needsDealing(LetterAxes &axes) {
    constexpr int64_t windowsInSequence = 10;
    return op.getCausal() && !axes['s'].empty() &&
           (op.getWindow() == 0 || op.getWindow() * windowsInSequence > queries);
  }

  /// Keys and values lie like the queries, on the axes that their heads do not have. The op itself
  /// gathers them, so that its gradient can gather them again.
  Layout layoutOf(unsigned tensor, LetterAxes axes) {
    Layout layout;
    if (tensor == 1 || tensor == 2) {
      const Layout own = layouts.get(op->getOperand(tensor));
      const Axis cp = given['s'][0];
      int64_t left = overlaps(own.dims[spec.tensors[tensor].find('t')], cp) ? cp.size : 1;
      for (char letter : spec.tensors[tensor])
        for (Axis axis : axes[letter])
          left /= overlaps(axis, cp) ? std::min(axis.size, left) : 1;
      axes['t'].assign(left > 1, splitOff(cp, cp.size / left).first);
    }
    for (char letter : spec.tensors[tensor])
      layout.dims.push_back(axes[letter]);
    return layout;
  }

  double elementsSent(ReshardPlanner &planner, LetterAxes axes) {
    auto sentFor = [&](unsigned tensor, const Layout &to) {
      Value value = tensorOf(op, tensor);
      SmallVector<int64_t> shape(shapeOf(value));
      int64_t &length = shape[spec.tensors[tensor].find_first_of("st")];
      length = llvm::alignTo(length, given['s'][0].size);
      return planner.plan(shape, layouts.get(value), to).elementsSent;
    };
    const unsigned result = spec.tensors.size() - 1;
    const Layout own = layoutOf(result, axes);
    double sent = 2 * sentFor(result, own);
    if (needsDealing(axes))
      sent += 2 * llvm::product_of(own.localShape(shapeOf(op)), 1 - 1.0 / axes['s'][0].size);
    for (unsigned tensor : {1, 2}) {
      Layout whole = layoutOf(tensor, axes);
      whole.dims[spec.tensors[tensor].find('t')].clear();
      sent += sentFor(tensor, whole);
    }
    return sent;
  }

  void apply(LetterAxes axes) {
    const Layout home = layouts.get(op);
    const Axis cp = given['s'][0];
    // Parts of an axis cut a length as the whole axis does only if that divides it.
    const bool pads = needsDealing(axes) || llvm::none_of(axes, [&](const auto &entry) {
                        return llvm::is_contained(entry.second, cp);
                      });
    const int64_t multiple = pads ? cp.size : 1;
    const std::map<char, int64_t> lengths{{'s', llvm::alignTo(queries, multiple)},
                                          {'t', llvm::alignTo(keys, multiple)}};
    std::optional<Stripes> stripes;
    if (needsDealing(axes))
      stripes.emplace(lengths.at('s'), axes['s'][0]);
    const bool seesPadding = lengths.at('t') > keys && (!op.getCausal() || queries > keys);
    if (seesPadding || (op.getCausal() && !axes['s'].empty()))
      sayLimitsInRanges(stripes ? op.getVisibleShare(keys) * stripes->imbalance()
                                : op.getVisibleShare(keys));

    const auto wanted = llvm::map_to_vector<0>(llvm::seq<unsigned>(spec.tensors.size()),
                                               [&](unsigned at) { return layoutOf(at, axes); });
    for (auto [operand, letters, layout] : llvm::zip(op->getOpOperands(), spec.tensors, wanted)) {
      // Key ranges are small. Every rank arranges all of them, and the op takes its own.
      const bool isRange = elementTypeOf(operand.get()).isInteger(32);
      Value value = operand.get();
      for (auto [letter, length] : lengths)
        if (const size_t dim = letters.find(letter); dim != std::string::npos)
          value = b.fit(value, dim, length);
      value = isRange ? value : b.move(value, layout);
      if (const size_t dim = letters.find('s'); stripes && dim != std::string::npos)
        value = stripes->deal(b, value, dim);
      operand.set(value);
    }

    auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
    builder.setInsertionPointAfter(op);
    const size_t dim = spec.result().find('s');
    SmallVector<int64_t> shape(shapeOf(op));
    shape[dim] = sizeOf('s');
    Value result = op;
    result.setType(typeOf(op).clone(shape));
    layouts.set(result, wanted.back());
    result = b.fit(b.move(stripes ? stripes->collect(b, result, dim) : result, home), dim, queries);
    for (OpOperand *use : uses)
      use->set(result);
  }

  /// Gathers the key range over the queries' axes, once for all the layers that share it.
  void gatherKeyRange() {
    for (auto [side, bound] : llvm::enumerate(op.getKeyRange())) {
      OpOperand &operand = op->getOpOperand(op.getKeyRangePlace() + side);
      Layout layout = layouts.get(bound);
      const size_t dim = spec.tensors[operand.getOperandNumber()].find('s');
      if (dim == std::string::npos || layout.dims[dim].empty())
        continue;
      layout.dims[dim].clear();
      Value &whole = wholeBounds[bound];
      const OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointAfterValue(bound);
      if (!whole)
        whole = b.place(FenceOp::create(builder, bound.getLoc(), bound), bound, layout);
      operand.set(whole);
    }
  }

  /// The op no longer depends on where a query stands in its tensor, or on the number of keys.
  void sayLimitsInRanges(double visibleShare) {
    const int64_t behind = op.getWindow() ? std::min(op.getWindow() - 1, queries) : queries;
    const bool hasRange = !op.getKeyRange().empty();
    std::array<Value, 2> bounds;
    std::array<std::string, 2> names;
    for (auto [side, bound, letters] : llvm::enumerate(bounds, names)) {
      const std::string own = hasRange ? spec.tensors[op.getKeyRangePlace() + side] : "";
      letters = StringRef(own).contains('s') ? own : own + 's';
      auto shape = llvm::map_to_vector(letters, [&](char letter) { return sizeOf(letter); });
      Layout layout;
      for (char letter : letters)
        layout.dims.push_back(letter == 's' ? Axes() : given[letter]);
      const int64_t offset = side == 0 ? -behind : op.getCausal() ? 1 : keys;
      bound = b.apply(Min, b.apply(Add, b.iota(shape, letters.find('s')), offset), keys);
      bound = b.cast(bound, builder.getI32Type());
      if (hasRange)
        bound = b.apply(side == 0 ? Max : Min,
                        {bound, b.rearrange(op.getKeyRange()[side], own, letters, shape)});
      b.place(bound, {}, layout);
    }
    setKeyRange(op, spec, bounds, names);
    op.setCausal(false);
    op.setWindow(0);
    op->setDiscardableAttr(attr::visibleShare,
                           builder.getF64FloatAttr(std::min(visibleShare, 1.0)));
  }

  AttentionOp op;
  const LayoutTable &layouts;
  DenseMap<Value, Value> &wholeBounds;
  OpBuilder builder;
  PlacingBuilder b;
  Subscripts spec;
  int64_t queries, keys;
  LetterAxes given;
};

struct SplitAttention : ModelPass<impl::SplitAttentionPassBase<SplitAttention>> {
  using ModelPass::ModelPass;

  LogicalResult runOnModel(func::FuncOp model) override {
    const LayoutTable layouts(model);
    const std::optional<Axis> cp = findRole(model, AxisRole::Context);
    const auto split = llvm::filter_to_vector(model.getOps<AttentionOp>(), [&](AttentionOp op) {
      const size_t dim = op.getSpec().rsplit('>').second.find('s');
      return !layouts.get(op).dims[dim].empty() && !op.getFirstPosition();
    });
    if (split.empty())
      return success();
    const DenseSet<Value> constants = findConstants(model);
    ReshardPlanner planner;
    DenseMap<Value, Value> wholeBounds;
    for (AttentionOp op : split) {
      AttentionSplitter splitter(op, layouts, constants, wholeBounds);
      if (cp && splitter.axesOfQueries() == Axes{*cp})
        splitter.share(planner);
      else if (train)
        splitter.keepInPlace();
    }
    return success();
  }
};

} // namespace
} // namespace kerf
