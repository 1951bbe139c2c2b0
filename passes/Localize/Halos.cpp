// All ranks run one program, so each sends the same rows of its shard to the member that is a given
// distance away: enough for the one that needs most. Each then looks its own rows up in its shard
// and in what it received. For a window of 3 on 8 rows over 2 ranks:
//
//   rank 0 holds 0 1 2 3, receives 7 and 4, and reads _ 0 1 2 3 4
//   rank 1 holds 4 5 6 7, receives 3 and 0, and reads 3 4 5 6 7 _
//
// Where sizes do not divide, or a window is wider than a shard, only the numbers differ.

#include "Halos.h"
#include "Routes.h"

#include <map>

namespace kerf {

using enum Function;
using llvm::divideCeilSigned, llvm::divideFloorSigned;

SplitWindow::SplitWindow(const LayoutTable &layouts, ArrayRef<Axis> axes, int64_t size, Reach reach)
    : layouts(layouts), axes(axes), size(size), reach(reach), pieces(piecesOf(size)) {
  for (Range piece : pieces)
    if (reach.folds && !piece.isEmpty())
      mostSurplus = std::max(mostSurplus, piece.begin % reach.stride);
}

SmallVector<SplitWindow::Range> SplitWindow::piecesOf(int64_t count) const {
  return llvm::map_to_vector(llvm::seq(numPieces(axes)), [&](int64_t member) {
    int64_t rank = 0;
    for (Axis axis : llvm::reverse(axes)) {
      rank += member % axis.size * layouts.mesh().rankStride(axis);
      member /= axis.size;
    }
    const Piece piece = pieceOf(count, axes, layouts.mesh(), rank);
    return Range{piece.first, piece.first + piece.count};
  });
}

int64_t SplitWindow::haloSize() const {
  const int64_t last = pieceSize(size, axes) + mostSurplus - 1;
  if (!reach.folds)
    return last * reach.stride + reach.high - reach.low + 1;
  return std::max<int64_t>(1, divideFloorSigned(last - reach.low, reach.stride) +
                                  divideFloorSigned(reach.high, reach.stride) + 1);
}

int64_t SplitWindow::startFor(Range piece) const {
  return reach.folds ? piece.begin / reach.stride - divideFloorSigned(reach.high, reach.stride)
                     : piece.begin * reach.stride + reach.low;
}

SplitWindow::Range SplitWindow::neededFor(Range piece) const {
  if (piece.isEmpty())
    return {};
  if (!reach.folds)
    return {startFor(piece), (piece.end - 1) * reach.stride + reach.high + 1};
  return {divideCeilSigned(piece.begin - reach.high, reach.stride),
          divideFloorSigned(piece.end - 1 - reach.low, reach.stride) + 1};
}

Value SplitWindow::ofMember(TensorBuilder &b, ArrayRef<int64_t> entries, int64_t count) const {
  const Type i64 = b.builder.getI64Type();
  if (llvm::all_equal(entries))
    return b.integerSplat(entries[0], count, i64);
  Value member = dist::OffsetOp::create(b.builder, b.location, RankedTensorType::get({}, i64),
                                        std::ssize(entries), layouts.toAttr(axes));
  Value table =
      arith::ConstantOp::create(b.builder, b.location, b.builder.getI64TensorAttr(entries));
  return b.broadcast(b.gather("m,->", table, member), count, {});
}

/// Replaces `dim` of `table` with the rows that `index` names. One outside gives zeros.
static Value takeRows(TensorBuilder &b, Value table, int64_t dim, Value index) {
  const std::string from = StringRef("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXY")
                               .take_front(rankOf(table))
                               .str();
  std::string to = from;
  to[dim] = 'Z';
  return b.gather(from + ",Z->" + to, table, index);
}

Value SplitWindow::exchange(TensorBuilder &b, Value shard, int64_t dim, int64_t whole,
                            StringAttr why) const {
  const SmallVector<Range> held = piecesOf(whole);
  const int64_t members = std::ssize(pieces), rows = haloSize();
  // By the distance from the receiver to the sender: what each receiver needs, of the whole.
  std::map<int64_t, SmallVector<Range>> needs{{0, SmallVector<Range>(members)}};
  const auto senders = llvm::filter_to_vector(
      llvm::seq(members), [&](int64_t member) { return !held[member].isEmpty(); });
  for (auto [receiver, piece] : llvm::enumerate(pieces)) {
    const Range needed = neededFor(piece);
    for (const int64_t *sender = llvm::partition_point(
             senders, [&](int64_t member) { return held[member].end <= needed.begin; });
         !needed.isEmpty() && sender != senders.end() && held[*sender].begin < needed.end; ++sender)
      needs.try_emplace(*sender - int64_t(receiver), members).first->second[receiver] = {
          std::max(needed.begin, held[*sender].begin), std::min(needed.end, held[*sender].end)};
  }
  auto isOwnShard = [&](int64_t member) {
    return needs[0][member].begin == startFor(pieces[member]) &&
           needs[0][member].begin == held[member].begin &&
           needs[0][member].end == held[member].begin + rows;
  };
  if (needs.size() == 1 && llvm::all_of(llvm::seq(members), isOwnShard))
    return b.slice(shard, dim, 0, rows);

  SmallVector<Value> parts;
  int64_t pooled = 0;
  Value row = b.iota(rows, 0), index = b.splatLike(-1, row);
  for (const auto &[distance, ranges] : needs) {
    Range sent{distance == 0 ? 0 : INT64_MAX, distance == 0 ? shapeOf(shard)[dim] : 0};
    for (auto [receiver, range] : llvm::enumerate(ranges))
      if (!range.isEmpty()) {
        const int64_t first = held[receiver + distance].begin;
        sent = {std::min(sent.begin, range.begin - first), std::max(sent.end, range.end - first)};
      }
    SmallVector<int64_t> begins(members), ends(members), shifts(members), sources(members);
    for (auto [receiver, range] : llvm::enumerate(ranges)) {
      sources[receiver] = (receiver + distance + members) % members;
      if (range.isEmpty())
        continue;
      const int64_t start = startFor(pieces[receiver]);
      begins[receiver] = range.begin - start;
      ends[receiver] = range.end - start;
      shifts[receiver] = pooled + start - held[receiver + distance].begin - sent.begin;
    }
    Value part = b.slice(shard, dim, sent.begin, sent.end - sent.begin);
    if (distance != 0)
      part = receiveFrom(b, part, layouts.toAttr(axes), sources, why);
    parts.push_back(part);
    pooled += sent.end - sent.begin;
    Value isHere = b.apply(And, {b.apply(Ge, {row, ofMember(b, begins, rows)}),
                                 b.apply(Lt, {row, ofMember(b, ends, rows)})});
    index = b.apply(Select, {isHere, b.apply(Add, {row, ofMember(b, shifts, rows)}), index});
  }
  // No index names the padding, but kerf-verify-padding cannot know that.
  if (parts.size() == 1 && !dividesEvenly(whole, axes))
    parts[0] = dist::MaskOp::create(b.builder, b.location, shard.getType(), shard, dim, whole,
                                    layouts.toAttr(axes), Reduction::Sum);
  return takeRows(b, b.concat(parts, dim), dim, index);
}

Value SplitWindow::dropSurplus(TensorBuilder &b, Value result, int64_t dim) const {
  const int64_t rows = pieceSize(size, axes);
  const auto skipped = llvm::map_to_vector(
      pieces, [&](Range piece) { return piece.isEmpty() ? 0 : piece.begin % reach.stride; });
  return takeRows(b, result, dim, b.apply(Add, {b.iota(rows, 0), ofMember(b, skipped, rows)}));
}

} // namespace kerf
