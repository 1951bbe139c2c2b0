#include "Documents.h"

#include "kerf/Dialect/Subscripts.h"

namespace kerf {

using enum Function;

/// `value` before any casts to integers that hold every count of tokens.
static Value beforeCasts(Value value) {
  while (definedBy(value, Cast) && elementTypeOf(value).isInteger() &&
         byteWidth(elementTypeOf(value)) >= 4)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

Labelled matchDocuments(const Labelled &keeps, const Positions &positions) {
  const SmallVector<Labelled, 3> sides = keeps.operandsOf(Eq);
  if (sides.empty() || positions.queries.size() != 1 || positions.keys.size() != 1 ||
      positions.numKeys >= INT32_MAX)
    return {};
  Labelled ofQueries = sides[0].throughViews(), ofKeys = sides[1].throughViews();
  if (ofKeys.hasAny(positions.queries))
    std::swap(ofQueries, ofKeys);
  const size_t dim = ofQueries.letters.find(positions.queries);
  if (dim == std::string::npos || ofQueries.hasAny(positions.keys) ||
      ofKeys !=
          Labelled{ofQueries.value, std::string(ofQueries.letters).replace(dim, 1, positions.keys)})
    return {};
  auto count = beforeCasts(ofQueries.value).getDefiningOp<ScanOp>();
  const bool countsStarts = count && count.getDim() == int64_t(dim) &&
                            count.getInput() != beforeCasts(count.getInput()) &&
                            elementTypeOf(beforeCasts(count.getInput())).isInteger(1);
  return countsStarts ? Labelled{count, ofQueries.letters} : Labelled();
}

Value findDocumentBound(TensorBuilder &b, Value numbers, int64_t dim, bool isEnd) {
  Subscripts spec{{""}};
  for (int64_t count = 0; count <= rankOf(numbers); ++count)
    spec.tensors[0] += *spec.unusedLetter();
  const std::string tokens = spec.tensors[0].substr(1);
  const std::string documents = std::string(tokens).replace(dim, 1, 1, spec.tensors[0][0]);
  SmallVector<int64_t> shape(shapeOf(numbers));
  const Type i32 = b.builder.getI32Type();

  // The least position is the largest of the negated ones.
  Value positions = b.cast(b.iota(shape, dim), i32),
        index = b.cast(numbers, b.builder.getI64Type());
  const int64_t length = shape[dim]++;
  Value table = b.scatter(Combiner::Max, tokens + "," + tokens + "->" + documents,
                          isEnd ? positions : b.apply(Neg, positions), index,
                          b.integerSplat(-length, shape, i32));
  Value found = b.gather(documents + "," + tokens + "->" + tokens, table, index);
  return isEnd ? b.apply(Add, found, 1) : b.apply(Neg, found);
}

} // namespace kerf
