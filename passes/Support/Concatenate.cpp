#include "Concatenate.h"

namespace kerf {

Value concatInGroups(TensorBuilder &b, SmallVector<Value> parts, int64_t dim) {
  while (parts.size() > 1) {
    SmallVector<Value> joined;
    for (size_t first = 0; first < parts.size(); first += maxConcatInputs)
      joined.push_back(
          b.concat(ArrayRef(parts).drop_front(first).take_front(maxConcatInputs), dim));
    parts = joined;
  }
  return parts[0];
}

} // namespace kerf
