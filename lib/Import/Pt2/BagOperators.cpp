// Runs of rows whose lengths depend on the data. An embedding bag reduces each run to one row, and
// `repeat_interleave` makes a run of each row.

#include "NodeList.h"
#include "OperatorTable.h"
#include "kerf/Import/Indexing.h"
#include "kerf/Import/Reductions.h"
#include "kerf/Import/Shaping.h"

#include <cmath>

namespace kerf::pt2 {

using namespace nn;

namespace {

/// PyTorch's numbers for them.
enum Mode : int64_t { Sum, Mean, Max };

/// Which bag each row is in. A row whose bag does not exist is in none.
struct Bags {
  Tensor bagOfRow;
  int64_t count;

  Tensor combine(const Tensor &rows, Number start, Write how) const {
    const Tensor base =
        rows ? rows.builder().full({count, rows.size(1)}, start, rows.element()) : rows;
    return putAt(base, 0, bagOfRow, 0, rows, how);
  }
};

/// For each of `length` places, the last of the runs that start there or before.
Tensor runsOf(ModelBuilder &model, const Tensor &starts, int64_t length) {
  const Tensor none = model.full({length}, 0, model.i64());
  return cumsum(putAt(none, 0, starts, 0, model.full({}, 1, model.i64()), Write::Add), 0) - 1;
}

/// The counts must add up to `output_size`, which the run checks.
Tensor repeatedIndices(Node &n, int64_t sources) {
  if (!n.has("output_size"))
    return n.fail("the size of its result depends on the data", "pass output_size");
  const int64_t length = n.integer("output_size");
  const Tensor counts = checkIndex(broadcastTo(n.tensor("repeats"), {sources}), length + 1);
  const Tensor surplus = checkIndex(sum(counts, 0) - length, 1);
  return runsOf(n.model, cumsum(counts, 0) - counts + surplus, length);
}

Bags bagsOf(Node &n, const Tensor &ids) {
  const int64_t length = ids.size(0);
  const Tensor offsets = checkIndex(n.tensor("offsets"), length + 1);
  Tensor bagOfRow = runsOf(n.model, offsets, length);
  if (const int64_t padding = n.integer("padding_idx", -1); padding >= 0)
    bagOfRow = where(equal(ids, padding), -1, bagOfRow);
  return {bagOfRow, offsets.size(0) - (n.flag("include_last_offset") ? 1 : 0)};
}

/// The first row that holds a maximum gets its gradient. An empty bag reads past the rows: zero.
Tensor largestOf(Node &n, const Bags &bags, const Tensor &rows) {
  const Tensor peaks = take(bags.combine(rows, -HUGE_VAL, Write::Max), 0, bags.bagOfRow);
  const Tensor places =
      where(equal(rows, peaks) | isNan(rows), n.model.iota(rows.shape(), 0), rows.size(0));
  return takeAlong(rows, 0, bags.combine(places, rows.size(0), Write::Min));
}

Tensor embeddingBag(Node &n) {
  n.ignore("sparse");
  if (n.flag("scale_grad_by_freq"))
    return n.fail("scale_grad_by_freq is not implemented", "export the embedding without it");
  const Tensor ids = n.tensor("indices");
  const Bags bags = bagsOf(n, ids);
  Tensor rows = embedding(n.tensor("weight"), ids);
  if (const std::optional<Tensor> shares = n.optionalTensor("per_sample_weights"))
    rows = rows * unsqueeze(*shares, 1);
  const int64_t mode = n.integer("mode", int64_t(Sum));
  if (mode < Sum || mode > Max)
    return n.fail("its mode is none of 'sum', 'mean' and 'max'");
  if (mode == Max)
    return largestOf(n, bags, rows);
  Tensor totals = bags.combine(rows, 0, Write::Add);
  if (mode == Sum)
    return totals;
  const Tensor ones = n.model.full({ids.size(0), 1}, 1, n.model.i64());
  return totals / maximum(bags.combine(ones, 0, Write::Add), 1);
}

bool isRead(StringRef name, const Json &graph) {
  auto reads = [&](const Json &node) { return llvm::is_contained(operandNamesOf(node), name); };
  auto returns = [&](const Json &output) { return tensorName(output) == name; };
  return llvm::any_of(elementsOf(field(graph, "nodes")), reads) ||
         llvm::any_of(elementsOf(field(graph, "outputs")), returns);
}

} // namespace

void addBagOperators(OperatorTable &table) {
  table.add("repeat_interleave.self_Tensor", [](Node &n) {
    const Tensor x = n.has("dim") ? n.self() : flatten(n.self(), 0, -1);
    const int64_t dim = n.integer("dim", 0);
    return take(x, dim, repeatedIndices(n, x.size(dim)));
  });
  table.add("repeat_interleave.Tensor", [](Node &n) {
    return convert(repeatedIndices(n, n.tensor("repeats").size(0)), n.recorded().type.element);
  });
  table.addWide("embedding_bag embedding_bag.padding_idx _embedding_bag", [](Node &n) {
    Results results(embeddingBag(n));
    for (size_t index = 1; index < n.resultNames().size(); ++index) {
      if (isRead(n.resultNames()[index], n.scope.graph))
        n.fail("the model reads a result that is only for PyTorch's backward pass",
               "call torch.nn.functional.embedding_bag, which returns the bags alone");
      const TensorRecord unread = n.recorded(index);
      results.tensors.push_back(n.model.full(unread.shape, 0, unread.type.element));
    }
    return results;
  });
}

} // namespace kerf::pt2
